"""Finding and ordering tools by the fields of the Tools page's address."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from toolhub.core.errors import InvalidInputError
from toolhub.store.queries.tool_pages import usage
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
    "approval": ("Needs approval", lambda tool: tool.entry.settings.asks_first),
    "tripped": ("Breaker tripped", lambda tool: tool.name in tool.catalog.tripped),
    "setup": ("Needs set-up", lambda tool: tool.state == "needs set-up"),
    "unloaded": ("Not loaded", lambda tool: not tool.entry.loaded),
    "changed": ("Overridden", lambda tool: tool.entry.overrides or tool.entry.switch.value is not None),
}
SORTS = {
    "": "By namespace",
    "name": "By name",
    "priority": "By priority",
    "calls": "Most called",
    "failures": "Most failures",
    "switched": "Last switched",
}
_LONGEST_FIELD = 200


def parse(fields: Mapping[str, Any]) -> dict[str, str]:
    """The known fields that are filled in."""
    query = {
        name: text
        for name in ("q", *FACETS, "state", "sort", "period")
        if (text := fields.get(name, "").strip())
    }
    for name, text in query.items():
        if len(text) > _LONGEST_FIELD:
            raise InvalidInputError(f"The filter {name!r} is longer than {_LONGEST_FIELD} characters.")
    for name, known in (("state", STATES), ("sort", SORTS), ("period", PERIODS)):
        if name in query and query[name] not in known:
            choices = ", ".join(filter(None, known))
            raise InvalidInputError(f"There is no {name} {query[name]!r}. Choose from {choices}.")
    return query


def matching(tools: list[ToolStatus], query: Mapping[str, str]) -> list[ToolStatus]:
    for facet in FACETS.keys() & query.keys():
        tools = [tool for tool in tools if query[facet] in FACETS[facet](tool)]
    if words := query.get("q", "").casefold().split():
        tools = [tool for tool in tools if _mentions(tool, words)]
    if "state" in query:
        tools = list(filter(STATES[query["state"]][1], tools))
    return tools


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
    elif not sort:
        tools.sort(key=lambda tool: namespace_order(tool.entry.settings.namespace))
    return tools


def namespace_order(name: str) -> tuple[str, str]:
    return name.casefold(), name
