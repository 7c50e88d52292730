"""Rows of buttons that set a preset, an access or a namespace's ask. As templates they were slow."""

from functools import cache

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from toolhub.core.policy.presets import PresetStatus

register = template.Library()

_LATER = "That covers later tools too"
# For each field, its values, each with its tone and a hint.
_CHOICES = {
    "preset": {"free": ("good", ""), "ask": ("warn", ""), "never": ("bad", "")},
    "access": {"read": ("info", ""), "write": ("info", ""), "unknown": ("", "")},
    "ask": {
        "nothing": ("", "Only tools that are set to Ask wait for approval"),
        "writes": ("warn", f"Tools that write, or may, wait for approval. {_LATER}"),
        "everything": ("warn", f"Every tool waits for approval. {_LATER}"),
    },
}
_PATH = "\0"  # no address holds it


@register.simple_tag
def segments(label: str, field: str, chosen: str, path: str) -> SafeString:
    """Each button posts its value as `field` to `path`."""
    return format_html(
        '<span class="segments" role="group" aria-label="{}">{}</span>', label, _posting(field, chosen, path)
    )


@register.simple_tag
def preset_control(status: PresetStatus, path: str) -> SafeString:
    """It shows what happens to the tool's calls, whatever decides that."""
    return format_html(
        '<span class="segments{}" role="group" aria-label="Preset" title="{}">{}</span>',
        " overruled" if status.overruled else "",
        status.reason and f"{status.preset.label}: {status.reason}",
        _posting("preset", status.preset, path),
    )


def _posting(field: str, chosen: str, path: str) -> SafeString:
    return SafeString(_buttons(field, chosen).replace(_PATH, format_html("{}", path)))


@cache
def _buttons(field: str, chosen: str) -> SafeString:
    return format_html_join(
        "",
        '<button type="button" class="{}" hx-post="{}" name="{}" value="{}" aria-pressed="{}"{}>{}</button>',
        (
            (tone, _PATH, field, value, str(value == chosen).lower(), _title(hint), value.capitalize())
            for value, (tone, hint) in _CHOICES[field].items()
        ),
    )


def _title(hint: str) -> str:
    return hint and format_html(' title="{}"', hint)
