"""The control room for the tools that LLM agents call. Importing this starts nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolhub.agent.agent import Agent as Agent
    from toolhub.builtin.workspace import workspace_path as workspace_path
    from toolhub.core.errors import *  # noqa: F403
    from toolhub.core.history.events import Event as Event
    from toolhub.core.tools.breaker import BreakerConfig as BreakerConfig
    from toolhub.core.tools.conditions import Condition as Condition
    from toolhub.core.tools.conditions import SelectionContext as SelectionContext
    from toolhub.core.tools.context import ToolContext as ToolContext
    from toolhub.core.tools.formats import ToolDefinitions as ToolDefinitions
    from toolhub.core.tools.plugin import Plugin as Plugin
    from toolhub.core.tools.results import ToolResult as ToolResult
    from toolhub.core.tools.template import create_plugin_template as create_plugin_template
    from toolhub.core.tools.tool import Tool as Tool
    from toolhub.core.tools.tool import tool as tool
    from toolhub.runtime.hub import Hub as Hub
    from toolhub.runtime.manager import ToolManager as ToolManager
    from toolhub.runtime.opening import open as open
    from toolhub.runtime.plugins.public import global_plugin_registry as global_plugin_registry
    from toolhub.runtime.plugins.public import load_plugins as load_plugins

_HOMES = {
    "Agent": "agent.agent",
    "BreakerConfig": "core.tools.breaker",
    "Condition": "core.tools.conditions",
    "Event": "core.history.events",
    "Hub": "runtime.hub",
    "Plugin": "core.tools.plugin",
    "SelectionContext": "core.tools.conditions",
    "Tool": "core.tools.tool",
    "ToolContext": "core.tools.context",
    "ToolDefinitions": "core.tools.formats",
    "ToolManager": "runtime.manager",
    "ToolResult": "core.tools.results",
    "create_plugin_template": "core.tools.template",
    "global_plugin_registry": "runtime.plugins.public",
    "load_plugins": "runtime.plugins.public",
    "open": "runtime.opening",
    "tool": "core.tools.tool",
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
