"""A call, ended or not, as the result that a model reads."""

import math

from mcp.types import CallToolResult
from pydantic import ValidationError

from toolhub.core.errors import ToolhubError
from toolhub.core.history.status import Status
from toolhub.core.secrets.masking import MASK
from toolhub.core.tools.results import as_text, edit_as_text, reason_as_text
from toolhub.mcp.own_tools import WAIT_TOOL
from toolhub.mcp.wire import PREFIX, Json, failure, text_block
from toolhub.runtime.calls.signing import approvals_so_far, has_approved_edit
from toolhub.store.models import Call

# An upstream's result must not speak for the hub.
_RESERVED_META = (PREFIX, "io.modelcontextprotocol/serverInfo")


def answer(call: Call, *, replayed: bool, has_output_schema: bool) -> Json:
    if not call.has_ended:
        result = _unfinished(call)
    elif (error := call.error) and not call.answered_with_error:
        result = refusal(error)
    else:
        result = _returned(call, has_output_schema)
    meta = result["_meta"]
    meta[PREFIX + "call-id"] = call.id
    meta[PREFIX + "status"] = str(call.status)
    if replayed:
        meta[PREFIX + "replayed"] = True
    if call.redactions:
        meta[PREFIX + "hidden"] = sum(each["count"] for each in call.redactions)
    if has_approved_edit(call):
        meta[PREFIX + "arguments"] = call.arguments
        meta[PREFIX + "original-arguments"] = call.original_arguments
        edit = edit_as_text(call.original_arguments, call.arguments)
        result["content"] = [*result["content"], text_block(edit)]
    if call.approval_reason:
        meta[PREFIX + "approval-reason"] = call.approval_reason
        result["content"] = [*result["content"], text_block(reason_as_text(call.approval_reason))]
    return result


def refusal(error: ToolhubError) -> Json:
    if error.retry_after is None:
        return failure(error.for_a_model, error.code)
    seconds = max(math.ceil(error.retry_after), 1)
    advice = "" if "Try again" in error.message else f" Try again in {seconds} s."
    result = failure(error.message + advice, error.code)
    result["_meta"][PREFIX + "retry-after"] = seconds
    return result


def _unfinished(call: Call) -> Json:
    if call.status == Status.PENDING:
        until = f" until {call.expires_at:%Y-%m-%d %H:%M:%S} UTC" if call.expires_at else ""
        state = f"is pending: it has not run yet, and waits for a person's approval{until}."
        state += approvals_so_far(call)
    else:
        state = "is still running, so its result is pending."
    next_step = f'To get the result, call {WAIT_TOOL.name} with {{"call_id": "{call.id}"}}.'
    return failure(f"This call to {call.tool} {state} It has not failed. {next_step}", "pending")


def _returned(call: Call, has_output_schema: bool) -> Json:
    result: Json = {"isError": call.status != Status.SUCCEEDED, "_meta": {}}
    if call.truncated:
        cut = f"The call {call.status}, but its result was cut, and this is only the start."
        result["content"] = [text_block(call.result), text_block(cut)]
        result["_meta"][PREFIX + "truncated"] = True
        result["isError"] |= has_output_schema
    elif call.misfit:  # a client would reject it, unless it is an error
        result = _without_structure(call)
    elif call.rich and _is_well_formed(call.result):
        own = call.result.get("_meta", {})
        meta = {name: value for name, value in own.items() if not name.startswith(_RESERVED_META)}
        result = call.result | result | {"_meta": meta}
    else:
        result["content"] = [text_block(as_text(call.result))]
        if (has_output_schema or isinstance(call.result, dict)) and not result["isError"]:
            result["structuredContent"] = call.result
    if call.error_code:
        result["_meta"][PREFIX + "code"] = call.error_code
    return result


def _without_structure(call: Call) -> Json:
    blocks = call.result["content"] if call.rich and _is_well_formed(call.result) else []
    # A text in which nothing was hidden is only a summary, and no copy of the structured content.
    if not any(block["type"] == "text" and MASK in block["text"] for block in blocks):
        blocks = [
            *blocks,
            text_block(as_text(call.result["structuredContent"] if call.rich else call.result)),
        ]
    return {"content": [*blocks, text_block(str(call.misfit))], "isError": True, "_meta": {}}


def _is_well_formed(result: Json) -> bool:
    """The work is done by now, so malformed blocks are passed on as text rather than lost."""
    try:
        CallToolResult.model_validate(result, by_name=False)
    except ValidationError:
        return False
    return all("type" in block for block in result["content"])
