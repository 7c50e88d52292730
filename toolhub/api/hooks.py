"""Coding agents' hooks. Each use of a tool is an app's call, answered in the agent's own format."""

from contextlib import suppress
from typing import Annotated, Any
from uuid import uuid4

from django.http import HttpResponse
from ninja import Body, Query, Router

from toolhub.api.doors import Request, app_key
from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, ForbiddenError, InUseError, TooLargeError
from toolhub.core.history.status import WAITING, Status
from toolhub.core.hooks.agents import read_event
from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import Go, HookFormat, Json
from toolhub.core.hooks.own_tools import is_hubs_own
from toolhub.core.hooks.settings import MEDIA_TYPE
from toolhub.core.policy.apps import app_tool_name
from toolhub.core.policy.users import user_for
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.text.headers import header_text
from toolhub.core.tools.results import as_text, edit_as_text, reason_as_text
from toolhub.core.values.jsonvalues import compact, shorten
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.calls.signing import approvals_so_far
from toolhub.store.models import Call
from toolhub.store.queries.hooks import running_with_arguments, running_with_key

router = Router(tags=["apps"], auth=app_key)

_NO_OPINION = Go(is_approved=False, edit=None, note="")
_NOTE_LENGTH = 4000


@router.post("/hooks/{agent}", response=dict[str, Any])
async def hook(
    request: Request,
    agent: str,
    body: Body[dict[str, Any]],
    wait: Annotated[float | None, Query(ge=0, le=limits.LONGEST_WAIT_SECONDS)] = None,
) -> HttpResponse:
    """`claude-code`, `codex`, `cursor` or `gemini`: that agent's own JSON. A denial is a 200 too."""
    speaker, event = read_event(agent, body)
    if event.hook_event_name != speaker.before:
        answer = await _after(request, speaker, event)
    elif is_hubs_own(speaker, event, request.META.get("HTTP_HOST", ""), request.hub.registry.loaded):
        # Its MCP call will not name the session, so only the hook can hold it to a stop.
        stop = request.hub.catalog.stopped_runs.get((request.actor.id, event.session_id))
        why_not = request.actor.switched_off or (stop and stop.told)
        answer = speaker.deny(why_not) if why_not else speaker.allow(_NO_OPINION)
    else:
        answer = await _before(request, speaker, event, request.actor.hold_seconds if wait is None else wait)
    return HttpResponse(compact(answer), MEDIA_TYPE)


async def _before(request: Request, agent: HookFormat, event: ToolEvent, seconds: float) -> Json:
    hub, actor, key = request.hub, request.actor, event.key or uuid4().hex
    asked = CallRequest(
        event.tool_name,
        event.tool_input,
        actor,
        door=agent.name,
        idempotency_key=key,
        run_id=event.session_id,
        user=_stated_user(request),
        trace_contexts=request.trace_contexts,
        joins_waiting=True,
        remarks=event.remarks,
    )
    try:
        ticket = await hub.apps.ask(asked, seconds)
    except (ForbiddenError, InUseError, TooLargeError) as error:  # the tool could not be added
        return agent.deny(error.for_a_model)
    call, arguments = ticket.call, ticket.go
    is_edited = call.original_arguments is not None
    # Two hooks may fire for one use of a tool, which runs once, and only if both let it.
    is_twin = call.status == Status.RUNNING and call.key_hash == hub.database.vault.key_hash(actor.id, key)
    if arguments is None and is_twin and not (is_edited and holds_mask(call.arguments)):
        if ticket.refusal:  # a stop has come between the two
            return agent.deny(ticket.refusal.for_a_model)
        arguments = call.arguments
    if arguments is None:
        return agent.deny(_why_not(call))
    if is_edited and not agent.can_run(event, arguments):
        reason = (
            f"This did not run: an approver changed the arguments in a way that {agent.title} cannot apply. "
            f"Make a new call with {shorten(as_text(call.arguments), _NOTE_LENGTH)}. {_reason(call)}"
        ).strip()
        with suppress(AlreadyDecidedError):
            await hub.apps.report(actor, call.id, result={"error": reason})
        return agent.deny(reason)
    return agent.allow(Go(call.held_by is not None, arguments if is_edited else None, _note(call)))


async def _after(request: Request, agent: HookFormat, event: ToolEvent) -> Json:
    hub, actor = request.hub, request.actor
    if event.key:
        key_hash = hub.database.vault.key_hash(actor.id, event.key)
        running = await hub.aread(lambda: running_with_key(key_hash))
    else:
        tool = app_tool_name(await hub.apps.app_of(actor), event.tool_name)
        user = user_for(actor, _stated_user(request))
        running = await hub.aread(lambda: running_with_arguments(actor.id, user, tool, event))
    result = agent.result(event)
    if running:
        with suppress(AlreadyDecidedError):  # by a second hook for the same use
            call = await hub.apps.report(actor, running.id, result=result)
            return agent.conclude(event, None if call.result == result else call.result, _note(call))
    replacement = await hub.apps.unrecorded(actor, event.tool_name, event.session_id, result)
    return {} if replacement is None else agent.conclude(event, replacement, "")


def _stated_user(request: Request) -> str:
    return header_text("Toolhub-User", request.headers.get("Toolhub-User", "").encode("latin-1"))


def _why_not(call: Call) -> str:
    if call.status in WAITING:
        waits = "This call has not run: it is waiting for approval; try the same call again."
        return f"{waits}{approvals_so_far(call)} (Call {call.id})"
    if call.error and not call.started_at:
        return call.error.for_a_model
    return f"The same call has started already, as call {call.id}, so it does not run again."


def _note(call: Call) -> str:
    """What the model should hear of an approval."""
    edit = "" if call.original_arguments is None else edit_as_text(call.original_arguments, call.arguments)
    return f"{shorten(edit, _NOTE_LENGTH)} {_reason(call)}".strip()


def _reason(call: Call) -> str:
    return reason_as_text(call.approval_reason) if call.approval_reason else ""
