"""Committing a verdict: the gates that need the database, and the row that lets a call run."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from toolhub.core import limits
from toolhub.core.errors import TooLargeError, ToolhubError
from toolhub.core.history.status import Status
from toolhub.core.policy.meters import Meters
from toolhub.core.secrets.abridging import abridge
from toolhub.core.tools.options import Settings
from toolhub.store.models import Call
from toolhub.store.queries.limits import limit_refusal
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers, metering
from toolhub.store.writes.retries import Retries
from toolhub.store.writes.waiting import end_waiting, expire, hold

_FIELDS = Call._meta.concrete_fields
_INSERT = "INSERT INTO toolhub_call ({}) VALUES ({})".format(
    ", ".join(f'"{field.column}"' for field in _FIELDS), ", ".join(["%s"] * len(_FIELDS))
)


@dataclass(slots=True)
class Admission:
    """What a process decided about a call from its catalog."""

    call: Call
    revision: int
    refusal: ToolhubError | None = None
    settings: Settings = Settings()  # noqa: RUF009 - frozen
    meters: Meters = Meters()  # noqa: RUF009 - frozen
    tripped: bool = False  # the tool's breaker is not closed
    key_hash: str | None = None


class Admitted(NamedTuple):
    call: Call
    replayed: bool = False


def admit(tx: Transaction, admissions: list[Admission]) -> Iterator[Admitted | None]:
    """Yields None for a verdict that a change has overtaken: its process must decide again."""
    retries = Retries(tx, [(each.call.fingerprint, each.key_hash) for each in admissions])
    unsaved: list[Call] = []
    for admission in admissions:
        if admission.revision < tx.gate:
            yield None
            continue
        # A copy, since a batch that is rolled back is tried again, and may then end otherwise.
        call, refusal = copy(admission.call), admission.refusal
        try:
            if earlier := retries.earlier_call(
                call, admission.key_hash, admission.settings, refused=bool(refusal)
            ):
                yield Admitted(earlier, replayed=True)
                continue
        except ToolhubError as conflict:
            refusal = conflict
        if admission.tripped or call.hold_reason:
            _insert(tx, unsaved)  # the gates below look at the other calls
        refusal = refusal or _shared_gates(tx, admission, starting=not call.hold_reason)
        if refusal:
            _refuse(tx, call, refusal)
        elif call.hold_reason:
            hold(tx, call, admission.settings.approval_timeout, joinable=admission.settings.idempotent)
        else:
            _start(tx, call)
        if not refusal:
            retries.remember(call, admission.key_hash)
        unsaved.append(call)
        yield Admitted(call)
    _insert(tx, unsaved)


def claim(tx: Transaction, admission: Admission) -> Admitted | None:
    """Start an approved call, or refuse it. `replayed` means that another process got there first."""
    if admission.revision < tx.gate:
        return None
    call = Call.objects.get(id=admission.call.id)
    if call.status != Status.APPROVED:
        return Admitted(call, replayed=True)
    if call.is_overdue(tx.now):
        expire(tx, call)
    elif refusal := admission.refusal or _shared_gates(tx, admission, starting=True):
        call.rule_id, call.rule = admission.call.rule_id, admission.call.rule
        end_waiting(tx, call, Status.REFUSED, refusal)
    else:
        _start(tx, call)
        call.save(update_fields=["status", "owner", "revision", "started_at", "sealed"])
    return Admitted(call)


def _shared_gates(tx: Transaction, admission: Admission, *, starting: bool) -> ToolhubError | None:
    """Breaker, rate limits and budgets. A call that is `starting` is charged, and may become the probe."""
    call = admission.call
    if admission.tripped and (
        refusal := breakers.check(tx, call.tool, starting=call.id if starting else None)
    ):
        return refusal
    if exceeded := limit_refusal(admission.meters, call.run_id, tx.now):
        return exceeded
    if starting:
        metering.charge(tx, admission.meters, call.run_id)
    elif (
        Call.objects.filter(status=Status.PENDING, caller_id=call.caller_id).count()
        >= limits.PENDING_PER_CALLER
    ):
        return TooLargeError(f"This caller is at the limit of {limits.PENDING_PER_CALLER:,} pending calls.")
    return None


def _start(tx: Transaction, call: Call) -> None:
    call.status, call.owner, call.sealed = Status.RUNNING, tx.process, None
    call.revision, call.started_at = tx.revision, tx.now


def _refuse(tx: Transaction, call: Call, error: ToolhubError) -> None:
    call.status, call.ended_at, call.sealed = Status.REFUSED, tx.now, None
    call.error_code, call.error_message, call.retry_after = error.code, error.message, error.retry_after
    _keep_the_start(call)
    tx.count(call.tool if call.namespace else "", call.status)


def _keep_the_start(call: Call) -> None:
    """No rate limit or budget counts refusals, so whole ones could fill the disk in minutes."""
    whole = (call.arguments, call.context)
    call.arguments = abridge(call.arguments)
    call.context = call.context and {name: abridge(fact) for name, fact in call.context.items()}
    if (call.arguments, call.context) != whole:
        call.note = "This call was large and was refused, so only the start of what it sent was kept."


def _insert(tx: Transaction, calls: list[Call]) -> None:
    # By hand, because `bulk_create` spends longer on building its SQL than the database does on running it.
    rows = [
        [
            value
            if (value := call.__dict__[field.attname]) is None
            else field.get_db_prep_value(value, tx.connection)
            for field in _FIELDS
        ]
        for call in calls
    ]
    if rows:
        tx.cursor.executemany(_INSERT, rows)
    calls.clear()
