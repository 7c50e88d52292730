"""Filling in an event's wording."""

from collections.abc import Iterator
from functools import cache
from string import Formatter

from toolhub.core.history.events import Event
from toolhub.core.history.sentences.facts import Facts
from toolhub.core.history.sentences.parts import Part, as_text, brief
from toolhub.core.history.sentences.wordings import WORDINGS

UNKNOWN = "made a change that this release cannot put in words"


def sentence_parts(event: Event) -> list[Part]:
    """Any event gets a sentence: a newer peer may write other kinds, or other values in a known one."""
    facts = Facts(event)
    try:
        wording = WORDINGS[event.kind]
        return [
            part for part in _filled(wording if isinstance(wording, str) else wording(facts), facts) if part
        ]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        kind = brief(event.kind).replace(":", " ").replace("_", " ")
        subject: list[Part] = [", to ", facts.it] if event.name else []
        return [facts.who, f" {UNKNOWN} ({kind})", *subject]


def sentence_text(event: Event) -> str:
    return as_text(sentence_parts(event))


def _filled(wording: str, facts: Facts) -> Iterator[Part]:
    for text, field in _pieces(wording):
        yield text
        if field:
            value = Formatter().get_field(f"0.{field}", [facts], {})[0]
            if "[" in field:
                yield brief(value)
            else:
                yield from value if isinstance(value, list) else [value]


@cache
def _pieces(wording: str) -> list[tuple[str, str | None]]:
    return [(text, field) for text, field, _, _ in Formatter().parse(wording)]
