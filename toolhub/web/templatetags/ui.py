"""The components that every template can use. Their styles are in `static/toolhub/shell/`."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from django import template
from django.templatetags.static import static
from django.utils.html import format_html
from django.utils.safestring import SafeString

from toolhub.core.text.labels import label as label_of
from toolhub.runtime import opening
from toolhub.web.live.regions import View
from toolhub.web.live.viewers import Viewer

register = template.Library()


@register.simple_tag(takes_context=True)
def live(context: template.Context, partial: str, /, **parameters: Any) -> SafeString:
    """A region declared with `@region(partial)`. Parameters must be plain JSON."""
    view = View.of(partial, json.dumps(parameters, sort_keys=True), Viewer.of(context["actor"]))
    html = view.render(opening.open())
    return format_html(
        '<div class="live" data-region="{}" data-live="{}">{}</div>', partial, view.token, html
    )


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """A symbol of `static/toolhub/icons.svg`."""
    sprite = static("toolhub/icons.svg")
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name)


@register.simple_tag
def badge(word: str, tone: str = "plain") -> SafeString:
    """A state in words. The tone is good, warn, bad, info or plain."""
    return format_html('<span class="badge {}">{}</span>', tone, word)


@register.simple_tag
def badge_of(table: str, precise: str, tone: str = "") -> SafeString:
    """A term of one of the tables in `core/text/labels.py`, as a badge in plain words."""
    return _labelled(table, precise, f"badge {tone or label_of(table, precise).tone}")


@register.simple_tag
def term(table: str, precise: str, style: str = "term") -> SafeString:
    """The same, as running text, or with `style` as its class."""
    return _labelled(table, precise, style)


@register.filter
def words(precise: str, table: str) -> str:
    """The plain words alone, for where nothing can be hovered over."""
    return label_of(table, precise).words


@register.filter
def source_in_words(provider: str) -> str:
    """`plugin:shop` reads "from the plugin shop"."""
    kind, _, name = provider.partition(":")
    return f"from the {kind} {name}" if name else f"from a {kind}"


@register.simple_tag
def breaker_badge(state: str) -> SafeString:
    """Healthy, tripped or recovering, with closed, open or half-open beside it."""
    return format_html('<span class="nowrap">{} <small>{}</small></span>', badge_of("breaker", state), state)


def _labelled(table: str, precise: str, style: str) -> SafeString:
    plain, meaning, _ = label_of(table, precise)
    hover = f"{precise}: {meaning}" if meaning else precise
    return format_html('<span class="{}" title="{}">{}</span>', style, hover, plain)


@register.simple_tag
def switch(label: str, on: bool, path: str, allowed: bool = True) -> SafeString:
    """It posts `enabled=true` or `enabled=false` to `path`. Whoever is not `allowed` gets no control."""
    if not allowed:
        return SafeString()
    return format_html(
        '<button type="button" class="switch" role="switch" aria-label="{}" aria-checked="{}" '
        'hx-post="{}" hx-params="enabled" name="enabled" value="{}"></button>',
        label,
        json.dumps(bool(on)),
        path,
        json.dumps(not on),
    )


def bars(values: Sequence[float], top: float, height: int) -> str:
    """An SVG path with a stroke for each value. The least of them still shows."""
    return "".join(f"M{x}.5 {height}v-{max(height * y / top, 2):.0f}" for x, y in enumerate(values) if y)


@register.simple_tag
def sparkline(values: Sequence[float], failures: Sequence[float] = (), label: str = "") -> SafeString:
    """Small bars, oldest first, with the failed part of each in red."""
    top = max(values, default=0)
    return format_html(
        '<svg class="sparkline" viewBox="0 0 {} 20" preserveAspectRatio="none" role="img" aria-label="{}">'
        '<path d="{}"/><path class="failed" d="{}"/></svg>',
        len(values) or 1,
        label or f"{sum(values):,} calls, {sum(failures):,} failed",
        bars(values, top, 20),
        bars(failures, top, 20),
    )


@register.simple_block_tag  # type: ignore[misc,unused-ignore]
def empty(content: SafeString, symbol: str, heading: str) -> SafeString:
    """An empty state. Its content says what to do next."""
    return format_html('<div class="empty">{}<h2>{}</h2><div>{}</div></div>', icon(symbol), heading, content)


@register.simple_block_tag  # type: ignore[misc,unused-ignore]
def dialog(content: SafeString, name: str, heading: str) -> SafeString:
    """Opened by `<button data-open="NAME">`; closed by `data-close`, or by a form in it that succeeds."""
    return format_html(
        '<dialog id="{0}" aria-labelledby="{0}-heading"><h2 id="{0}-heading">{1}</h2>{2}'
        '<button type="button" class="quiet dismiss" data-close aria-label="Close">{3}</button></dialog>',
        name,
        heading,
        content,
        icon("x"),
    )
