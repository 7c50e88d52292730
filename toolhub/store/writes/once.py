"""The keys that tools claim through their `idempotency_store`."""

from typing import NamedTuple

from toolhub.core.errors import CancelledError
from toolhub.core.history.status import Status
from toolhub.store.models import Call, OnceRecord
from toolhub.store.transaction import Transaction


class Earlier(NamedTuple):
    record: OnceRecord
    still_running: bool


def claim(tx: Transaction, key_hash: str, call_id: str) -> Earlier | None:
    """None when the key is now this call's; otherwise the earlier claim."""
    if not _is_running(call_id):
        raise CancelledError("This tool's call has already ended.")
    record, created = OnceRecord.objects.get_or_create(
        key_hash=key_hash, defaults={"call_id": call_id, "created_at": tx.now}
    )
    if created:
        return None
    return Earlier(record, not record.abandoned and _is_running(record.call_id))


def finish(tx: Transaction, key_hash: str, sealed: str) -> None:
    OnceRecord.objects.filter(key_hash=key_hash).update(finished=True, result=sealed)


def release(tx: Transaction, key_hash: str) -> None:
    OnceRecord.objects.filter(key_hash=key_hash, finished=False).delete()


def abandon(tx: Transaction, key_hash: str) -> None:
    """The step was cut short, so nobody should wait for it, and nobody may run it again."""
    OnceRecord.objects.filter(key_hash=key_hash).update(abandoned=True)


def _is_running(call_id: str) -> bool:
    return Call.objects.filter(id=call_id, status=Status.RUNNING).exists()
