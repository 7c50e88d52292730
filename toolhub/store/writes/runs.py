"""Stopping a run, and letting it go on."""

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventKind
from toolhub.store.models import Run
from toolhub.store.queries.runs import readable_run
from toolhub.store.transaction import Transaction
from toolhub.store.writes.waiting import cancel_all

_STOP = ["stopped_at", "stopped_by", "stop_reason"]


def stop(tx: Transaction, pk: str, reason: str) -> Run:
    """One that is stopped already stays as it is."""
    run = readable_run(tx.actor, pk)
    if not run.run_id:
        raise InvalidInputError(
            f"These calls of {run.caller!r} came with no run id, and are only shown together, so they "
            "cannot be stopped as a run. Switch off the key that makes them."
        )
    if run.stop:
        return run
    run.stopped_at, run.stopped_by, run.stop_reason = tx.now, tx.actor.name, reason
    run.save(update_fields=_STOP)
    assert run.stop
    cancelled = cancel_all(tx, run.stop.told, caller_id=run.caller_id, run_id=run.run_id)
    _record(tx, EventKind.RUN_STOPPED, run, reason=reason, cancelled=cancelled)
    return run


def resume(tx: Transaction, pk: str) -> Run:
    run = readable_run(tx.actor, pk)
    if run.stop:
        run.stopped_at = run.stopped_by = run.stop_reason = None
        run.save(update_fields=_STOP)
        _record(tx, EventKind.RUN_RESUMED, run)
    return run


def _record(tx: Transaction, kind: EventKind, run: Run, **data: object) -> None:
    stopped = kind == EventKind.RUN_STOPPED
    about = {"run": run.pk, "caller": run.caller, "caller_id": run.caller_id}
    tx.record(kind, run.run_id or "", {"stopped": not stopped}, {"stopped": stopped}, **about, **data)
