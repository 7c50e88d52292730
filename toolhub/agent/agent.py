"""An agent: a model, its tools, and the loop between them."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack
from uuid import uuid4

from pydantic import BaseModel, Field

from toolhub.agent.connectors import connector_named
from toolhub.agent.connectors.base import Model
from toolhub.agent.connectors.openai import NeedsResponsesApiError
from toolhub.agent.context import AgentContext
from toolhub.agent.run import Run
from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.formats import Format
from toolhub.core.tools.options import Options
from toolhub.core.tools.tool import Function, Tool
from toolhub.core.values.fields import Count, Label, checking
from toolhub.runtime import opening
from toolhub.runtime.manager import ToolManager
from toolhub.runtime.plugins.public import load_default_plugins

MAX_STEPS = 20


class _RunOptions(BaseModel):
    max_steps: Count
    run_id: Label | None = None
    user: str | None = Field(default=None, max_length=limits.ID_LENGTH)


class Agent:
    """Make one with `Agent.create`. Runs share its tools and nothing else, so they may overlap."""

    def __init__(self, connector: Format, model: Model, context: AgentContext, max_steps: int) -> None:
        self.connector = connector
        self.context = context
        self.max_steps = max_steps
        self._model = model

    @classmethod
    def create(
        cls,
        connector: Format,
        model: str,
        tools: Iterable[Tool | Function] | Function | None = (),
        *,
        name: str | None = None,
        instructions: str | None = None,
        context: SelectionContext | None = None,
        plugins: bool = False,
        max_steps: int = MAX_STEPS,
        base_url: str | None = None,
        api_key: str | None = None,
        model_options: Mapping[str, Any] | None = None,
    ) -> "Agent":
        """This needs neither the provider's SDK nor its key: `run` does."""
        connector_named(connector)
        with checking("The agent"):
            _RunOptions(max_steps=max_steps)
            settings = Model(
                model=model,
                instructions=instructions,
                base_url=base_url,
                api_key=api_key,
                options=dict(model_options or {}),
            )
        agent = cls(connector, settings, AgentContext(name, context), max_steps)
        agent.tools.register_all(() if tools is None else tools)
        if plugins:
            loaded = _hub_tools()
            agent.tools.register_all(loaded[name] for name in loaded if not agent.tools.has(name))
        return agent

    @property
    def name(self) -> str:
        """The caller of this agent's calls, as pages show it and as rules and conditions match it."""
        return self.context.name

    @property
    def model(self) -> str:
        return self._model.model

    @property
    def tools(self) -> ToolManager:
        return self.context.tools

    def add_tool(self, tool: Tool | Function, **options: Unpack[Options]) -> Tool:
        return self.tools.register(tool, **options)

    def remove_tool(self, name: str) -> bool:
        return self.tools.unregister(name)

    def set_tools(self, tools: Iterable[Tool | Function]) -> None:
        """Have just these tools, in this order. One that the agent has already keeps its settings."""
        self.context.keep_only(self.tools.register_all(tools))

    def list_tools(self) -> list[str]:
        return self.tools.list()

    async def run(
        self,
        prompt: str,
        context: SelectionContext | None = None,
        *,
        run_id: str | None = None,
        budget_id: str | None = None,
        max_steps: int | None = None,
        user: str | None = None,
    ) -> str:
        """Let the model call tools until it answers, and give that answer."""
        if not isinstance(prompt, str) or not prompt.strip():
            raise InvalidInputError("The prompt must be text, and not empty.")
        with checking("The run"):
            steps = self.max_steps if max_steps is None else max_steps
            options = _RunOptions(max_steps=steps, run_id=run_id, user=user)
        selection = self.context.for_prompt(prompt, context)
        run_id = options.run_id or f"run-{uuid4().hex[:16]}"

        async def converse() -> str:
            run = Run(self.tools, self.connector, selection, run_id, budget_id, (user or "").strip())
            async with connector_named(self.connector)(self._model, prompt) as conversation:
                return await run.converse(conversation, options.max_steps)

        try:
            return await converse()
        except NeedsResponsesApiError:
            self.connector = "openai-responses"
        return await converse()


def _hub_tools() -> dict[str, Tool]:
    """What a server would offer: the built-ins, and the tools of plugins and upstreams."""
    hub = opening.open()
    from toolhub.runtime.upstreams.service import load_upstreams  # it imports models

    return load_default_plugins(hub) | load_upstreams(hub)
