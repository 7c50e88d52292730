"""The tools that an upstream lists: checked one by one, and given names that every client accepts."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from toolhub.core import limits
from toolhub.core.tools.formats import portable_name
from toolhub.core.tools.tool import Tool
from toolhub.core.values.jsonvalues import checked_copy, compact, digest, shorten, storable

Json = dict[str, Any]

# Everything of a tool that reaches a model, and so everything that is pinned.
PINNED = ("title", "description", "inputSchema", "outputSchema", "annotations")


def fingerprint(definition: Json | None) -> str:
    return "" if definition is None else digest(definition)[:32]


@dataclass(frozen=True)
class Offer:
    definition: Json
    problem: str = ""  # why it cannot be used

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.definition)


@dataclass(frozen=True)
class Listing:
    offers: Mapping[str, Offer] = field(default_factory=dict)  # by the upstream's own names
    warning: str = ""


def read_listing(entries: Iterable[Any], warning: str = "") -> Listing:
    offers: dict[str, Offer] = {}
    for entry in entries:
        name = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(name, str) or not 0 < len(name) <= 1000 or name != storable(name):
            warning = warning or "It lists a tool that has no usable name."
            continue
        offer = _offer(entry)
        if (first := offers.setdefault(name, offer)).digest != offer.digest:
            offers[name] = Offer(first.definition, "The upstream lists two different tools of this name.")
    return Listing(offers, warning)


def _offer(entry: Json) -> Offer:
    definition: Json = {}
    try:
        pinned = {key: entry[key] for key in PINNED if entry.get(key) is not None}
        if len(compact(pinned)) > limits.DEFINITION_BYTES:
            return Offer({}, "Its definition is larger than the limit of 1 MiB.")
        definition = checked_copy(pinned)
        make_tool("tool", definition, lambda arguments: None)
    except Exception as error:  # whatever a schema does to its checker, the other tools load
        fault = str(error).removeprefix("Tool 'tool' has ").removeprefix("Tool 'tool': ")
        return Offer(definition, storable(f"Its definition cannot be used: {shorten(fault, 500)}"))
    if isinstance(execution := entry.get("execution"), dict) and execution.get("taskSupport") == "required":
        return Offer(definition, "It runs only as an MCP task, which Toolhub does not start.")
    return Offer(definition)


def make_tool(name: str, definition: Json, execute: Callable[..., Any], **options: Any) -> Tool:
    return Tool(
        name,
        definition.get("description", ""),
        definition.get("inputSchema"),
        execute,
        title=definition.get("title"),
        output_schema=definition.get("outputSchema"),
        annotations=definition.get("annotations"),
        **options,
    )


def is_destructive(definition: Json) -> bool:
    return definition.get("annotations", {}).get("destructiveHint") is True


def hub_name(upstream: str, tool: str, taken: Container[str]) -> str:
    """`UPSTREAM__TOOL` where that is free and portable; otherwise it ends in a digest."""
    name = portable_name(f"{upstream}__{tool}")
    while name in taken:
        name = portable_name(f"{name}.")
    return name
