"""Leases, and what happens to the calls of a process that is gone."""

from collections.abc import Collection
from datetime import timedelta

from django.db.models import Q, QuerySet

from toolhub.core import limits
from toolhub.core.errors import SetupFailedError
from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import WAITING, Status
from toolhub.core.policy.apps import app_id
from toolhub.store.models import Call, Process, Provision
from toolhub.store.transaction import Transaction
from toolhub.store.writes.outcomes import interrupt
from toolhub.store.writes.waiting import cancel_all


def renew(tx: Transaction, process: Process) -> bool:
    """Extend the lease. True when the process had no row, and so has just joined."""
    process.lease_until = tx.now + timedelta(seconds=limits.LEASE_SECONDS)
    if Process.objects.filter(pk=process.pk).update(lease_until=process.lease_until, serves=process.serves):
        return False
    peers = Process.objects.filter(lease_until__gt=tx.now).exclude(secret_digest=process.secret_digest)
    if peer := peers.first():
        raise SetupFailedError(
            f"{peer} uses this database with another secret key. "
            "Give every process the same TOOLHUB_SECRET_KEY."
        )
    process.save(force_insert=True)
    return True


def remove(tx: Transaction, gone: Collection[str], lapsed: Collection[str] = ()) -> None:
    """Forget processes. One that renewed its lease in the meantime stays."""
    for process in Process.objects.filter(Q(id__in=gone) | Q(id__in=lapsed, lease_until__lte=tx.now)):
        if tools := list(Provision.objects.filter(process=process).values_list("tool__name", flat=True)):
            tx.record(EventKind.PROCESS_LEFT, process.name, tools=tools)
        process.delete()
    owners = set(orphaned_calls().values_list("owner", flat=True))
    if tx.process not in gone:
        owners.discard(tx.process)
    interrupt(tx, Call.objects.filter(owner__in=owners), "The process that ran it stopped.")
    cancel_all(tx, "The script that made this call has ended.", owner__in=owners)


def orphaned_calls() -> QuerySet[Call]:
    owned = Call.objects.filter(owner__isnull=False).exclude(owner__startswith=app_id())
    orphans = owned.exclude(owner__in=Process.objects.values("id"))
    # Every waiting call has a deadline, and saying so lets an index answer for them.
    waiting = orphans.filter(status__in=WAITING, expires_at__isnull=False).values("id")
    return Call.objects.filter(id__in=waiting.union(orphans.filter(status=Status.RUNNING).values("id")))
