"""The sentence that wrote some CEL. It guesses, and keeps a guess only if that writes the very same text."""

import json
import re
from functools import lru_cache
from itertools import product

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.sentences.operators import PRESENCE, Operator
from toolhub.core.sentences.sentence import Clause, Join, Sentence, Value
from toolhub.core.sentences.subjects import ROOTS, Items, Step, Subject
from toolhub.core.sentences.writing import JOINS, as_cel, clause_as_cel

_TEXT = r'"(?:[^"\\]|\\.)*+"?+'  # one that never closes is read once, and not again from each quote
_HOLDER = r"(?:args|custom|item\d?)\b"
_STEP = re.compile(rf"\.(\w+)\b(?!\()|\[({_TEXT})\]")
_STRUCTURE = re.compile(rf"{_TEXT}|[()]| && | \|\| ")
_TOKEN = re.compile(
    rf"bool\({_TEXT}\)"
    rf"|(?P<key>{_TEXT}) in (?={_HOLDER})"
    rf"|(?P<holder>{_HOLDER})(?P<steps>(?:{_STEP.pattern})*)(?:\.(?P<macro>all|exists)\((?=item))?"
    rf"|(?P<value>{_TEXT}|-?\d[\d.e+-]*|true\b|false\b)"
    r"|(?P<name>\w+)"
)
_MARKS = {operator: max(re.split(r"{\w+}", operator.cel), key=len) for operator in Operator}


@lru_cache(maxsize=4_096)
def sentence_of(test: str) -> Sentence | None:
    """None for CEL that `as_cel` does not write."""
    if not test:
        return Sentence()
    if len(test) > limits.EXPRESSION_BYTES:
        return None
    parts, join = _split(test)
    clauses = [_clause(part[1:-1] if part.startswith("(") else part) for part in parts]
    if all(clauses) and as_cel(sentence := Sentence(tuple(filter(None, clauses)), join)) == test:
        return sentence
    # One clause has `&&` or `||` of its own, between its guards.
    return Sentence((only,)) if (only := _clause(test)) else None


def _split(test: str) -> tuple[list[str], Join]:
    parts, start, depth = [], 0, 0
    join: Join = "all"
    for mark in _STRUCTURE.finditer(test):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth and mark[0] in JOINS.values():
            parts.append(test[start : mark.start()])
            start = mark.end()
            join = "all" if mark[0] == JOINS["all"] else "any"
    return [*parts, test[start:]], join


def _clause(text: str) -> Clause | None:
    tokens = list(_TOKEN.finditer(text))
    try:
        subject = _subject(text, tokens)
        values: tuple[Value, ...] = tuple(json.loads(token["value"]) for token in tokens if token["value"])
    except (ValueError, InvalidInputError):
        return None
    likely = [each for each in subject.operators if _MARKS[each] in text or each in PRESENCE]
    for operator, or_missing in product(likely, (False, True)):
        count = {"nothing": 0, "text": 1}.get(operator.takes)  # their CEL may have more literals
        try:
            clause = Clause(subject, operator, values[:count], or_missing)
        except InvalidInputError:
            continue
        if clause_as_cel(clause) == text:
            return clause
    return None


def _subject(text: str, tokens: list[re.Match[str]]) -> Subject:
    if text.startswith("strings(args)"):
        return Subject("texts")
    root = next((name for token in tokens if (name := token["holder"] or token["name"]) in ROOTS), "")
    if root == "custom":
        return Subject(root, tuple(json.loads(token["key"]) for token in tokens if token["key"]))
    # Guards read ever deeper, so the last read of `args`, and of each list's item, is its whole path.
    last_reads = {token["holder"]: token for token in tokens if token["holder"]}
    path: list[Step] = []
    for read in last_reads.values():
        path += [name or json.loads(key) for name, key in _STEP.findall(read["steps"])]
        if read["macro"]:
            path.append(Items.EVERY if read["macro"] == "all" else Items.ANY)
    return Subject(root, tuple(path))
