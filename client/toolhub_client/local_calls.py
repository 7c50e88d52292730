"""A call to a tool of this program: ask, wait for "go", run it, and report the outcome."""

import hashlib
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from toolhub_client import outcomes
from toolhub_client.api import Json, Request, encode, send
from toolhub_client.connection import Connection
from toolhub_client.errors import ToolhubError
from toolhub_client.runs import current_run
from toolhub_client.steps import CleanUp, Invoke, Steps
from toolhub_client.tracing import under_call
from toolhub_client.values import is_same
from toolhub_client.waiting import POLL_SECONDS, WAITING, call_and_wait, error_of, has_result, new_key

_NOT_RUN = "The hub's go did not reach this program, so the tool did not run."
_WITHHELD = (
    "The tool ran, but its answer is withheld: the hub must hide values in it, and could not be sent it."
)
_STARTED_EARLIER = (
    "This call was started earlier and its outcome is not known, so it was not run again. "
    "It may or may not have taken effect."
)


class LocalCall(NamedTuple):
    tool: str
    arguments: Json
    # Runs the tool. It is given the arguments that an approver put in place of these, or None.
    invoke: Callable[[Json | None], Any]
    outcome_of: Callable[[Any], Json] = outcomes.returned
    outcome_of_error: Callable[[BaseException], Json] = outcomes.raised
    # The same whenever this very call is replayed, and never for another call.
    replay_id: str | None = None


class Ending(NamedTuple):
    own: Any = None  # what the tool returned, if it ran just now
    is_replaced: bool = False  # the caller must get `replacement` instead
    replacement: Any = None
    failed: bool = False
    note: str | None = None  # what the approver wrote


def declare(hub: Connection, tools: list[Json], *, retry: bool = True) -> Steps[dict[str, bool]]:
    """Describe tools to the hub. Gives whether each may be offered to a model now."""

    def news_of(tool: Json) -> Json:
        # Two versions of an app would rewrite each other's descriptions at every turn. The annotations
        # always go, so that a tool which the hub has forgotten comes back asking for approval.
        is_known = hub.declared.get(tool["name"]) == tool
        return {"name": tool["name"], "annotations": tool.get("annotations")} if is_known else tool

    request = Request("PUT", "/app/tools", {"tools": [news_of(tool) for tool in tools]})
    answer = yield from send(hub, request, retry=retry)
    hub.declared.update({tool["name"]: tool for tool in tools})
    return {item["name"]: item["offered"] for item in answer["items"]}


def call_local_tool(hub: Connection, local: LocalCall) -> Steps[Ending]:
    call = yield from _ask(hub, local)
    note = call["approval_reason"]
    if not call["go"]:
        if not has_result(call):
            raise error_of(call)
        return Ending(None, True, call["result"], call["status"] == "failed", note)

    edit = None if call["original_arguments"] is None else call["arguments"]
    try:
        with under_call(call.get("trace_context")):
            own = yield Invoke(lambda: local.invoke(edit))
    except Exception as error:
        outcome = local.outcome_of_error(error)
        ended = yield from _report(hub, call["id"], outcome)
        if outcome is not outcomes.PAUSED and _may_hold_hidden_values(call, outcome, ended):
            raise (
                error_of(ended) if ended else ToolhubError(_WITHHELD, "tool_failed", call_id=call["id"])
            ) from None
        raise
    except GeneratorExit:
        raise
    except BaseException as error:
        yield CleanUp(outcomes.report(hub, call["id"], local.outcome_of_error(error), retry=False))
        raise

    outcome = local.outcome_of(own)
    ended = yield from _report(hub, call["id"], outcome)
    is_unseen = call.get("redacts") and isinstance(outcome, outcomes.Unrecorded)
    if ended and has_result(ended) and (is_unseen or not is_same(ended["result"], outcome.get("result"))):
        return Ending(own, True, ended["result"], ended["status"] == "failed", note)
    if call.get("redacts") and not ended:
        return Ending(own, True, {"error": _WITHHELD}, True, note)
    return Ending(own, note=note)


def _may_hold_hidden_values(call: Json, outcome: Json, ended: Json | None) -> bool:
    """Of an exception. A rule may have come since the go, and the hub is sent only a message's start."""
    if not ended:
        return bool(call.get("redacts"))
    is_kept = "error" not in outcome or (ended["error"] or {}).get("message") == outcome["error"]
    return bool(ended.get("redactions") or (call.get("redacts") and not is_kept))


def _report(hub: Connection, call_id: str, outcome: Json) -> Steps[Json | None]:
    try:
        return (yield from outcomes.report(hub, call_id, outcome))
    except GeneratorExit:
        raise
    except BaseException:
        yield CleanUp(outcomes.report(hub, call_id, outcome, retry=False))
        raise


def _ask(hub: Connection, local: LocalCall) -> Steps[Json]:
    """Gives the call once it has its go, or has ended."""
    body = {"tool": local.tool, "arguments": local.arguments, **current_run.get().fields}
    request = Request("POST", "/app/calls", body, new_key())
    has_waited = False

    def until_decided(call: Json) -> Steps[Json]:
        nonlocal has_waited
        while call["status"] in WAITING:
            has_waited = True
            call = yield from send(hub, request, wait=POLL_SECONDS)
        return call

    def report_not_run(call_id: str) -> Steps[object]:
        return outcomes.report(hub, call_id, outcomes.answered_with_error(_NOT_RUN), retry=False)

    if local.replay_id is None:
        call = yield from call_and_wait(hub, request, until_decided, report_not_run)
        if _runs_without_us(call):  # nobody else has this key, so the answer with the go was lost
            yield from report_not_run(call["id"])
            raise ToolhubError(_NOT_RUN, "interrupted", call_id=call["id"])
        return call

    identity = hashlib.sha256(encode({"call": [local.replay_id, local.tool, local.arguments]})).hexdigest()
    for attempt in itertools.count():
        request = request._replace(idempotency_key=f"{identity}-{attempt}")
        call = yield from call_and_wait(hub, request, until_decided)
        if has_waited or not _may_be_tried_again(call):
            break
    if _runs_without_us(call):
        raise ToolhubError(_STARTED_EARLIER, "interrupted", call_id=call["id"])
    return call


def _runs_without_us(call: Json) -> bool:
    return call["status"] == "running" and not call["go"]


def _may_be_tried_again(call: Json) -> bool:
    """A key gets one go. A framework that retries after an exception, or resumes, needs the next key."""
    if has_result(call):
        return bool(call["result"] == outcomes.PAUSED["result"])
    return call["status"] in ("failed", "cancelled", "expired")
