"""Breakers, changed only under the revision lock, so that all processes share one."""

from django.db.models import F

from toolhub.core.history.kinds import EventKind
from toolhub.core.tools.breaker import BreakerConfig, BreakerState, Circuit
from toolhub.core.values.jsonvalues import shorten
from toolhub.store.models import Breaker, Call
from toolhub.store.transaction import Transaction

_EVENTS = {
    BreakerState.OPEN: EventKind.BREAKER_OPENED,
    BreakerState.HALF_OPEN: EventKind.BREAKER_HALF_OPEN,
    BreakerState.CLOSED: EventKind.BREAKER_CLOSED,
}


def take_probe(tx: Transaction, tool: str, call_id: str) -> None:
    """A call that starts while the breaker is half-open becomes its probe."""
    row = Breaker.objects.filter(tool=tool).first()
    if row and (circuit := row.circuit.at(tx.now.timestamp())).state == BreakerState.HALF_OPEN:
        row.probe = call_id
        _save(tx, row, circuit)


def count_rejection(tool: str) -> None:
    Breaker.objects.filter(tool=tool).update(rejected_count=F("rejected_count") + 1)


def note_failure(tx: Transaction, call: Call, config: BreakerConfig, message: str) -> None:
    row = Breaker.objects.filter(tool=call.tool).first() or Breaker(tool=call.tool)
    row.failure_count += 1
    if call.revision < row.revision:  # it started before the last transition
        row.save(update_fields=["failure_count"])
    else:
        row.last_error = shorten(message, 500)
        row.last_failure_at = tx.now
        _save(tx, row, row.circuit.after_failure(config, tx.now.timestamp()))


def note_probe_success(tx: Transaction, call: Call, config: BreakerConfig) -> None:
    if row := Breaker.objects.filter(tool=call.tool, probe=call.id, revision__lte=call.revision).first():
        _save(tx, row, row.circuit.after_success(config))


def release_probe(call_id: str) -> None:
    Breaker.objects.filter(probe=call_id).update(probe="")


def announce_half_open(tx: Transaction) -> None:
    now = tx.now.timestamp()
    for row in Breaker.objects.filter(state=BreakerState.OPEN, retry_at__lte=now):
        _save(tx, row, row.circuit.at(now))


def reset(tx: Transaction, tool: str) -> None:
    row = Breaker.objects.filter(tool=tool).first()
    if row and row.circuit != Circuit():
        state = row.circuit.at(tx.now.timestamp()).state
        tx.record(
            EventKind.BREAKER_RESET,
            tool,
            {"state": state, "failures": len(row.failures)},
            {"state": "closed"},
        )
        row.revision = tx.revision
        _save(tx, row, Circuit())


def shift_retry(tx: Transaction, tool: str, seconds: float) -> None:
    """A new `reset_timeout` also applies to a breaker that is open now."""
    if Breaker.objects.filter(tool=tool, state=BreakerState.OPEN).update(retry_at=F("retry_at") + seconds):
        tx.record(EventKind.BREAKER_RESCHEDULED, tool)


def _save(tx: Transaction, row: Breaker, circuit: Circuit) -> None:
    if circuit.state != row.state:
        detail = {"error": row.last_error} if circuit.state == BreakerState.OPEN else {}
        kind = _EVENTS[circuit.state]
        tx.record(kind, row.tool, {"state": row.state}, {"state": circuit.state.value}, **detail)
        row.revision = tx.revision
        row.changed_at = tx.now
    if circuit.state != BreakerState.HALF_OPEN:
        row.probe = ""
    row.state = circuit.state.value
    row.failures = list(circuit.failures)
    row.successes = circuit.successes
    row.retry_at = circuit.retry_at
    row.save()
