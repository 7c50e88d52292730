"""Calls that wait for approval: holding, deciding, expiring and cancelling them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, CancelledError, DeniedError, ExpiredError, ToolhubError
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import WAITING, Status
from toolhub.store.models import Call, Decision
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers
from toolhub.store.writes.retries import UNCOLLECTED

_ENDINGS = {
    Status.EXPIRED: EventKind.APPROVAL_EXPIRED,
    Status.CANCELLED: EventKind.APPROVAL_CANCELLED,
    Status.REFUSED: EventKind.APPROVAL_REFUSED,
}


class Edit(NamedTuple):
    shown: dict[str, Any]
    sealed: str


def hold(tx: Transaction, call: Call, seconds: float, *, joinable: bool) -> None:
    """Make a new, unsaved call pending."""
    call.status = Status.PENDING
    call.expires_at = tx.now + timedelta(seconds=seconds)
    call.join_until = call.expires_at + UNCOLLECTED if joinable else None
    _record(tx, EventKind.APPROVAL_REQUESTED, call, reason=call.hold_reason)
    tx.events[-1].actor = call.caller
    tx.events[-1].actor_id = call.caller_id
    for waiter in _calls_above(call):  # they now wait for a person, which tests no breaker
        breakers.release_probe(waiter)


def hold_request(tx: Transaction, request: Call, seconds: float) -> Call:
    """A running tool asks for approval of a step of its own."""
    if not Call.objects.filter(id=request.parent_id, status=Status.RUNNING).exists():
        raise CancelledError("The call that asks for this approval has already ended.")
    hold(tx, request, seconds, joinable=False)
    request.save(force_insert=True)
    return request


def settle_request(tx: Transaction, call_id: str, refusal: ToolhubError | None) -> Call:
    """End an approved request of a running tool."""
    call = Call.objects.get(id=call_id)
    if call.status == Status.APPROVED:
        end_waiting(tx, call, Status.REFUSED if refusal else Status.SUCCEEDED, refusal)
    return call


def decide(
    tx: Transaction, call_id: str, *, approved: bool, reason: str, edit: Edit | None = None
) -> Call | AlreadyDecidedError:
    """The loser's error is returned, not raised, so that an expiry found on the way is kept."""
    call = Call.objects.get(id=call_id)
    if call.is_overdue(tx.now):
        expire(tx, call)
    if call.status != Status.PENDING:
        return already_decided(call)
    Decision.objects.create(
        call=call,
        approved=approved,
        by=tx.actor.name,
        by_id=tx.actor.id,
        reason=reason,
        at=tx.now,
        final=True,
    )
    if approved:
        if edit:
            call.original_arguments = call.arguments
            call.arguments = edit.shown
            call.sealed = edit.sealed
        call.status = Status.APPROVED
        call.expires_at = tx.now + timedelta(seconds=limits.APPROVED_SECONDS)
        fields = ["status", "expires_at", "original_arguments", "arguments", "sealed"]
        if reason:
            call.approval_reason = reason
            fields.append("approval_reason")
            _tell_calls_above(call, reason)
        call.save(update_fields=fields)
    else:
        if call.join_until:
            call.repeat_until = tx.now + timedelta(seconds=limits.REPEAT_DENIAL_SECONDS)
        _end(
            tx,
            call,
            Status.DENIED,
            DeniedError(f"Denied by {tx.actor.name}" + (f": {reason}" if reason else ".")),
        )
    _record(tx, EventKind.APPROVAL_DECIDED, call, approved=approved, reason=reason, edited=edit is not None)
    return call


def cancel(tx: Transaction, call_id: str, reason: str) -> Call | AlreadyDecidedError:
    call = Call.objects.get(id=call_id)
    if call.status not in WAITING:
        return already_decided(call)
    if call.caller_id == tx.actor.id:
        call.join_until = None  # the caller knows the outcome
    message = f"Cancelled by {tx.actor.name}" + (f": {reason}" if reason else ".")
    end_waiting(tx, call, Status.CANCELLED, CancelledError(message))
    return call


def cancel_all(tx: Transaction, why: str, **filters: Any) -> None:
    for call in Call.objects.filter(status__in=WAITING, **filters):
        call.join_until = None  # nobody is left to collect it
        end_waiting(tx, call, Status.CANCELLED, CancelledError(why))


def expire_overdue(tx: Transaction) -> None:
    for call in Call.objects.filter(status__in=WAITING, expires_at__lte=tx.now)[:500]:
        expire(tx, call)


def expire(tx: Transaction, call: Call) -> None:
    cause = (
        "Nobody decided in time" if call.status == Status.PENDING else "Nothing ran the approved call in time"
    )
    end_waiting(tx, call, Status.EXPIRED, ExpiredError(f"{cause}, so it expired without running."))


def end_waiting(tx: Transaction, call: Call, status: Status, error: ToolhubError | None) -> None:
    before = call.status
    _end(tx, call, status, error)
    if error:
        _record(tx, _ENDINGS[status], call, before=before, reason=error.message)


def note_revealed(tx: Transaction, call: Call) -> None:
    _record(tx, EventKind.APPROVAL_REVEALED, call)


def note_awaited(tx: Transaction, call_id: str, until: datetime) -> None:
    Call.objects.filter(id=call_id, status=Status.PENDING).update(awaited_until=until)


def note_left(tx: Transaction, call_id: str, until: datetime) -> None:
    """A later wait by the same caller has another `until`, and is left alone."""
    Call.objects.filter(id=call_id, awaited_until=until).update(awaited_until=tx.now)


def already_decided(call: Call) -> AlreadyDecidedError:
    decision = Decision.objects.filter(call=call).first()
    if decision:
        message = f"This call was already {'approved' if decision.approved else 'denied'} by {decision.by}."
    else:
        message = f"This call is not waiting for a decision: its status is {call.status}."
    return AlreadyDecidedError(message, call_id=call.id)


def _calls_above(call: Call) -> Iterator[str]:
    above = call.parent_id
    while above:
        yield above
        above = Call.objects.filter(id=above).values_list("parent_id", flat=True).first()


def _tell_calls_above(call: Call, reason: str) -> None:
    """Whoever made the outermost call hears only that call's answer, so each call above gets the reason."""
    for above in Call.objects.filter(id__in=list(_calls_above(call))).only("approval_reason"):
        above.approval_reason = "\n".join(filter(None, [above.approval_reason, reason]))
        above.save(update_fields=["approval_reason"])


def _end(tx: Transaction, call: Call, status: Status, error: ToolhubError | None) -> None:
    call.status = status
    call.ended_at = tx.now
    call.sealed = None
    if error:
        call.error_code = error.code
        call.error_message = error.message
        call.retry_after = error.retry_after
    if status == Status.REFUSED:
        call.key_hash = None
    if call.join_until:
        call.join_until = tx.now + UNCOLLECTED
    call.save()
    if not call.action:
        tx.count(call.tool, status)


def _record(tx: Transaction, kind: EventKind, call: Call, before: str | None = None, **data: Any) -> None:
    was = before or (None if kind == EventKind.APPROVAL_REQUESTED else Status.PENDING)
    about = {
        "call_id": call.id,
        "caller": call.caller,
        "caller_id": call.caller_id,
        "namespace": call.namespace,
        "status": str(call.status),
    }
    tx.record(kind, call.tool, was and {"status": str(was)}, {"status": str(call.status)}, **about, **data)
