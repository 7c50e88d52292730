"""What an approver can do with one card, or with several."""

from collections.abc import Callable, Sequence
from urllib.parse import parse_qsl

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.utils import timezone

from toolhub.core.errors import AlreadyDecidedError, InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import rules
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.calls import CallFilter, readable_call
from toolhub.store.queries.inbox import pending
from toolhub.web import listing
from toolhub.web.arguments import form
from toolhub.web.doors import action, done, page
from toolhub.web.views.approvals.cards import schema_of, whole_layout


@action(Permission.DECIDE)
def approve(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    call = hub.approvals.approve(actor, call_id, reason=_reason(request))
    return done(request, f"Approved {call.tool}.")


@action(Permission.DECIDE)
def deny(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    call = hub.approvals.deny(actor, call_id, reason=_reason(request))
    return done(request, f"Denied {call.tool}.")


@action(Permission.OPERATE)
def allow(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    """The rule comes first, so that it holds by the time the caller has its answer and calls again."""
    call, span, added = readable_call(actor, call_id), request.POST.get("span", ""), ""
    if call.status == Status.PENDING and not call.is_overdue(timezone.now()):
        rule, within = (
            rules.allow_like(hub.database, actor, call_id, span),
            "in this run" if span == "run" else "for an hour",
        )
        added = f" Rule {rule.pk} lets {call.caller} use {call.tool} {within}."
    try:
        hub.approvals.approve(actor, call_id, reason=_reason(request))
    except ToolhubError as error:
        raise type(error)(error.message + added) from None
    return done(request, f"Approved.{added}")


@action(Permission.DECIDE)
def reveal(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    arguments, call = hub.approvals.reveal(actor, call_id), readable_call(actor, call_id)
    return render(request, "arguments/_layout.html", {"layout": whole_layout(arguments, hub.catalog, call)})


@page(Permission.DECIDE)
def editor(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    call = readable_call(actor, call_id)
    return render(request, "approvals/_editor.html", {"call": call, "inputs": _inputs(hub, call)})


@action(Permission.DECIDE)
def approve_edited(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    edited = form.parse(_inputs(hub, readable_call(actor, call_id)), request.POST)
    call = hub.approvals.approve(actor, call_id, reason=_reason(request), arguments=edited)
    return done(
        request, f"Approved {call.tool} {'unchanged' if call.original_arguments is None else 'as edited'}."
    )


@action(Permission.DECIDE)
def approve_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _decide_each(request, actor, request.POST.getlist("call"), hub.approvals.approve, "Approved")


@action(Permission.DECIDE)
def deny_selected(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _decide_each(request, actor, request.POST.getlist("call"), hub.approvals.deny, "Denied")


@action(Permission.DECIDE)
def deny_all(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """Every page of the filter, up to the last call that had been counted when the person asked."""
    query = dict(parse_qsl(request.POST.get("filter", "")))
    waiting = pending(listing.checked(CallFilter, query), timezone.now())
    ids = waiting.filter(id__lte=request.POST.get("through", "")).values_list("id", flat=True)
    return _decide_each(request, actor, list(ids), hub.approvals.deny, "Denied")


def _decide_each(
    request: HttpRequest, actor: Caller, ids: Sequence[str], decide: Callable[..., Call], verb: str
) -> HttpResponse:
    """Each is a decision of its own, so one that somebody else has taken stops none of the others."""
    if not ids:
        raise InvalidInputError("No waiting call is selected.")
    missed = []
    for call_id in ids:
        try:
            decide(actor, call_id, reason=_reason(request))
        except (AlreadyDecidedError, NotFoundError) as error:
            missed.append(error.message)
    if missed:
        causes = " ".join([*dict.fromkeys(missed)][:3])
        raise AlreadyDecidedError(f"{verb} {len(ids) - len(missed):,} of {len(ids):,}. Of the rest: {causes}")
    return done(request, f"{verb} {len(ids):,} call{pluralize(len(ids))}.")


def _inputs(hub: Hub, call: Call) -> list[form.Input]:
    return form.inputs(schema_of(hub.catalog, call), call.arguments, call.sensitive or ())


def _reason(request: HttpRequest) -> str:
    return request.POST.get("reason", "")
