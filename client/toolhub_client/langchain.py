"""Governs the tools of a LangChain agent, or of a LangGraph `ToolNode`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from toolhub_client import outcomes
from toolhub_client.agent_tools import (
    AgentTools,
    as_edited,
    as_text,
    as_the_tool_reads,
    declaration,
    with_note,
)
from toolhub_client.api import Json
from toolhub_client.client import BaseClient
from toolhub_client.local_calls import LocalCall
from toolhub_client.steps import Invoke, Steps


def middleware(hub: BaseClient) -> "ToolhubMiddleware":
    """Put it last in `create_agent(middleware=[...])`, so that nothing changes a call after it is judged."""
    return ToolhubMiddleware(hub)


class ToolhubMiddleware(AgentMiddleware[Any, Any, Any]):
    def __init__(self, hub: BaseClient) -> None:
        super().__init__()
        self._tools = AgentTools(hub)

    def offered(self, tools: Sequence[Any]) -> list[Any]:
        """Those that are on now, for a graph that binds tools to its model itself."""
        return self._tools.hub.run(self._offered(tools))

    async def aoffered(self, tools: Sequence[Any]) -> list[Any]:
        return await self._tools.hub.arun(self._offered(tools))

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[Any], Any]) -> Any:
        return handler(request.override(tools=self.offered(request.tools)))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        return await handler(request.override(tools=await self.aoffered(request.tools)))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Any:
        return self._tools.hub.run(self._call(request, handler))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[Any], Awaitable[Any]]
    ) -> Any:
        return await self._tools.hub.arun(self._call(request, handler))

    def _offered(self, tools: Sequence[Any]) -> Steps[list[Any]]:
        # A dict is a tool that the model's provider runs, out of the hub's reach.
        described = {id(tool): _declaration(tool) for tool in tools if not isinstance(tool, dict)}
        names = yield from self._tools.offered(list(described.values()))
        return [tool for tool in tools if isinstance(tool, dict) or described[id(tool)]["name"] in names]

    def _call(self, request: ToolCallRequest, handler: Callable[[Any], Any]) -> Steps[Any]:
        call, name = request.tool_call, request.tool_call["name"]
        if request.tool is None and not self._tools.knows(name):
            # The model made the name up. LangGraph tells it so, and the hub gains no tool.
            return (yield Invoke(lambda: handler(request)))
        described: Json = _declaration(request.tool) if request.tool else {"name": name}
        schema = described.get("parameters", {})
        shown = as_the_tool_reads(call["args"], schema)

        def invoke(edit: Json | None) -> Any:
            arguments = call["args"] if edit is None else as_edited(call["args"], shown, edit, schema)
            return handler(request.override(tool_call={**call, "args": arguments}))

        def outcome_of(output: Any) -> Json:
            message = _message_in(output, call["id"])
            if message is None:
                return outcomes.returned("The tool gave its graph a command.")
            is_error = message.status == "error"
            return (outcomes.answered_with_error if is_error else outcomes.returned)(message.content)

        local = LocalCall(name, shown, invoke, outcome_of, _outcome_of_error, _replay_id(request))
        config = getattr(request.runtime, "config", {})
        ending = yield from self._tools.call(
            local, described, config.get("configurable", {}).get("thread_id")
        )

        output = ending.own
        if output is None:
            status = "error" if ending.failed else "success"
            output = ToolMessage("", tool_call_id=call["id"], name=name, status=status)
        if message := _message_in(output, call["id"]):
            content = ending.replacement if ending.is_replaced else message.content
            message.content = with_note(
                content if isinstance(content, list) else as_text(content), ending.note
            )
        return output


def _declaration(tool: Any) -> Json:
    function = convert_to_openai_function(tool)
    # A tool from langchain-mcp-adapters has its annotations among its metadata.
    hints = tool.metadata if isinstance(tool, BaseTool) else None
    return declaration(function["name"], function.get("description"), function.get("parameters", {}), hints)


def _outcome_of_error(error: BaseException) -> Json:
    return outcomes.PAUSED if isinstance(error, GraphBubbleUp) else outcomes.raised(error)


def _message_in(output: Any, call_id: str | None) -> ToolMessage | None:
    """The answer to the model, which a `Command` carries in its update."""

    def messages(value: Any) -> Iterator[ToolMessage]:
        if isinstance(value, ToolMessage):
            yield value
        elif isinstance(value, Command):
            yield from messages(
                list(value.update.values()) if isinstance(value.update, dict) else value.update
            )
        elif isinstance(value, list):
            for item in value:
                yield from messages(item)

    # An update may hold the whole history, in which older calls can have this id too.
    return next((each for each in reversed(list(messages(output))) if each.tool_call_id == call_id), None)


def _replay_id(request: ToolCallRequest) -> str | None:
    """A task keeps its id when its graph resumes from a checkpoint. A model's own ids recur."""
    task, state = getattr(request.runtime, "execution_info", None), request.state
    history = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    if task is None or not isinstance(history, list):
        return None
    message = next((each for each in reversed(history) if isinstance(each, AIMessage)), None)
    call_id = request.tool_call["id"]
    if not (message and message.id) or [each["id"] for each in message.tool_calls].count(call_id) != 1:
        return None
    return f"{task.thread_id} {task.checkpoint_id} {task.task_id} {len(history)} {message.id} {call_id}"
