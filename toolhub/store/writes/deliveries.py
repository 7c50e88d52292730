"""Claiming a destination's next message, and noting how sending it went."""

from datetime import timedelta

from toolhub.core import limits
from toolhub.core.history.kinds import EventKind
from toolhub.store.models import Destination
from toolhub.store.transaction import Transaction

QUIET_SECONDS = 10.0  # after a message, so that a steady stream becomes a few
FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 300.0


def claim(tx: Transaction, seen: Destination) -> Destination | None:
    """Of the processes that saw the row like this, one wins. If it dies, its lease runs out."""
    row = _unchanged(seen)
    if row is None or not row.enabled:
        return None
    row.batch_end = row.batch_end or tx.revision
    row.due_at = tx.now + timedelta(seconds=limits.LEASE_SECONDS)
    row.save()
    return row


def pass_over(tx: Transaction, claimed: Destination) -> None:
    """Nothing in the message was still worth saying."""
    if row := _unchanged(claimed):
        _move_on(tx, row, 0)
        row.save()


def settle(tx: Transaction, claimed: Destination, error: str, arrived: bool = False) -> None:
    """A message that `arrived` for some recipients is done with, though its error is shown."""
    row = _unchanged(claimed)
    if row is None:
        return
    if error and not arrived:
        wait = min(FIRST_RETRY_SECONDS * 2 ** min(row.attempts, 20), LONGEST_RETRY_SECONDS)
        row.attempts += 1
        row.due_at = tx.now + timedelta(seconds=wait)
    else:
        row.sent_count += 1
        _move_on(tx, row, QUIET_SECONDS)
    _note_outcome(tx, row, error)


def note_test(tx: Transaction, tested: Destination, error: str) -> None:
    if row := Destination.objects.filter(pk=tested.pk, sealed=tested.sealed).first():
        tx.record(EventKind.NOTIFICATION_TESTED, row.name, after={"delivered": not error})
        _note_outcome(tx, row, error)


def _unchanged(seen: Destination) -> Destination | None:
    """Every step moves `due_at`, so it tells whether another process or an admin has been here since."""
    return Destination.objects.filter(pk=seen.pk, due_at=seen.due_at).first()


def _move_on(tx: Transaction, row: Destination, pause: float) -> None:
    row.cursor = row.batch_end or row.cursor
    row.batch_end = None
    row.attempts = 0
    row.due_at = tx.now + timedelta(seconds=pause)


def _note_outcome(tx: Transaction, row: Destination, error: str) -> None:
    if bool(error) != bool(row.last_error):
        tx.record(EventKind.NOTIFICATION_FAILING if error else EventKind.NOTIFICATION_RECOVERED, row.name)
    row.last_error = error
    row.failing_since = (row.failing_since or tx.now) if error else None
    if not error:
        row.last_sent_at = tx.now
    row.save()
