"""Filters for text that a model or a tool wrote. Use them after `{% load values %}`."""

from contextlib import suppress
from datetime import datetime
from html import escape
from typing import Any

from django import template
from django.utils.safestring import SafeString

from toolhub.core.history.differences import Difference, summary
from toolhub.core.sentences.words import in_words
from toolhub.core.text import invisible
from toolhub.store.models import Event
from toolhub.web.arguments.layout import in_a_line
from toolhub.web.templatetags.formats import local

register = template.Library()

_CEL_FIELDS = {"rule": "test", "condition": "expression"}
_MOST_MARKS = 100  # further ones are plain text, or a long value would swamp the browser


@register.filter
def visible(text: object) -> SafeString:
    """Escaped, with a mark in place of each invisible or direction-changing character."""
    if not invisible.hides(str(text)):
        return SafeString(escape(str(text)))
    *parts, rest = invisible.HIDDEN.split(str(text), _MOST_MARKS)
    marked = (
        f'{escape(plain)}<mark title="{invisible.names(run)}">⟨{escape(invisible.codes(run))}⟩</mark>'
        for plain, run in zip(parts[::2], parts[1::2], strict=True)
    )
    return SafeString("".join(marked) + escape(invisible.spelled_out(rest)))


@register.filter
def glimpse(value: object) -> SafeString:
    """A JSON value's start, on one line."""
    return visible(in_a_line(value)[:160])


@register.filter
def time_or_text(text: str) -> SafeString:
    """A value from an event, where a time is stored as ISO text."""
    with suppress(ValueError):
        if text.endswith("+00:00"):
            return local(datetime.fromisoformat(text))
    return visible(text)


@register.filter
def changes(event: Event) -> list[Difference]:
    return summary(_with_words(event, event.before), _with_words(event, event.after), event.data)


def _with_words(event: Event, side: Any) -> Any:
    """A rule's test and a condition's expression read as sentences, where a sentence wrote them."""
    field = _CEL_FIELDS.get(event.kind.partition(":")[0])
    if isinstance(side, dict) and isinstance(side.get(field), str):
        return side | {field: in_words(side[field])}
    return side
