"""A sentence as people read it."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from toolhub.core.sentences.operators import Operator
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.sentences.sentence import Clause, Sentence, Value
from toolhub.core.sentences.subjects import ROOTS, Items, Subject

_PLAIN_NAME = re.compile(r"[\w-]+")


class Phrase(NamedTuple):
    role: Literal["subject", "value", "plain"]
    text: str


@lru_cache(maxsize=4_096)
def in_words(test: str) -> str:
    """The words of CEL that a sentence wrote. Any other CEL is given back as it is."""
    sentence = sentence_of(test)
    return "".join(phrase.text for phrase in phrases(sentence)) if sentence else test


def phrases(sentence: Sentence) -> Iterator[Phrase]:
    # Where a clause has an "and" or an "or" of its own, a comma shows where it ends.
    comma = "," * any(clause.or_missing or len(clause.values) > 1 for clause in sentence.clauses)
    for position, clause in enumerate(sentence.clauses):
        if position:
            yield Phrase("plain", f"{comma} {'and' if sentence.join == 'all' else 'or'} ")
        yield from _phrases(clause)


def _phrases(clause: Clause) -> Iterator[Phrase]:
    yield Phrase("subject", subject_in_words(clause.subject))
    verb = clause.operator.words
    if clause.operator is Operator.ONLY_FIELDS and not clause.values:
        verb = "has no fields"
    yield Phrase("plain", f" {verb if clause.subject.path else verb.replace('fields', 'arguments')}")
    between = " and " if clause.operator is Operator.BETWEEN else ", "
    for position, value in enumerate(clause.values):
        yield Phrase("plain", between if position else " ")
        yield Phrase("value", value_in_words(value))
    if clause.or_missing:
        yield Phrase("plain", " (or is missing)")


def subject_in_words(subject: Subject) -> str:
    """Such as `customer.country`, or `price of any item of lines`."""
    parts: list[str] = []
    names: list[str] = []
    for step in subject.path:
        if isinstance(step, Items):
            parts += [".".join(names), f"{step.value} item"]
            names = []
        else:
            names.append(step if _PLAIN_NAME.fullmatch(step) else value_in_words(step))
    path = " of ".join(filter(None, reversed([*parts, ".".join(names)])))
    return path if path and subject.root == "args" else f"{ROOTS[subject.root][0]} {path}".rstrip()


def value_in_words(value: Value) -> str:
    """A text stands in quotes, so that it cannot pass for more of the sentence."""
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return f"{int(value) if value == int(value) and abs(value) < 2**63 else value:,}"
