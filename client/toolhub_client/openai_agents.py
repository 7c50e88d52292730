"""Governs the function tools of an openai-agents agent, and of the agents that it leads to."""

import copy
import inspect
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agents import Agent, FunctionTool, Handoff, ModelBehaviorError, RunContextWrapper, get_current_trace
from agents.tool import (
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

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
from toolhub_client.errors import ToolhubError
from toolhub_client.local_calls import Ending, LocalCall

A = TypeVar("A", bound=Agent[Any])

# The SDK's mark on an error's text, which it then does not check against the tool's output schema.
_IS_ERROR_TEXT = "_function_tool_default_failure_handled"


def govern(hub: BaseClient, agent: A) -> A:
    """Changes the agent, and gives it back. Its clones, and tools that it gains later, are governed too."""
    if not isinstance(agent, Agent):
        raise TypeError(f"`govern` takes an agents.Agent, not a {type(agent).__name__}.")
    _govern(AgentTools(hub), agent)
    return agent


def _govern(tools: AgentTools, agent: Any) -> None:
    if earlier := getattr(agent, "toolhub_tools", None):
        if earlier.hub is not tools.hub:
            raise ToolhubError(f"Another client governs the agent {agent.name!r} already.", "setup_failed")
        return
    base = type(agent)

    async def get_all_tools(self: Any, run_context: RunContextWrapper[Any]) -> list[Any]:
        _govern_those_reached(tools, self)
        found = await base.get_all_tools(self, run_context)
        functions = [tool for tool in found if isinstance(tool, FunctionTool)]
        names = await tools.hub.arun(tools.offered([_declaration(tool) for tool in functions]))
        return [
            _governed(tools, tool) if isinstance(tool, FunctionTool) else tool
            for tool in found
            if not isinstance(tool, FunctionTool) or tool.qualified_name in names
        ]

    # The SDK has no hook around a tool. Only this method sees MCP servers' tools too, and only a class
    # is kept by `clone`.
    agent.__class__ = type(base.__name__, (base,), {"get_all_tools": get_all_tools, "toolhub_tools": tools})
    if others := [tool.name for tool in agent.tools if not isinstance(tool, FunctionTool)]:
        outcomes.logger.warning(
            "Toolhub governs only function tools, so not these of %r: %s.", agent.name, ", ".join(others)
        )
    _govern_those_reached(tools, agent)


def _govern_those_reached(tools: AgentTools, agent: Any) -> None:
    """Ahead of any handoff where the SDK tells its target, since a saved run resumes with that agent."""
    reached = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
    for each in agent.handoffs:
        if not isinstance(each, Handoff):
            reached.append(each)
        elif target := getattr(each, "_agent_ref", None):
            reached.append(target())
        elif not isinstance(each.on_invoke_handoff, _GovernedHandoff):
            each.on_invoke_handoff = _GovernedHandoff(tools, each.on_invoke_handoff)
    for other in filter(None, reached):
        _govern(tools, other)


class _GovernedHandoff:
    def __init__(self, tools: AgentTools, hand_off: Callable[..., Awaitable[Any]]) -> None:
        self._tools = tools
        self._hand_off = hand_off

    async def __call__(self, context: RunContextWrapper[Any], arguments: str) -> Any:
        target = await self._hand_off(context, arguments)
        _govern(self._tools, target)
        return target


def _declaration(tool: FunctionTool) -> Json:
    said = getattr(tool, "mcp_annotations", None)
    hints = said and said.model_dump(by_alias=True)
    return declaration(tool.qualified_name, tool.description, tool.params_json_schema, hints)


def _governed(tools: AgentTools, tool: FunctionTool) -> FunctionTool:
    async def on_invoke_tool(context: ToolContext[Any], text: str) -> Any:
        # The SDK asks `is_enabled` again just before a call, but not of a copy.
        is_enabled: Any = tool.is_enabled
        if callable(is_enabled) and not await _value(is_enabled(context, context.agent)):
            raise ModelBehaviorError(f"The tool {tool.name} is no longer enabled.")
        output = await _call(tools, tool, context, text)
        if tool.output_json_schema is not None and isinstance(output, str) and not output.startswith("{"):
            setattr(context, _IS_ERROR_TEXT, True)
        return output

    async def needs_approval(context: RunContextWrapper[Any], arguments: Json, call_id: str) -> bool:
        # The SDK asks a person when validation changes the arguments, but only through its own invoker.
        prepare = getattr(tool.on_invoke_tool, "prepare_arguments", None)
        prepared = prepare and prepare(json.dumps(arguments), tool.name)
        if prepared and not prepared.unchanged:
            return True
        return callable(tool.needs_approval) and await _value(
            tool.needs_approval(context, arguments, call_id)
        )

    governed = copy.copy(tool)
    governed.on_invoke_tool = on_invoke_tool
    governed.timeout_seconds = None  # the wait for an approver does not count: `_call` applies it
    if callable(tool.needs_approval):
        governed.needs_approval = needs_approval
    return governed


async def _value(answer: Any) -> bool:
    return bool(await answer if inspect.isawaitable(answer) else answer)


async def _call(tools: AgentTools, tool: FunctionTool, context: ToolContext[Any], text: str) -> Any:
    try:
        arguments = json.loads(text or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        return f"The arguments of {tool.name} must be a JSON object."
    shown = as_the_tool_reads(arguments, tool.params_json_schema)
    failures: list[Exception] = []

    async def note_failure(context: RunContextWrapper[Any], error: Exception) -> Any:
        """The SDK turns a tool's exception into text, and the breaker must still hear of it."""
        failures.append(error)
        if isinstance(error, ToolhubError):
            return error.message
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=tool, context=context, error=error
        )

    async def invoke(edit: Json | None) -> Any:
        approved = text
        if edit is not None:
            edited = as_edited(arguments, shown, edit, tool.params_json_schema)
            approved = context.tool_arguments = json.dumps(edited)
        watched = set_function_tool_failure_error_function(copy.copy(tool), note_failure)
        if tool.timeout_seconds is None:
            return await watched.on_invoke_tool(context, approved)
        return await invoke_function_tool(function_tool=watched, context=context, arguments=approved)

    def outcome_of(output: Any) -> Json:
        return _outcome_of_error(failures[0]) if failures else outcomes.returned(output)

    local = LocalCall(tool.qualified_name, shown, invoke, outcome_of, _outcome_of_error)
    group = getattr(context.run_config, "group_id", None) or getattr(get_current_trace(), "group_id", None)
    return _delivered(await tools.hub.arun(tools.call(local, _declaration(tool), group)), tool)


def _outcome_of_error(error: BaseException) -> Json:
    if isinstance(error, ModelBehaviorError):  # the arguments did not fit
        return outcomes.answered_with_error(error.message)
    return outcomes.raised(error)


def _delivered(ending: Ending, tool: FunctionTool) -> Any:
    output = ending.replacement if ending.is_replaced else ending.own
    blocks = output if isinstance(output, list) else [output]
    if blocks and all(map(_is_block, blocks)):
        return with_note(blocks, ending.note) if ending.note else output
    if ending.is_replaced:
        output = as_text(output)
    # An output with a schema has no room for a note.
    return with_note(str(output), ending.note) if ending.note and tool.output_json_schema is None else output


def _is_block(value: Any) -> bool:
    if isinstance(value, dict):
        return value.get("type") in ("text", "image", "file")
    return isinstance(value, ToolOutputText | ToolOutputImage | ToolOutputFileContent)
