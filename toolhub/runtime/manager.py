"""The ToolManager, behind `hub.tools` and `agent.tools`. Importing it needs no Django set-up."""

import asyncio
import builtins
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from django.utils import timezone

from toolhub.core.errors import InvalidInputError, UnknownToolError, unknown_tool
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.selection import select
from toolhub.core.tools import formats
from toolhub.core.tools.breaker import BreakerConfig
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.options import Options
from toolhub.core.tools.tool import Function, Tool, as_tool
from toolhub.runtime.calls.signing import has_approved_edit
from toolhub.runtime.listeners import Listener, running_loop

if TYPE_CHECKING:
    from toolhub.runtime.scopes.base import Scope
    from toolhub.store.queries.breakers import BreakerMetrics

Names = builtins.list[str]
Tools = builtins.list[Tool]


class CallOptions(TypedDict, total=False):
    context: SelectionContext | None
    idempotency_key: str | None
    run_id: str | None
    budget_id: str | None
    user: str | None  # for whom the call is made
    on_edit: Callable[[dict[str, Any]], object] | None  # hears the arguments, if an approver changed them
    on_reason: Callable[[str], object] | None  # hears what an approver wrote with the approval


class ToolManager:
    """Registers, switches, selects and runs tools. Every method sees the latest changes of every process."""

    def __init__(self, scope: "Scope", context: SelectionContext | None = None) -> None:
        self._scope = scope
        self._database = scope.database
        self._home = scope.parts.home
        self._default_context = checked_context(context)

    def register(self, tool: Tool | Function, **options: Unpack[Options]) -> Tool:
        """Add a tool. A known name gets this definition and the options given, and keeps the rest."""
        return self.register_all([tool], **options)[0]

    def register_all(self, tools: Iterable[Tool | Function] | Function, **options: Unpack[Options]) -> Tools:
        """Add many tools in one write: all of them, or none. `tools` may be a dict by name too."""
        given = [as_tool(each) for each in _several(tools)]
        if "sensitive" in options:
            for tool in given:
                tool.verify_sensitive(tool.with_options(sensitive=options["sensitive"]).sensitive)
        self._scope.register(given, options)
        # A listener may have unregistered one already.
        found = [self._scope.find(tool.name, self._database.catalog) for tool in given]
        return [self._described(each) if each else tool for tool, each in zip(given, found, strict=True)]

    def unregister(self, name: str | Tool) -> bool:
        """False when there was no such tool. What operators have set on it is kept."""
        return self._scope.unregister([_name(name)])

    def get(self, name: str | Tool) -> Tool | None:
        """The tool with its settings as they now stand."""
        found = self._scope.find(_name(name), self._database.refresh()) if self.has(name) else None
        return self._described(found) if found else None

    def has(self, name: str | Tool) -> bool:
        return _name(name) in self._scope.toolset.loaded or _name(name) in self.list()

    def enable(self, name: str | Tool) -> None:
        self._scope.change(_name(name), {"enabled": True})

    def disable(self, name: str | Tool) -> None:
        self._scope.change(_name(name), {"enabled": False})

    def is_enabled(self, name: str | Tool) -> bool:
        """True only when the tool and every group that it belongs to are on."""
        found = self._scope.find(_name(name), self._database.refresh())
        return found is not None and not found.off(timezone.now())

    def enable_namespace(self, namespace: str) -> None:
        self._scope.switch_namespace(namespace, True)

    def disable_namespace(self, namespace: str) -> None:
        self._scope.switch_namespace(namespace, False)

    def set_priority(self, name: str | Tool, priority: int) -> None:
        self._scope.change(_name(name), {"priority": priority})

    def set_namespace(self, name: str | Tool, namespace: str) -> None:
        self._scope.change(_name(name), {"namespace": namespace})

    def list(self) -> Names:
        """Every tool's name, on or off, in registration order."""
        return self._names(lambda tool: True)

    def list_enabled(self) -> Names:
        now = timezone.now()
        return self._names(lambda tool: not tool.off(now))

    def get_by_category(self, category: str) -> Names:
        return self._names(lambda tool: tool.settings.category == category)

    def get_by_namespace(self, namespace: str) -> Names:
        return self._names(lambda tool: tool.settings.namespace == namespace)

    def get_by_tag(self, tag: str) -> Names:
        return self._names(lambda tool: tag in tool.settings.tags)

    def select_for_context(self, context: SelectionContext | None = None) -> Tools:
        """The tools to offer a model now, highest priority first."""
        tools = self._scope.toolset.all(self._database.refresh())
        chosen = select(tools, self._scope.caller, self._context(context), timezone.now())
        return [each.effective_tool for each in chosen]

    def definitions(
        self, format: formats.Format, context: SelectionContext | None = None
    ) -> formats.ToolDefinitions:
        """The selection as the `tools` parameter of an OpenAI or an Anthropic request."""
        return formats.definitions(self.select_for_context(context), format)

    async def execute(
        self, name: str | Tool, arguments: Mapping[str, Any] = {}, **options: Unpack[CallOptions]
    ) -> Any:
        """Call a tool through the pipeline, waiting for approval if it needs one. Raises a `ToolhubError`."""
        if unknown := options.keys() - CallOptions.__annotations__.keys():
            raise TypeError(f"execute() got an unexpected keyword argument {min(unknown)!r}")
        on_edit = options.pop("on_edit", None)
        on_reason = options.pop("on_reason", None)
        options["context"] = self._context(options.get("context"))
        ticket = await self._scope.call(
            name.name if isinstance(name, Tool) else name,
            dict(arguments) if isinstance(arguments, Mapping) else arguments,
            **options,
        )
        if on_edit and has_approved_edit(ticket.call):
            on_edit(ticket.call.arguments)
        if on_reason and ticket.call.approval_reason:
            on_reason(ticket.call.approval_reason)
        return ticket.result()

    def execute_sync(
        self, name: str | Tool, arguments: Mapping[str, Any] = {}, **options: Unpack[CallOptions]
    ) -> Any:
        """`execute` for code that has no event loop."""
        if running_loop() is self._home.loop:
            raise InvalidInputError("execute_sync would block the loop that runs the tool. Await execute.")
        call = asyncio.run_coroutine_threadsafe(self.execute(name, arguments, **options), self._home.loop)
        try:
            return call.result()
        finally:
            call.cancel()  # after Ctrl-C, the approval card must not say that the caller still waits

    def get_state(self) -> dict[str, Any]:
        """This manager's own settings, ready for JSON. It holds no code and no secrets."""
        return self._scope.get_state()

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Merge a state, whole or not at all. Settings for a tool that is not registered yet wait for it."""
        self._scope.load_state(state)

    def on(self, event: str, listener: Listener) -> None:
        self._scope.listeners.add(event, listener)

    def off(self, event: str, listener: Listener) -> None:
        self._scope.listeners.remove(event, listener)

    def get_circuit_breaker_states(self) -> dict[str, str]:
        """Each tool's breaker: `closed`, `open` or `half-open`."""
        catalog, now = self._database.refresh(), timezone.now()
        return {
            tool.name: catalog.breaker_state(tool.name, now).value for tool in self._scope.listed(catalog)
        }

    def get_tool_circuit_breaker_metrics(self, name: str | Tool) -> "BreakerMetrics":
        return self._scope.breaker_metrics(self._known(name))

    def reset_tool_circuit_breaker(self, name: str | Tool) -> None:
        """Close a breaker. Breakers are shared by name, so this holds for everyone, and is audited."""
        self._scope.reset_breaker(self._known(name))

    def set_circuit_breaker_config(self, name: str | Tool, config: BreakerConfig) -> None:
        self._scope.change(_name(name), {"breaker": config})

    def _names(self, wanted: Callable[[Governed], bool]) -> Names:
        return [tool.name for tool in self._scope.listed(self._database.refresh()) if wanted(tool)]

    def _known(self, name: str | Tool) -> Governed:
        name = _name(name)
        found = self._scope.find(name, self._database.refresh())
        if found is None:
            raise unknown_tool(name, self.list())
        return found

    def _context(self, given: SelectionContext | None) -> SelectionContext | None:
        return checked_context(given) or self._default_context

    def _described(self, governed: Governed) -> Tool:
        tool = governed.effective_tool if governed.tool else self._stand_in(governed)
        enabled = not governed.off(timezone.now())
        return tool if tool.enabled == enabled else tool.with_options(enabled=enabled)

    def _stand_in(self, governed: Governed) -> Tool:
        def elsewhere(arguments: dict[str, Any]) -> None:
            raise UnknownToolError(f"Tool {governed.name!r} is loaded in another process, not in this one.")

        declared = self._database.catalog.tools[governed.name].declaration or {}
        tool = Tool(governed.name, declared["description"], declared["parameters"], elsewhere)
        return tool.with_options(**dict(governed.settings))


def _name(tool: str | Tool) -> str:
    if not isinstance(tool, str | Tool):
        raise InvalidInputError(f"Give a tool's name or a Tool, not a {type(tool).__name__}.")
    return tool if isinstance(tool, str) else tool.name


def _several(tools: Any) -> Iterable[Any]:
    """Anything that is not a collection stands for itself. A Tool iterates, over its fields."""
    if isinstance(tools, Mapping):
        return tools.values()
    return tools if isinstance(tools, Iterable) and not isinstance(tools, str | Tool) else [tools]


def checked_context(context: SelectionContext | None) -> SelectionContext | None:
    if context is None or isinstance(context, SelectionContext):
        return context
    raise InvalidInputError(f"A context is a SelectionContext, not a {type(context).__name__}.")
