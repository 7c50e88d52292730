"""Ended calls whose spans nobody has sent."""

from django.db.models import QuerySet

from toolhub.store.models import Call, Process
from toolhub.store.transaction import Transaction

_BATCH = 250  # with their waits, they fit in one export
_UNUSED = ("arguments", "original_arguments", "context", "result", "traceback")


def owed(process: str, serves: bool) -> QuerySet[Call]:
    """A script sends those of its own calls, perhaps to another collector. Servers send all the others."""
    ended = Call.objects.filter(trace__isnull=False, ended_at__isnull=False)
    if serves:
        return ended.exclude(owner__in=Process.objects.filter(serves=False).values("id"))
    return ended.filter(owner=process)


def take_owed(tx: Transaction, serves: bool) -> list[Call]:
    """The rows as they were. No other process can take them after this."""
    calls = list(owed(tx.process, serves).defer(*_UNUSED).order_by("ended_at")[:_BATCH])
    Call.objects.filter(id__in=[call.id for call in calls]).update(trace=None)
    return calls
