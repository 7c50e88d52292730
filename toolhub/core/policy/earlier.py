"""What a caller has started earlier in its run, as a rule's `earlier` has it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from toolhub.core import limits
from toolhub.core.policy.catalog import Catalog, ToolEntry


class Start(NamedTuple):
    at: float  # Unix seconds
    call_id: str


Started = Mapping[str, Start]  # by tool


def run_began(run_id: str | None, now: datetime) -> float:
    """A caller that names no run has one, which reaches back a fixed time."""
    return 0 if run_id else now.timestamp() - limits.UNNAMED_RUN_SECONDS


def as_earlier(catalog: Catalog, tools: Iterable[str]) -> list[dict[str, Any]]:
    """With their present settings, so that a tag counts for what ran before it was given."""
    entries = (catalog.tools.get(name) or ToolEntry(name) for name in tools)
    return [
        {"tool": each.name, "access": each.settings.access, "tags": each.settings.tags} for each in entries
    ]


def deciding_tool(earlier: list[dict[str, Any]], matches: Callable[[list[dict[str, Any]]], bool]) -> str:
    """The one from which on a rule matches. Nothing, if it would match in an empty run too."""
    if matches([]) or not matches(earlier):
        return ""
    last = bisect_left(range(len(earlier) - 1), True, key=lambda index: matches(earlier[: index + 1]))
    return str(earlier[last]["tool"])
