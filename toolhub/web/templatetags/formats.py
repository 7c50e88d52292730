"""Filters for times and values. The browser rewrites each `<time>` in the reader's own zone."""

import json
from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

Moment = datetime | float | None


def _time(moment: Moment, style: str) -> SafeString:
    if not moment:
        return SafeString("&ndash;")
    when = moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    stamp = when.isoformat(timespec="milliseconds")
    return format_html('<time datetime="{}" data-style="{}">{}</time>', stamp, style, in_utc(when))


@register.filter
def in_utc(moment: datetime) -> str:
    """Plain text, for where the browser cannot rewrite it."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


@register.filter
def ago(moment: Moment) -> SafeString:
    """Reads "4 min ago", and keeps counting."""
    return _time(moment, "ago")


@register.filter
def countdown(moment: Moment) -> SafeString:
    """Reads "14:59", and keeps counting."""
    return _time(moment, "countdown")


@register.filter
def local(moment: Moment) -> SafeString:
    """The time of day, with the date unless it is today."""
    return _time(moment, "local")


@register.filter
def tick(moment: Moment) -> SafeString:
    """For a chart's axis: hours and minutes, with the weekday unless it is today."""
    return _time(moment, "tick")


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return "\N{EN DASH}"
    for unit, size, least in (("d", 86400, 86400), ("h", 3600, 3600), ("min", 60, 120), ("s", 1, 1)):
        if seconds >= least:
            return f"{round(seconds / size, 1):g} {unit}"
    decimals = 2 if seconds < 0.001 else 1 if seconds < 0.01 else 0
    return f"{round(seconds * 1000, decimals):g} ms"


@register.filter
def pretty(value: Any) -> str:
    """Indented JSON, for a `<pre>`."""
    return json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def brief(count: float) -> str:
    """A count in five characters at most: 950, 12.3k, 4M."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{unit}"
    return f"{count:.3g}"
