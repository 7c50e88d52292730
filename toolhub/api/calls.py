"""Making calls, following them, and deciding on them."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Body, Query, Router
from pydantic import AfterValidator, BaseModel, Field

from toolhub.api import shapes
from toolhub.api.doors import Input, Page, Request, any_key, needs
from toolhub.core import limits
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Permission
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.values.jsonvalues import checked_copy
from toolhub.runtime.calls.request import CallRequest, Ticket
from toolhub.store.models.calls import moment_of
from toolhub.store.queries.calls import CallFilter, find_calls

router = Router(tags=["calls"])

_ENDED_OR_NOT = {200: shapes.Call, 202: shapes.Call}
KEY_HEADER = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat with the same key shares the first call's outcome, for 24 hours",
    "schema": {"type": "string", "maxLength": limits.ID_LENGTH},
}


class Context(Input):
    """The caller's word on what it is doing. `custom` counts only from a trusted key."""

    input: str | None = None
    mode: str | None = None
    current_task: str | None = None
    recent_tools: list[str] = Field(default=[], fail_fast=True)
    token_budget: int | None = Field(default=None, ge=0)
    custom: Annotated[dict[str, Any], AfterValidator(lambda value: checked_copy(value))] = {}

    def claimed(self) -> SelectionContext:
        return SelectionContext(**vars(self))


class NewCall(Input):
    tool: str
    arguments: Any = Field(default_factory=dict, json_schema_extra={"type": "object"})
    user: str | None = None
    run_id: str | None = None
    budget_id: str | None = None
    context: Context | None = None
    wait: float | None = Field(
        None, ge=0, le=limits.LONGEST_WAIT_SECONDS, description="Seconds; by default the key's hold time"
    )

    def call_request(self, request: Request, door: str) -> CallRequest:
        return CallRequest(
            self.tool,
            self.arguments,
            request.actor,
            door,
            context=self.context.claimed() if self.context else None,
            idempotency_key=request.META.get("HTTP_IDEMPOTENCY_KEY"),
            run_id=self.run_id,
            budget_id=self.budget_id,
            user=self.user,
            trace_contexts=request.trace_contexts,
        )

    def seconds(self, request: Request) -> float:
        return request.actor.hold_seconds if self.wait is None else self.wait


class Decision(Input):
    reason: str | None = None
    arguments: Any = Field(default=None, description="With an approval: run these in place of the caller's")
    edits: int | None = Field(
        default=None, description="With an approval: the call's `edits` when you read it"
    )


_NOTHING_MORE = Decision()


class FoundCalls(Page[shapes.Call]):
    searched_back_to: datetime | None = Field(description="null when no earlier call is left to look at")


class Revealed(BaseModel):
    arguments: Any


async def _wait(request: Request, ticket: Ticket, seconds: float) -> None:
    async with request.hub.authenticator.while_valid(request.actor, ticket.call.id):
        await request.hub.calls.wait(ticket, seconds)


def _answer(ticket: Ticket) -> HttpResponse:
    body = shapes.Call.of(ticket.call, ticket.replayed).model_dump_json()
    return HttpResponse(body, "application/json", 200 if ticket.call.has_ended else 202)


@router.post("/calls", auth=any_key, response=_ENDED_OR_NOT, openapi_extra={"parameters": [KEY_HEADER]})
async def call_tool(request: Request, body: NewCall) -> HttpResponse:
    """200 once the call has ended, however it ended; 202 while it is pending or running."""
    calls = request.hub.calls
    ticket = await calls.submit(body.call_request(request, "rest"))
    if ticket.call.status == Status.REFUSED and ticket.call.error:
        await calls.wait(ticket, 0)  # it may be an earlier call's refusal, which is now collected
        raise ticket.call.error  # under a name it would form a cycle, and keep the arguments
    await _wait(request, ticket, body.seconds(request))
    return _answer(ticket)


@router.get("/calls", auth=any_key, response=FoundCalls)
async def list_calls(
    request: Request,
    wanted: Query[CallFilter],
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> FoundCalls:
    """Newest first. An agent's key sees its own calls. A search may give a short page, and a `next`."""
    rows, following = await request.hub.on_thread(lambda: find_calls(request.actor, wanted, cursor, limit))
    reached = moment_of(following) if following else None
    return FoundCalls(items=[shapes.Call.of(row) for row in rows], next=following, searched_back_to=reached)


@router.get("/calls/{id}", auth=any_key, response=_ENDED_OR_NOT)
async def get_call(
    request: Request, id: str, wait: Annotated[float, Query(ge=0, le=limits.LONGEST_WAIT_SECONDS)] = 0
) -> HttpResponse:
    ticket = await request.hub.calls.attach(request.actor, id)
    await _wait(request, ticket, wait)
    return _answer(ticket)


@router.post("/calls/{id}/approve", auth=needs(Permission.DECIDE), response=shapes.Call)
def approve(request: Request, id: str, body: Body[Decision] = _NOTHING_MORE) -> shapes.Call:
    """The reason reaches the caller, as `approval_reason`. A sign-off may leave the call pending.

    403 for someone who does not count. 409 if it is decided, approved by this person, or edited since.
    """
    call = request.hub.approvals.approve(
        request.actor, id, reason=body.reason or "", arguments=body.arguments, edits=body.edits
    )
    return shapes.Call.of(call)


@router.post("/calls/{id}/deny", auth=needs(Permission.DECIDE), response=shapes.Call)
def deny(request: Request, id: str, body: Body[Decision] = _NOTHING_MORE) -> shapes.Call:
    """The reason reaches the model."""
    return shapes.Call.of(request.hub.approvals.deny(request.actor, id, reason=body.reason or ""))


@router.post("/calls/{id}/cancel", auth=any_key, response=shapes.Call)
def cancel(request: Request, id: str, body: Body[Decision] = _NOTHING_MORE) -> shapes.Call:
    """Withdraw a call that has not started: one's own or, for an approver, anyone's."""
    return shapes.Call.of(request.hub.approvals.cancel(request.actor, id, reason=body.reason or ""))


@router.post("/calls/{id}/reveal", auth=needs(Permission.DECIDE), response=Revealed)
def reveal(request: Request, id: str) -> Revealed:
    """A pending call's arguments with their secrets. The audit trail records who looked."""
    return Revealed(arguments=request.hub.approvals.reveal(request.actor, id))
