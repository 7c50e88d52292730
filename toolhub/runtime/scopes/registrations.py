"""What registering a tool comes to: the code to hold and, for an agent, the settings that it keeps apart."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.options import checked_settings
from toolhub.core.tools.tool import Tool
from toolhub.runtime.toolsets import LoadedTool, Toolset


class Registration(NamedTuple):
    loaded: LoadedTool
    overrides: dict[str, Any]
    given: Collection[str]  # the options that it spells out
    predicates: Sequence[Condition] | None = None


def for_hub(registry: Toolset, tool: Tool, options: Mapping[str, Any]) -> LoadedTool:
    merged = _keeping(registry.loaded.get(tool.name), tool, options)
    provided = _provided(registry, tool)
    return replace(provided, tool=merged) if provided else _scripts_own(merged)


def for_agent(registry: Toolset, earlier: LoadedTool | None, tool: Tool) -> Registration:
    given = tool.given_options
    if provided := _provided(registry, tool):
        # A plugin's declaration is the ceiling, and what the agent sets otherwise lies under it.
        own = {key: value for key, value in given.items() if value != getattr(provided.tool, key)}
        predicates = own.pop("conditions", None)
        return Registration(provided, checked_settings(f"Tool {tool.name!r}", own), given, predicates)
    # The shared declaration says "on", so that this agent's "off" holds for no other.
    merged = _keeping(earlier, tool, {} if tool.enabled else {"enabled": True})
    return Registration(_scripts_own(merged), {"enabled": tool.enabled} if "enabled" in given else {}, given)


def _provided(registry: Toolset, tool: Tool) -> LoadedTool | None:
    """A plugin's function stays the plugin's, on its loop and under its switch, whoever registers it."""
    known = registry.loaded.get(tool.name)
    return known if known and known.provider and known.tool.execute is tool.execute else None


def _scripts_own(tool: Tool) -> LoadedTool:
    # A waiting call keeps the old function alive, so no new one can have its id.
    return LoadedTool(tool, "", str(id(tool.function)))


def _keeping(earlier: LoadedTool | None, tool: Tool, options: Mapping[str, Any]) -> Tool:
    """A tool that is registered again keeps the options that are not given anew."""
    kept = earlier.tool.given_options if earlier else {}
    return tool.with_options(**{key: kept[key] for key in kept.keys() - tool.given_options} | dict(options))
