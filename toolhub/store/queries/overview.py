"""What the overview reads. No query grows with the history."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Count, Min

from toolhub.core.history.kinds import EventKind, EventTopic, kinds_about
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.breaker import BreakerState
from toolhub.store.models import Breaker, Call, Event, Plugin
from toolhub.store.queries.calls import calls_in_scope
from toolhub.store.queries.shell import pending_calls
from toolhub.store.queries.totals import ended_count

# Routine that would push people's changes out of a short list. The audit trail has it all.
_ROUTINE = (
    *kinds_about(EventTopic.PROCESS, EventTopic.NOTIFICATION, EventTopic.APPROVAL),
    EventKind.TOOL_REGISTERED,
    EventKind.PLUGIN_LOADED,
    EventKind.BREAKER_HALF_OPEN,
    EventKind.BREAKER_RESCHEDULED,
)
_SEARCH_DEPTH = 10_000


def waiting(reader: Caller, now: datetime) -> dict[str, Any]:
    return calls_in_scope(pending_calls(now), reader).aggregate(count=Count("id"), oldest=Min("created_at"))


def tripped_breakers(tools: Collection[str], limit: int) -> list[Breaker]:
    rows = Breaker.objects.filter(tool__in=list(tools)).exclude(state=BreakerState.CLOSED)
    return list(rows.order_by("-last_failure_at")[:limit])


def broken_plugins() -> list[Plugin]:
    return list(Plugin.objects.filter(present=True, unloaded=False).exclude(error="").order_by("name"))


def any_call_made() -> bool:
    """Totals outlive the calls that retention deletes."""
    return Call.objects.exists() or bool(ended_count())


def recent_changes(limit: int) -> list[Event]:
    latest = Event.objects.order_by("-revision")
    recent = latest.filter(revision__in=latest.values("revision")[:_SEARCH_DEPTH])
    return list(recent.exclude(kind__in=_ROUTINE)[:limit])
