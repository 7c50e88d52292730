"""Who decided calls, and how the calls stand since."""

from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.apps import app_id
from toolhub.store.models import Call, Decision, Event
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.history import Brief, briefs_by_id


class Decided(NamedTuple):
    call: Brief
    decision: Decision | None
    is_edited: bool


def statuses(ids: Collection[str]) -> set[str]:
    """Of the calls that may move on by themselves. One that its app has left stays as it is."""
    is_awaited = Q(awaited_until__gt=timezone.now())
    moving = Call.objects.filter(is_awaited | ~Q(owner__startswith=app_id()), id__in=ids)
    return set(moving.values_list("status", flat=True).distinct())


def decided(ids: Collection[str]) -> list[Decided]:
    """Oldest first."""
    calls = briefs_by_id(ids)
    decisions = {each.call_id: each for each in Decision.objects.filter(call__in=ids, final=True)}
    edited = set(Call.objects.filter(id__in=ids, original_arguments__isnull=False).values_list("id"))
    return [Decided(calls[each], decisions.get(each), (each,) in edited) for each in sorted(calls)]


def approved_since(revision: int, wanted: CallFilter) -> list[str]:
    """The ids of the matching calls that were approved after that revision."""
    events = Event.objects.filter(revision__gt=revision, kind=EventKind.APPROVAL_DECIDED)
    ids = [data["call_id"] for data in events.values_list("data", flat=True) if data["approved"]]
    columns = {name: value for name, value in wanted.columns.items() if name != "status"}
    return list(Call.objects.filter(id__in=ids, **columns).values_list("id", flat=True))
