"""What belongs to one agent: its tools, and the context that it selects and calls them in."""

from dataclasses import replace

from pydantic import TypeAdapter

from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.fields import Label, checking
from toolhub.runtime import opening
from toolhub.runtime.manager import ToolManager, Tools, checked_context

_NAME: TypeAdapter[str | None] = TypeAdapter(Label | None)


class AgentContext:
    def __init__(self, name: str | None, default: SelectionContext | None) -> None:
        with checking("The agent's name"):
            _NAME.validate_python(name)
        hub = opening.open()
        from toolhub.runtime.scopes.agent import AgentScope  # it imports models, so Django comes first

        self._scope = AgentScope(hub.scope_parts, name)
        self._default = default
        self.name = self._scope.caller.name
        self.tools = ToolManager(self._scope, default)

    def keep_only(self, tools: Tools) -> None:
        self._scope.keep_only([tool.name for tool in tools])

    def for_prompt(self, prompt: str, given: SelectionContext | None) -> SelectionContext:
        """The context of a run. Its `input` is the prompt, unless it has one."""
        context = checked_context(given) or self._default or SelectionContext()
        return replace(context, input=prompt) if context.input is None else context
