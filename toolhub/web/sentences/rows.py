"""A sentence as the form's rows of text, and back."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any, NamedTuple, get_args

from django.http import QueryDict

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.sentences import typed
from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Clause, Kind, Sentence, Value, kind_of
from toolhub.core.sentences.subjects import Subject
from toolhub.core.sentences.words import subject_in_words
from toolhub.core.tools.access import Access
from toolhub.web.sentences.choices import Choice, field_of, subject_of

_MOST_ROWS = 100
_LONGEST_VALUE = 8_192
_BY_WORDS = {operator.words: operator for operator in Operator}
_KINDS: Mapping[str, Kind] = {kind: kind for kind in get_args(Kind)}


class Row(NamedTuple):
    """The form posts each of these once for every clause."""

    field: str
    attribute: str
    operator: str
    value: str
    upper: str  # the end of a range
    kind: str  # how to read the value: 5 is text for a text argument
    missing: str


def is_a_sentence(form: QueryDict) -> bool:
    """Otherwise the form's CEL counts, and its rows do not."""
    return form.get("style") == "simple"


def posted_sentence(form: QueryDict) -> Sentence:
    """A row with no subject is not begun, and is left out. One that is half filled in is an error."""
    rows = [Row(*each) for each in zip_longest(*map(form.getlist, Row._fields), fillvalue="")]
    if len(rows) > _MOST_ROWS or any(len(row.value) + len(row.upper) > _LONGEST_VALUE for row in rows):
        raise TooLargeError("The sentence is too long.")
    clauses = tuple(_clause(row) for row in rows if row.field)
    return Sentence(clauses, "any" if form.get("join") == "any" else "all")


def as_rows(test: str) -> dict[str, Any] | None:
    """For the page. None unless posting these rows would give the same sentence."""
    sentence = sentence_of(test)
    if sentence is None:
        return None
    rows = [_row(clause) for clause in sentence.clauses]
    try:
        if tuple(map(_clause, rows)) != sentence.clauses:
            return None
    except InvalidInputError:
        return None
    # Each brings its subject along, since the tool's schema may not have it.
    shown = [
        row._asdict() | {"choice": Choice(clause.subject, _KINDS.get(row.kind)).for_the_page()}
        for row, clause in zip(rows, sentence.clauses, strict=True)
    ]
    return {"join": sentence.join, "rows": shown}


def _clause(row: Row) -> Clause:
    subject, operator = subject_of(row.field, row.attribute.strip()), _BY_WORDS.get(row.operator)
    if operator is None:
        raise InvalidInputError("Choose a comparison from the list.")
    values = _values(row, subject, operator)
    is_an_access = subject.root == "access" or operator in (Operator.USED_ACCESS, Operator.NOT_USED_ACCESS)
    if is_an_access and (wrong := [each for each in values if each not in get_args(Access)]):
        raise InvalidInputError(f"An access is read, write or unknown, not {wrong[0]!r}.")
    return Clause(subject, operator, tuple(values), bool(row.missing))


def _values(row: Row, subject: Subject, operator: Operator) -> list[Value]:
    takes = operator.takes
    if takes == "nothing":
        return []
    texts = [row.value, row.upper] if takes == "range" else [row.value]
    if not all(map(str.strip, texts)):
        raise InvalidInputError(f"Finish the clause “{subject_in_words(subject)} {operator.words} …”.")
    if takes in ("number", "range"):
        return list(map(typed.number, texts))
    kind = "text" if takes in ("text", "texts") or subject.root != "args" else _KINDS.get(row.kind)
    return typed.values(row.value, kind) if takes in ("values", "texts") else [typed.value(row.value, kind)]


def _row(clause: Clause) -> Row:
    subject, values, takes = clause.subject, clause.values, clause.operator.takes
    kinds = set(map(kind_of, values))
    kind = kinds.pop() if len(kinds) == 1 else None
    if takes in ("values", "texts"):
        texts = [typed.all_as_typed(values, kind)]
    else:
        texts = [typed.as_typed(each, kind) for each in values]
    value, upper, *_ = *texts, "", ""
    attribute = str(subject.path[0]) if subject.root == "custom" else ""
    missing = "yes" if clause.or_missing else ""
    return Row(field_of(subject), attribute, clause.operator.words, value, upper, kind or "", missing)
