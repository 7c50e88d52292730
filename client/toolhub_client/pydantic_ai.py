"""Governs the tools of a pydantic-ai agent."""

import inspect
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ModelRetry, ToolFailed
from pydantic_ai.messages import ModelResponse, ToolReturn
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from toolhub_client import outcomes
from toolhub_client.agent_tools import AgentTools, as_text, as_the_tool_reads, declaration, with_note
from toolhub_client.api import Json
from toolhub_client.client import BaseClient
from toolhub_client.edits import edited_names, overlay, unfit_edit
from toolhub_client.local_calls import Ending, LocalCall
from toolhub_client.values import to_json


def capability(hub: BaseClient) -> "Toolhub":
    """For `Agent(capabilities=[...])`."""
    return Toolhub(AgentTools(hub))


@dataclass
class Toolhub(AbstractCapability[Any]):
    """It wraps the toolset, inside every hook, so that nothing changes a call after it is judged."""

    agent_tools: AgentTools

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GovernedToolset(toolset, self.agent_tools)


@dataclass
class _GovernedToolset(WrapperToolset[Any]):
    agent_tools: AgentTools

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        described = [_declaration(name, tool.tool_def) for name, tool in tools.items()]
        names = await self.agent_tools.hub.arun(self.agent_tools.offered(described))
        return {name: tool for name, tool in tools.items() if name in names}

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        whole = _whole_argument(tool_args, tool.tool_def)
        shown = to_json(tool_args if whole is None else whole)
        if _is_json(tool_args):  # as an MCP server's are, which it has yet to convert and complete
            shown = as_the_tool_reads(shown, tool.tool_def.parameters_json_schema)

        async def invoke(edit: Json | None) -> Any:
            try:
                arguments = tool_args if edit is None else await _edited(tool_args, shown, edit, ctx, tool)
                return await self.wrapped.call_tool(name, arguments, ctx, tool)
            except (ModelRetry, ToolFailed) as answer:
                return answer  # the model reads it, so it passes the hub as a result does

        local = LocalCall(name, shown, invoke, _outcome_of, _outcome_of_error, _replay_id(ctx))
        user = getattr(ctx, "user_id", None)
        steps = self.agent_tools.call(local, _declaration(name, tool.tool_def), ctx.conversation_id, user)
        return _delivered(await self.agent_tools.hub.arun(steps))


def _declaration(name: str, tool: ToolDefinition) -> Json:
    said = getattr(tool, "annotations", None)
    hints = {"readOnlyHint": said.read_only, "destructiveHint": said.destructive} if said else None
    return declaration(name, tool.description, tool.parameters_json_schema, hints)


def _is_json(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_json, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _whole_argument(arguments: dict[str, Any], tool: ToolDefinition) -> Any:
    """A tool whose one parameter is a model takes that model's fields as its arguments."""
    if len(arguments) != 1:
        return None
    ((name, value),) = arguments.items()
    is_listed = name in tool.parameters_json_schema.get("properties", {name})
    return value if not is_listed and isinstance(to_json(value), dict) else None


async def _edited(
    arguments: dict[str, Any], shown: Json, edit: Json, ctx: RunContext[Any], tool: ToolsetTool[Any]
) -> dict[str, Any]:
    whole = _whole_argument(arguments, tool.tool_def)
    try:
        merged = overlay(arguments if whole is None else whole, shown, edit)
        # A model's fields are shown by name, and not by alias.
        valid: Json = tool.args_validator.validate_python(
            merged, context=ctx.validation_context, by_name=True
        )
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors())
        raise unfit_edit(" ".join(faults)) from error
    except ValueError as error:
        raise unfit_edit(f"{error}.") from error
    if whole is None:
        # A validator that changes its value must not do so twice.
        changed = edited_names(shown, edit)
        valid |= {name: value for name, value in arguments.items() if name in edit and name not in changed}
    if tool.args_validator_func and inspect.isawaitable(check := tool.args_validator_func(ctx, **valid)):
        await check
    return valid


def _outcome_of(output: Any) -> Json:
    if isinstance(output, ModelRetry | ToolFailed):
        return outcomes.answered_with_error(output.message)
    return outcomes.returned(output.return_value if isinstance(output, ToolReturn) else output)


def _outcome_of_error(error: BaseException) -> Json:
    return outcomes.PAUSED if isinstance(error, ApprovalRequired | CallDeferred) else outcomes.raised(error)


def _delivered(ending: Ending) -> Any:
    own = ending.own
    if isinstance(own, ModelRetry | ToolFailed) or (own is None and ending.failed):
        error = own or ToolFailed("")
        text = as_text(ending.replacement) if ending.is_replaced else error.message
        error.message = str(with_note(text, ending.note))
        raise error
    value = own.return_value if isinstance(own, ToolReturn) else own
    if ending.is_replaced:
        value = ending.replacement
    if ending.note:
        value = with_note(value, ending.note) if isinstance(value, str) else [value, ending.note]
    return replace(own, return_value=value) if isinstance(own, ToolReturn) else value


def _replay_id(ctx: RunContext[Any]) -> str | None:
    """A run that resumes from stored messages repeats their times. A model's own ids recur."""
    places = [place for place, each in enumerate(ctx.messages) if isinstance(each, ModelResponse)]
    if not places or places[-1] == 0:
        return None
    request, response = ctx.messages[places[-1] - 1 : places[-1] + 1]
    ids = [getattr(part, "tool_call_id", None) for part in response.parts]
    if not (request.timestamp and response.timestamp) or ids.count(ctx.tool_call_id) != 1:
        return None
    times = f"{request.timestamp.timestamp()} {response.timestamp.timestamp()}"
    return f"{ctx.conversation_id} {response.run_id} {times} {ctx.tool_call_id}"
