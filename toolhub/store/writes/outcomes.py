"""How running calls end."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from toolhub.core import errors
from toolhub.core.history.status import Status
from toolhub.core.policy.apps import app_id
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect
from toolhub.core.tools.options import Settings
from toolhub.core.tools.results import StoredResult, as_text
from toolhub.core.values.jsonvalues import compact, shorten, storable
from toolhub.store.models import Call, Rule
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers
from toolhub.store.writes.retries import UNCOLLECTED, allow_repeats
from toolhub.store.writes.waiting import cancel_all

_KEPT_WITHOUT_ROOM = 4_000
_NO_ROOM = "The disk had no room for the whole result, so only its start was kept."
_FINISH = """
    UPDATE toolhub_call SET status = %s, result = %s, rich = %s, truncated = %s, error_code = %s,
        error_message = %s, traceback = %s, ended_at = %s, redactions = %s, misfit = %s,
        sealed_secrets = NULL, trace = %s
    WHERE id = %s AND status = 'running' AND owner = %s
"""


@dataclass(slots=True)
class Outcome:
    call: Call
    settings: Settings
    status: Status
    catalog: Catalog  # whose `redact` rules it has been through
    result: StoredResult = field(default_factory=StoredResult)
    error_code: str = ""
    error_message: str = ""
    traceback: str = ""
    redactions: list[dict[str, Any]] | None = None
    misfit: str | None = None
    counts_as_failure: bool = False
    is_probe: bool = False
    has_children: bool = False
    owed_trace: str | None = None  # left on the row by a process that sends no spans

    def columns(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "result": self.result.value,
            "rich": self.result.rich,
            "truncated": self.result.truncated,
            "error_code": self.error_code,
            "error_message": self.error_message,
            "traceback": self.traceback,
            "redactions": self.redactions,
            "misfit": self.misfit,
        }

    def is_stale(self, tx: Transaction) -> bool:
        """A rule may have come that hides more, in a process that this one has yet to hear from."""
        if self.catalog.revision >= tx.gate:
            return False
        known = [rule for rule in self.catalog.rules if rule.effect == Effect.REDACT]
        return known != [row.as_rule() for row in Rule.objects.filter(effect=Effect.REDACT)]


def finish(tx: Transaction, outcomes: list[Outcome]) -> Iterator[dict[str, Any] | Call | None]:
    """Yields the columns that changed, the row of a call that had already been ended, or None if stale."""
    for outcome in outcomes:
        yield None if outcome.is_stale(tx) else _finish(tx, outcome) or _already_ended(tx, outcome)


def report(
    tx: Transaction, outcomes: list[Outcome]
) -> Iterator[dict[str, Any] | errors.AlreadyDecidedError | None]:
    """As `finish`, for apps. An error is yielded, not raised, so that the note of a late outcome is kept."""
    for outcome in outcomes:
        yield None if outcome.is_stale(tx) else _finish(tx, outcome) or _reported_too_late(tx, outcome)


def _finish(tx: Transaction, outcome: Outcome) -> dict[str, Any] | None:
    call, stored = outcome.call, outcome.result
    result = None if stored.value is None else compact(stored.value)
    if result and not tx.disk.take(len(result), has_run=True) and len(result) > _KEPT_WITHOUT_ROOM:
        # A caller that is waiting still gets it whole.
        stored = StoredResult(as_text(stored.value)[:_KEPT_WITHOUT_ROOM], truncated=True)
        result = compact(stored.value)
        Call.objects.filter(id=call.id, status=Status.RUNNING).update(note=_NO_ROOM)
    texts = (outcome.error_code, storable(outcome.error_message), storable(outcome.traceback))
    ended_at = tx.connection.ops.adapt_datetimefield_value(tx.now)
    values = [outcome.status.value, result, stored.rich, stored.truncated, *texts, ended_at]
    redactions = outcome.redactions and compact(outcome.redactions)
    tx.cursor.execute(_FINISH, [*values, redactions, outcome.misfit, outcome.owed_trace, call.id, call.owner])
    if not tx.cursor.rowcount:
        return None
    return outcome.columns() | {"ended_at": tx.now} | _after_finish(tx, outcome)


def _after_finish(tx: Transaction, outcome: Outcome) -> dict[str, Any]:
    call, settings = outcome.call, outcome.settings
    tx.count(call.tool, outcome.status, (tx.now - (call.started_at or tx.now)).total_seconds(), call=call)
    if outcome.counts_as_failure:
        breakers.note_failure(tx, call, settings.breaker, outcome.error_message)
    elif outcome.is_probe and outcome.status == Status.SUCCEEDED:
        breakers.note_probe_success(tx, call, settings.breaker)
    changed: dict[str, Any] = {}
    if outcome.has_children:
        cancel_all(tx, "The call that asked for this has ended.", parent_id=call.id)
        changed |= Call.objects.values("approval_reason").get(id=call.id)  # its steps may have been given one

    if settings.dedupe_seconds and outcome.status == Status.SUCCEEDED:
        return changed | allow_repeats(tx, call.id, settings.dedupe_seconds)
    if call.join_until:
        changed["join_until"] = tx.now + UNCOLLECTED
        Call.objects.filter(id=call.id).update(join_until=changed["join_until"])
    return changed


def _already_ended(tx: Transaction, outcome: Outcome) -> Call:
    if Call.objects.filter(id=outcome.call.id).exclude(status=outcome.status).exists():
        note_late(tx, outcome)
    return Call.objects.get(id=outcome.call.id)


def _reported_too_late(tx: Transaction, outcome: Outcome) -> errors.AlreadyDecidedError:
    call = Call.objects.filter(id=outcome.call.id)
    if call.filter(error_code=errors.UnreportedError.code, note="").exists():
        note_late(tx, outcome)
        call.update(sealed_secrets=None)
        message = "This call was given up at its timeout, so its outcome is kept only as a note."
    else:
        message = "This call's outcome was already reported."
    return errors.AlreadyDecidedError(message, call_id=outcome.call.id)


def note_late(tx: Transaction, outcome: Outcome) -> None:
    """A result that comes after its call was given up is kept as a note only."""
    said = outcome.error_message or f"It returned {as_text(outcome.result.value)}"
    note = f"The function ended later, at {tx.now:%Y-%m-%d %H:%M:%S} UTC. {shorten(said, 4000)}"
    Call.objects.filter(id=outcome.call.id).update(note=note)


def unreported_calls(now: datetime) -> QuerySet[Call]:
    return Call.objects.filter(status=Status.RUNNING, owner__startswith=app_id(), expires_at__lte=now)


def give_up_unreported(tx: Transaction) -> None:
    """Their `sealed_secrets` stay, since a late outcome may yet quote them."""
    some = Call.objects.filter(id__in=list(unreported_calls(tx.now).values_list("id", flat=True)[:500]))
    interrupt(
        tx, some, "The app was told to go, and reported no outcome in time.", errors.UnreportedError.code
    )


def interrupt(
    tx: Transaction, calls: QuerySet[Call], cause: str, code: str = errors.InterruptedError.code
) -> None:
    for call in calls.filter(status=Status.RUNNING):
        call.status = Status.INTERRUPTED
        call.ended_at = tx.now
        call.error_code = code
        call.error_message = f"{cause} The call may or may not have taken effect."
        call.save(update_fields=["status", "ended_at", "error_code", "error_message"])
        tx.count(call.tool, call.status, None if call.app else call.duration or 0, call=call)
        cancel_all(tx, "The call that asked for this has ended.", parent_id=call.id)
