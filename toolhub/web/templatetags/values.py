"""Filters for text that a model or a tool wrote. Use them after `{% load values %}`."""

from html import escape

from django import template
from django.utils.safestring import SafeString

from toolhub.core.text import invisible
from toolhub.web.arguments.layout import in_a_line

register = template.Library()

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
