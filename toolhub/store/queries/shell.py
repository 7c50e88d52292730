"""What the frame around every page reads."""

from collections.abc import Collection
from datetime import datetime

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import Count, QuerySet
from django.utils import timezone

from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import OPEN, Status
from toolhub.core.policy.callers import Caller, Role
from toolhub.store.models import Call, Event
from toolhub.store.queries.calls import calls_in_scope
from toolhub.store.queries.totals import ended_count


def pending_calls(now: datetime) -> QuerySet[Call]:
    return Call.objects.filter(status=Status.PENDING, expires_at__gt=now)


def pending_count(reader: Caller, now: datetime) -> int:
    return calls_in_scope(pending_calls(now), reader).count()


def call_activity() -> object:
    """A value that changes whenever a call starts, moves on or ends, or its caller comes or goes."""
    # Apart, so that each is answered from an index.
    now = timezone.now()
    awaited = pending_calls(now).filter(awaited_until__gt=now).count()
    open_calls = Call.objects.filter(status__in=OPEN).values_list("status")
    return ended_count(), sorted(open_calls.annotate(Count("id"))), awaited


def live_sessions(keys: Collection[str], now: datetime) -> set[str]:
    return set(Session.objects.filter(pk__in=keys, expire_date__gt=now).values_list("pk", flat=True))


def people_by_id(ids: Collection[int]) -> dict[int, User]:
    return User.objects.select_related("person").in_bulk(ids)


def admins_ever_known() -> int:
    """Those created as one, and those who lost the role, since groups can give it to someone later."""
    created = Event.objects.filter(kind=EventKind.PERSON_CREATED).values_list("after", flat=True)
    changed = Event.objects.filter(kind=EventKind.PERSON_CHANGED).values_list("before", flat=True)
    return sum((each or {}).get("role") == Role.ADMIN for each in (*created, *changed))
