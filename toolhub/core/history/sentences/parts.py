"""The pieces of a sentence. None holds markup: a page escapes each, and links or sets off some."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from toolhub.core.values.jsonvalues import shorten

_LONGEST = 200


class Name(NamedTuple):
    """Of something that may have a page. `topic` is an `EventTopic`, `call` or `actor`."""

    text: str
    topic: str = ""
    id: str = ""  # where the text does not find the page


Part = str | Name | datetime


def brief(text: object) -> str:
    """On one line, and no longer than a sentence can bear."""
    return shorten(" ".join(str(text)[: _LONGEST * 10].split()), _LONGEST)


def quoted(text: object) -> str:
    return f"“{brief(text)}”"


def as_text(parts: Iterable[Part]) -> str:
    return "".join(map(_text, parts))


def _text(part: Part) -> str:
    if isinstance(part, datetime):
        return f"{part.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return part.text if isinstance(part, Name) else part
