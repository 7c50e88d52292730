"""What an approver can do with one card."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.errors import AlreadyDecidedError, InvalidInputError, ToolhubError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.text.invisible import spelled_out
from toolhub.runtime.controls import allowances
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.calls import readable_call
from toolhub.store.queries.decisions import decided
from toolhub.web.arguments import form
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_call
from toolhub.web.views.approvals import outcomes
from toolhub.web.views.approvals.cards import schema_of, whole_layout
from toolhub.web.views.approvals.outcomes import Choice
from toolhub.web.views.approvals.refusals import refusals, warn_of_refusals
from toolhub.web.warnings import warn_first


@action(Permission.DECIDE, scoped=to_call)
def approve(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    warn_of_refusals(request, hub, actor, [call_id])
    with _unless_late(Choice.APPROVE, call_id):
        hub.approvals.approve(actor, call_id, reason=_reason(request), edits=_edits(request))
    return _approved(request, call_id)


@action(Permission.DECIDE, scoped=to_call)
def deny(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    with _unless_late(Choice.DENY, call_id):
        call = hub.approvals.deny(actor, call_id, reason=_reason(request))
    return done(request, f"Denied {call.tool}.")


@action(Permission.OPERATE, scoped=to_call)
def allow(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    """The rule comes first, so that it holds by the time the caller has its answer and calls again."""
    call, span, added = readable_call(actor, call_id), request.POST.get("span", ""), ""
    if call.status == Status.PENDING and not call.is_overdue(timezone.now()):
        within = "in this run" if span == "run" else "for an hour"
        if span in allowances.spans_for(hub.database, call):
            warnings = [*_allowed(call, span), *refusals(hub, actor, [call_id])]
            warn_first(request, warnings, heading=f"Allow {call.tool} {within}?", verb="Approve and allow")
        rule = allowances.allow_like(hub.database, actor, call_id, span)
        added = f"\nRule {rule.pk} lets {call.caller} use {call.tool} {within}."
    try:
        with _unless_late(Choice.APPROVE, call_id):
            hub.approvals.approve(actor, call_id, reason=_reason(request), edits=_edits(request))
    except ToolhubError as error:
        raise type(error)(error.message + (added or "\nNo rule was added.")) from None
    return _approved(request, call_id, more=added)


@action(Permission.DECIDE, scoped=to_call)
def reveal(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    arguments, call = hub.approvals.reveal(actor, call_id), readable_call(actor, call_id)
    return render(request, "arguments/_layout.html", {"layout": whole_layout(arguments, hub.catalog, call)})


@page(Permission.DECIDE, scoped=to_call)
def editor(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    call = readable_call(actor, call_id)
    return render(request, "approvals/_editor.html", {"call": call, "inputs": _inputs(hub, call)})


@region("approvals/_overtaken.html", calls=True, scoped=to_call)
def overtaken(hub: Hub, viewer: Caller, *, call_id: str) -> dict[str, Any]:
    """The editor covers its card, so it must say for itself that the call no longer waits."""
    for found in decided([call_id]):
        if found.call.status != Status.PENDING:
            return {"cause": outcomes.who_was_first(found), "result": outcomes.result_of(found)}
    return {}


@action(Permission.DECIDE, scoped=to_call)
def approve_edited(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    call = readable_call(actor, call_id)
    edited = form.parse(_inputs(hub, call), request.POST) if call.status == Status.PENDING else None
    warn_of_refusals(request, hub, actor, [call_id], edited=edited != call.arguments)
    with _unless_late(Choice.EDIT, call_id):
        after = hub.approvals.approve(
            actor, call_id, reason=_reason(request), arguments=edited, edits=_edits(request)
        )
    return _approved(request, call_id, how=" unchanged" if after.edits == call.edits else " as edited")


@action(Permission.DECIDE, scoped=to_call)
def missed(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    """A key was pressed for a card that had just left the page."""
    call, choice = readable_call(actor, call_id), request.POST.get("choice", "")
    if choice not in list(Choice):
        raise InvalidInputError(f"The choice must be one of {', '.join(Choice)}.")
    if call.status == Status.PENDING:
        return done(request, f"That key did nothing: the card of {call.tool} has left this page.", stays=True)
    raise AlreadyDecidedError(outcomes.too_late(Choice(choice), *outcomes.settled([call_id])))


@contextmanager
def _unless_late(choice: Choice, call_id: str) -> Iterator[None]:
    try:
        yield
    except AlreadyDecidedError:
        [found] = outcomes.settled([call_id])
        if found.call.status == Status.PENDING:  # approved twice, or edited since: the error says which
            raise
        raise AlreadyDecidedError(outcomes.too_late(choice, found)) from None


def _approved(request: HttpRequest, call_id: str, *, how: str = "", more: str = "") -> HttpResponse:
    [found] = outcomes.settled([call_id])
    call, went_well = found.call, outcomes.went_well(found.call)
    subject = call.tool if went_well else outcomes.named(call)
    return done(request, f"Approved {subject}{how}. {outcomes.result_of(found)}{more}", stays=not went_well)


def _allowed(call: Call, span: str) -> list[str]:
    within = f"In the run {call.run_id}, for up to a day" if span == "run" else "For the next hour"
    calls = f"calls of {call.tool} by {call.caller} {allowances.for_whom(call)}"
    return [
        spelled_out(f"{within}, {calls} will run without asking."),
        "That holds for any arguments and any amount, not only for those on this card.",
        "Other users' calls still wait, and rules that ask or deny still hold.",
    ]


def _edits(request: HttpRequest) -> int | None:
    """How often the call had been edited when this person read it."""
    text = request.POST.get("edits", "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


def _inputs(hub: Hub, call: Call) -> list[form.Input]:
    return form.inputs(schema_of(hub.catalog, call), call.arguments, call.sensitive or ())


def _reason(request: HttpRequest) -> str:
    return request.POST.get("reason", "")
