"""The control room for the tools that LLM agents call. Importing this starts nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolhub.agent.agent import Agent as Agent
    from toolhub.builtin.workspace import workspace_path as workspace_path
    from toolhub.core.breaker import BreakerConfig as BreakerConfig
    from toolhub.core.conditions import Condition as Condition
    from toolhub.core.conditions import SelectionContext as SelectionContext
    from toolhub.core.context import ToolContext as ToolContext
    from toolhub.core.errors import *  # noqa: F403
    from toolhub.core.events import Event as Event
    from toolhub.core.formats import ToolDefinitions as ToolDefinitions
    from toolhub.core.plugin import Plugin as Plugin
    from toolhub.core.results import ToolResult as ToolResult
    from toolhub.core.template import create_plugin_template as create_plugin_template
    from toolhub.core.tool import Tool as Tool
    from toolhub.core.tool import tool as tool
    from toolhub.runtime.hub import Hub as Hub
    from toolhub.runtime.manager import ToolManager as ToolManager
    from toolhub.runtime.opening import open as open
    from toolhub.runtime.plugins.public import global_plugin_registry as global_plugin_registry
    from toolhub.runtime.plugins.public import load_plugins as load_plugins

_HOMES = {
    "Agent": "agent.agent",
    "BreakerConfig": "core.breaker",
    "Condition": "core.conditions",
    "Event": "core.events",
    "Hub": "runtime.hub",
    "Plugin": "core.plugin",
    "SelectionContext": "core.conditions",
    "Tool": "core.tool",
    "ToolContext": "core.context",
    "ToolDefinitions": "core.formats",
    "ToolManager": "runtime.manager",
    "ToolResult": "core.results",
    "create_plugin_template": "core.template",
    "global_plugin_registry": "runtime.plugins.public",
    "load_plugins": "runtime.plugins.public",
    "open": "runtime.opening",
    "tool": "core.tool",
    "workspace_path": "builtin.workspace",
}


def __getattr__(name: str) -> Any:
    if name == "__all__":  # `import *` must neither hide Python's own names nor create a data folder
        return [each for each in __dir__() if each not in ("open", "InterruptedError", "Hub")]
    home = "core.errors" if name.endswith("Error") else _HOMES.get(name)
    if name == "Hub":  # its module imports Django models, which need Django set up first
        import_module("toolhub.runtime.opening").configure_django()
    value = getattr(import_module(f"toolhub.{home}"), name, None) if home else None
    if value is None:
        raise AttributeError(f"module 'toolhub' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    errors = [name for name in vars(import_module("toolhub.core.errors")) if name.endswith("Error")]
    return sorted([*_HOMES, *errors])
