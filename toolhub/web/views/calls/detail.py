"""One call: how it went, what went in and what came out."""

from datetime import datetime
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.errors import NotFoundError
from toolhub.core.history.status import OPEN, Status
from toolhub.core.policy.callers import Caller, with_kind
from toolhub.core.policy.visible import sees_tool
from toolhub.core.text.labels import label
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.calls import readable_call, unknown_call
from toolhub.store.queries.history import briefs_by_id, call_without_seal, nested_calls, related_call
from toolhub.store.queries.inbox import held_calls
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_call
from toolhub.web.templatetags.formats import duration, pretty
from toolhub.web.views.approvals.cards import WHOLE_LENGTH, cards, whole_layout

_RESULT_LENGTH = 50_000
_NESTED_ROWS = 100
_MAY_CHANGE = (*OPEN, Status.TIMED_OUT, Status.INTERRUPTED)  # those two may still get a late result


class Step(NamedTuple):
    at: datetime
    title: str
    detail: str = ""


@page(scoped=to_call)
def call(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    brief = briefs_by_id([call_id]).get(call_id)
    if brief is None:
        raise unknown_call(call_id)
    return render(request, "calls/call.html", {"brief": brief, "is_final": brief.status not in _MAY_CHANGE})


@region("calls/_call.html", calls=True, scoped=to_call, personal=True)
def story(hub: Hub, viewer: Caller, *, call_id: str) -> dict[str, Any]:
    call, now = call_without_seal(call_id), timezone.now()
    if call is None:
        raise NotFoundError("This call is older than the history that is kept.")
    nested, result = nested_calls(viewer, call.id, _NESTED_ROWS + 1), _result_text(call)
    original = call.original_arguments
    context = {
        "original": original is not None and whole_layout(original, hub.catalog, call),
        "call": call,
        "tool_has_a_page": bool(call.namespace) and sees_tool(hub.catalog, viewer, call.tool),
        "steps": _timeline(call),
        "parent": related_call(viewer, call.parent_id),
        "cause": related_call(viewer, call.caused_by),
        "nested": nested[:_NESTED_ROWS],
        "has_more_nested": len(nested) > _NESTED_ROWS,
        "result": result[:_RESULT_LENGTH],
        "result_is_cut": len(result) > _RESULT_LENGTH,
    }
    if call.status == Status.PENDING and not call.is_overdue(now):
        held = held_calls(viewer, Call.objects.filter(id=call.id), 1, WHOLE_LENGTH).items
        for card in cards(hub, viewer, held, now, whole=True):
            return context | {"card": card}
    return context | {"layout": whole_layout(call.arguments, hub.catalog, call)}


@page(scoped=to_call)
def result(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    found = readable_call(actor, call_id)
    headers = {"Content-Disposition": f'attachment; filename="result-{found.id}.json"'}
    return JsonResponse(found.result, safe=False, headers=headers)


def _timeline(call: Call) -> list[Step]:
    steps = [
        Step(
            call.created_at,
            f"{'Asked' if call.action else 'Called'} by {with_kind(call.caller, call.caller_id)}",
        )
    ]
    if call.hold_reason and call.expires_at:
        steps.append(Step(call.created_at, "Held for approval", call.hold_reason))
    for decision in call.decisions.all():
        verb = f"Approved{' with edits' * decision.edited}" if decision.approved else "Denied"
        waited = duration((decision.at - call.created_at).total_seconds())
        who = with_kind(decision.by, decision.by_id)
        if decision.person and decision.person_id != decision.by_id:
            who = f"{decision.person}, with the key {decision.by},"
        void = f"It no longer counts: {decision.void}." if decision.void else ""
        steps.append(
            Step(decision.at, f"{verb} by {who} after {waited}", f"{decision.reason} {void}".strip())
        )
    if call.started_at:
        steps.append(Step(call.started_at, "Its app was told to go" if call.app else "Started"))
    if call.ended_at and call.status != Status.DENIED:
        took = f" after {duration(call.duration)}" if call.started_at else ""
        steps.append(Step(call.ended_at, label("status", call.status).words.capitalize() + took))
    return steps


def _result_text(call: Call) -> str:
    if call.result is None:
        return "null" if call.status == Status.SUCCEEDED and not call.action else ""
    if not call.rich:
        return call.result if isinstance(call.result, str) and call.result else pretty(call.result)
    parts = [_block_text(block) for block in call.result.get("content", ())]
    if "structuredContent" in call.result:
        parts.append(pretty(call.result["structuredContent"]))
    return "\n\n".join(parts) or pretty(call.result)


def _block_text(block: dict[str, Any]) -> str:
    if block.get("type") == "text":
        return str(block.get("text"))
    if "data" in block:
        return f"[{block.get('type')}: {block.get('mimeType')}, {len(str(block['data'])) * 3 // 4:,} bytes]"
    return pretty(block)
