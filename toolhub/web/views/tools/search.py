"""Finding and ordering tools by the fields of the Tools page's address."""

from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any, get_args

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.presets import Preset
from toolhub.core.tools.access import Access
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.service import offers_of
from toolhub.store.queries.tool_pages import usage
from toolhub.store.queries.tool_use import last_called, never_called
from toolhub.store.queries.totals import PERIODS
from toolhub.web.views.tools.status import ToolStatus

FACETS: dict[str, Callable[[ToolStatus], Iterable[str | None]]] = {
    "namespace": lambda tool: [tool.entry.settings.namespace],
    "tag": lambda tool: tool.entry.settings.tags,
    "category": lambda tool: [tool.entry.settings.category],
    "source": lambda tool: [tool.entry.settings.source, tool.provider],
}
STATES: dict[str, tuple[str, Callable[[ToolStatus], object]]] = {
    "on": ("On", lambda tool: tool.entry.loaded and not tool.off),
    "off": ("Off", lambda tool: tool.off),
    "approval": ("Needs approval", lambda tool: tool.governed.settings.asks_first),
    "tripped": ("Breaker tripped", lambda tool: tool.name in tool.catalog.tripped),
    "setup": ("Needs set-up", lambda tool: tool.state == "needs set-up"),
    "unloaded": ("Not loaded", lambda tool: not tool.entry.loaded),
    "changed": (
        "Changed by an operator",
        lambda tool: tool.entry.overrides or tool.entry.switch.value is not None,
    ),
}
# The filters that have a fixed set of values, each with its heading and its values' labels.
CHOICES: dict[str, tuple[str, Mapping[str, str]]] = {
    "access": ("Access", {access: access.capitalize() for access in get_args(Access)}),
    "preset": ("Preset", {preset: preset.label for preset in Preset}),
    "used": ("Use", {"never": "Never used", "idle": "Unused for 30 days"}),
    "state": ("State", {value: label for value, (label, _) in STATES.items()}),
}
SORTS = {
    "": "Default order",
    "name": "By name",
    "priority": "By priority",
    "calls": "Most called",
    "failures": "Most failures",
    "switched": "Last switched",
    "used": "Last used",
    "tokens": "Most tokens",
}
_LONGEST_FIELD = 200
_IDLE = timedelta(days=30)


def parse(fields: Mapping[str, Any]) -> dict[str, str]:
    """The known fields that are filled in."""
    query = {
        name: text
        for name in ("q", *FACETS, *CHOICES, "sort", "period")
        if (text := fields.get(name, "").strip())
    }
    for name, text in query.items():
        if len(text) > _LONGEST_FIELD:
            raise InvalidInputError(f"The filter {name!r} is longer than {_LONGEST_FIELD} characters.")
    filters = {name: labels for name, (_, labels) in CHOICES.items()}
    for name, known in {**filters, "sort": SORTS, "period": PERIODS}.items():
        if name in query and query[name] not in known:
            choices = ", ".join(filter(None, known))
            raise InvalidInputError(f"There is no {name} {query[name]!r}. Choose from {choices}.")
    return query


def matching(hub: Hub, tools: list[ToolStatus], query: Mapping[str, str]) -> list[ToolStatus]:
    for facet in FACETS.keys() & query.keys():
        tools = [tool for tool in tools if query[facet] in FACETS[facet](tool)]
    if "q" in query:
        tools = _found(hub, tools, query["q"])
    if "state" in query:
        tools = list(filter(STATES[query["state"]][1], tools))
    if "access" in query:
        tools = [tool for tool in tools if tool.entry.settings.access == query["access"]]
    if "preset" in query:
        tools = [tool for tool in tools if tool.preset.preset == query["preset"]]
    return _unused(tools, query["used"]) if "used" in query else tools


def _unused(tools: list[ToolStatus], span: str) -> list[ToolStatus]:
    names = [tool.name for tool in tools]
    if span == "never":
        never = never_called(names)
        return [tool for tool in tools if tool.name in never]
    used = last_called(names)
    return [tool for tool in tools if tool.name not in used or used[tool.name] < tool.now - _IDLE]


def _found(hub: Hub, tools: list[ToolStatus], text: str) -> list[ToolStatus]:
    """Best first. More words narrow the list, so those with only some are shown only if none has all."""
    by_name = {tool.name: tool for tool in tools}
    ranked = offers_of(hub).finder.ranked(text, frozenset(by_name), len(by_name))
    if whole := with_every_word(hub, tools, text):
        ranked = [name for name in ranked if name in whole] + sorted(whole.difference(ranked))
    return [by_name[name] for name in ranked]


def with_every_word(hub: Hub, tools: list[ToolStatus], text: str) -> frozenset[str]:
    """Each word may be in any of its forms or, as while someone types, a part of a longer one."""
    names, words = frozenset(tool.name for tool in tools), text.casefold().split()
    in_part = {tool.name for tool in tools if _mentions(tool, words)}
    return offers_of(hub).finder.with_every_term(text, names) | in_part


def _mentions(tool: ToolStatus, words: list[str]) -> bool:
    settings = tool.entry.settings
    text = " ".join([tool.name, tool.description, settings.namespace, *settings.tags]).casefold()
    return all(word in text for word in words)


def ordered(tools: list[ToolStatus], sort: str) -> list[ToolStatus]:
    tools = sorted(tools, key=lambda tool: tool.name.casefold())
    if sort in ("calls", "failures"):
        counts = usage(failures_only=sort == "failures")
        tools.sort(key=lambda tool: -counts.get(tool.name, 0))
    elif sort == "priority":
        tools.sort(key=lambda tool: (-tool.entry.settings.priority, tool.entry.position))
    elif sort == "switched":
        tools.sort(key=lambda tool: -at.timestamp() if (at := tool.entry.switch.at) else 0)
    elif sort == "used":
        used = last_called([tool.name for tool in tools])
        tools.sort(key=lambda tool: -at.timestamp() if (at := used.get(tool.name)) else 0)
    elif sort == "tokens":
        tools.sort(key=lambda tool: -tool.governed.token_cost)
    elif not sort:
        tools.sort(key=lambda tool: namespace_order(tool.entry.settings.namespace))
    return tools


def namespace_order(name: str) -> tuple[str, str]:
    return name.casefold(), name
