"""Calls that wait for approval: holding, expiring and cancelling them."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from toolhub.core.errors import AlreadyDecidedError, CancelledError, ExpiredError, ToolhubError
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import WAITING, Status
from toolhub.core.policy.callers import Caller
from toolhub.store.models import Call
from toolhub.store.models.runs import Counts
from toolhub.store.queries.keys import as_stored
from toolhub.store.queries.runs import run_of
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers
from toolhub.store.writes.retries import UNCOLLECTED
from toolhub.store.writes.run_counts import Counted, count_in_runs

_ENDINGS = {
    Status.EXPIRED: EventKind.APPROVAL_EXPIRED,
    Status.CANCELLED: EventKind.APPROVAL_CANCELLED,
    Status.REFUSED: EventKind.APPROVAL_REFUSED,
}


def hold(tx: Transaction, call: Call, seconds: float, *, joinable: bool) -> None:
    """Make a new, unsaved call pending."""
    wait_for(tx, call, seconds, joinable=joinable)
    record(tx, EventKind.APPROVAL_REQUESTED, call, reason=call.hold_reason)
    tx.events[-1] = replace(tx.events[-1], actor=call.caller, actor_id=call.caller_id)
    for waiter in calls_above(call):  # they now wait for a person, which tests no breaker
        breakers.release_probe(waiter)


def wait_for(tx: Transaction, call: Call, seconds: float, *, joinable: bool) -> None:
    call.status = Status.PENDING
    call.expires_at = tx.now + timedelta(seconds=seconds)
    call.join_until = call.expires_at + UNCOLLECTED if joinable else None


def hold_request(tx: Transaction, request: Call, caller: Caller, seconds: float) -> Call:
    """A running tool asks for approval of a step of its own."""
    if not Call.objects.filter(id=request.parent_id, status=Status.RUNNING).exists():
        raise CancelledError("The call that asks for this approval has already ended.")
    # These two cancel the calls that wait, so none may begin to wait afterwards.
    stop = (run := run_of(request)) and run.stop
    if why := stop.told if stop else as_stored(caller).switched_off:
        raise CancelledError(why)
    hold(tx, request, seconds, joinable=False)
    request.save(force_insert=True)
    count_in_runs(tx, [Counted(request, Counts(approvals=1))])
    return request


def cancel(tx: Transaction, call_id: str, reason: str) -> Call | AlreadyDecidedError:
    call = Call.objects.get(id=call_id)
    if call.status not in WAITING:
        return already_decided(call)
    if call.caller_id == tx.actor.id:
        call.join_until = None  # the caller knows the outcome
    message = f"Cancelled by {tx.actor.name}" + (f": {reason}" if reason else ".")
    end_waiting(tx, call, Status.CANCELLED, CancelledError(message))
    return call


def cancel_all(tx: Transaction, why: str, **filters: Any) -> int:
    calls = Call.objects.filter(status__in=WAITING, **filters)
    for call in calls:
        call.join_until = None  # nobody is left to collect it
        end_waiting(tx, call, Status.CANCELLED, CancelledError(why))
    return len(calls)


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
    end(tx, call, status, error)
    if error:
        record(tx, _ENDINGS[status], call, before=before, reason=error.message)


def note_revealed(tx: Transaction, call: Call) -> None:
    record(tx, EventKind.APPROVAL_REVEALED, call)


def note_awaited(tx: Transaction, call_id: str, until: datetime) -> None:
    Call.objects.filter(id=call_id, status=Status.PENDING).update(awaited_until=until)


def note_left(tx: Transaction, call_id: str, until: datetime) -> None:
    """A later wait by the same caller has another `until`, and is left alone."""
    Call.objects.filter(id=call_id, awaited_until=until).update(awaited_until=tx.now)


def already_decided(call: Call) -> AlreadyDecidedError:
    if decision := call.decision:
        message = f"This call was already {decision.in_words(call.approved_by if call.sign_offs else None)}."
    else:
        message = f"This call is not waiting for a decision: its status is {call.status}."
    return AlreadyDecidedError(message, call_id=call.id)


def calls_above(call: Call) -> Iterator[str]:
    above = call.parent_id
    while above:
        yield above
        above = Call.objects.filter(id=above).values_list("parent_id", flat=True).first()


def end(tx: Transaction, call: Call, status: Status, error: ToolhubError | None) -> None:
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
    if status in (Status.REFUSED, Status.DENIED):
        count_in_runs(tx, [Counted(call, Counts(refused=1))])
    if not call.action:
        tx.count(call.tool, status, call=call)


def record(tx: Transaction, kind: EventKind, call: Call, before: str | None = None, **data: Any) -> None:
    was = before or (None if kind == EventKind.APPROVAL_REQUESTED else Status.PENDING)
    about: dict[str, Any] = {
        "call_id": call.id,
        "caller": call.caller,
        "caller_id": call.caller_id,
        "namespace": call.namespace,
        "status": str(call.status),
    }
    if call.user:
        about |= {"user": call.user, "user_verified": call.user_verified}
    if call.sign_offs:
        about["sign_offs"] = call.sign_offs
    tx.record(kind, call.tool, was and {"status": str(was)}, {"status": str(call.status)}, **about, **data)
