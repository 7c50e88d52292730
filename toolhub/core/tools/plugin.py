"""A plugin: a named set of tools, with hooks for loading and unloading."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, Unpack, overload

from pydantic import TypeAdapter

from toolhub.core.errors import InvalidInputError
from toolhub.core.tools.tool import Function, Tool, ToolOptions, as_tool, tool
from toolhub.core.values.fields import Name, checking

Hook = TypeVar("Hook", bound=Callable[[], Any])
_NAME = TypeAdapter(Name)


class Plugin:
    def __init__(
        self, name: str, version: str = "0.0.0", tools: Iterable[Tool | Function] = (), description: str = ""
    ) -> None:
        with checking("The plugin's name"):
            self.name = _NAME.validate_python(name)
        self.version = str(version)
        self.description = description
        self.tools: list[Tool] = []
        self._added: set[str] = set()  # so that thousands of tools are not each compared with all
        self.init_hooks: list[Callable[[], Any]] = []
        self.cleanup_hooks: list[Callable[[], Any]] = []
        for each in tools:
            self.add(each)

    def __repr__(self) -> str:
        return f"Plugin({self.name!r}, version={self.version!r})"

    def add(self, tool: Tool | Function) -> Tool:
        """Add a tool. Unless it says otherwise, its namespace is the plugin's name."""
        given = as_tool(tool)
        may_clash = given.name in self._added or len(self._added) != len(self.tools)
        if may_clash and any(each.name == given.name for each in self.tools):
            raise InvalidInputError(f"Plugin {self.name!r} already has a tool named {given.name!r}.")
        defaults = {"namespace": self.name, "category": "plugin", "source": "plugin"}
        added = given.with_options(**defaults | given.given_options)
        self.tools.append(added)
        self._added.add(added.name)
        return added

    @overload
    def tool(self, function: Function, /) -> Tool: ...
    @overload
    def tool(
        self, *, name: str | None = None, description: str | None = None, **options: Unpack[ToolOptions]
    ) -> Callable[[Function], Tool]: ...
    def tool(self, function: Function | None = None, **options: Any) -> Tool | Callable[[Function], Tool]:
        """Decorate a function to add it as a tool."""

        def decorate(function: Function) -> Tool:
            return self.add(tool(function, **options))

        return decorate if function is None else decorate(function)

    def on_init(self, hook: Hook) -> Hook:
        """Run `hook` once each time the plugin is loaded, before its tools are offered."""
        self.init_hooks.append(hook)
        return hook

    def on_cleanup(self, hook: Hook) -> Hook:
        """Run `hook` once each time the plugin is unloaded, and at shutdown."""
        self.cleanup_hooks.append(hook)
        return hook
