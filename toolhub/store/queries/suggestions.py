"""What suggestions read about tools, and what people have done with earlier ones."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import OuterRef, Subquery, Sum

from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import RAN
from toolhub.store.models import AppliedSuggestion, Call, CallTotal, DismissedSuggestion, Event, Tool

_ARRIVALS = (
    EventKind.TOOL_REGISTERED,
    EventKind.TOOL_REDECLARED,
    EventKind.TOOL_ENABLED,
    EventKind.TOOL_DISABLED,
)


def times_run(tools: Collection[str]) -> dict[str, int]:
    """Since each was first called. One that never ran is left out."""
    totals = CallTotal.objects.filter(span=0, tool__in=tools, status__in=RAN)
    return dict(totals.values_list("tool").annotate(Sum("count")))


def last_unasked_runs(tools: Collection[str]) -> dict[str, datetime]:
    runs = Call.objects.filter(tool=OuterRef("name"), hold_reason="", started_at__isnull=False)
    latest = Subquery(runs.order_by("-id").values("created_at")[:1])
    rows = Tool.objects.filter(name__in=tools).annotate(at=latest).values_list("name", "at")
    return {name: at for name, at in rows if at}


def callable_only_after(moment: datetime) -> set[str]:
    """The tools that have since been registered, set up, or turned on after more than a day off."""
    found: set[str] = set()
    off_at: dict[str, datetime] = {}
    events = Event.objects.filter(kind__in=_ARRIVALS, at__gt=moment).order_by("revision")
    for kind, name, at, after in events.values_list("kind", "name", "at", "after"):
        if kind == EventKind.TOOL_DISABLED:
            off_at[name] = at
        elif kind == EventKind.TOOL_ENABLED:
            if name not in off_at or at - off_at[name] > timedelta(days=1):
                found.add(name)
        elif kind == EventKind.TOOL_REGISTERED or {"enabled", "needs_setup"}.intersection(after or ()):
            found.add(name)
    return found


def dismissals() -> dict[str, DismissedSuggestion]:
    return DismissedSuggestion.objects.in_bulk()


def applications(subjects: Collection[str] | None = None) -> list[AppliedSuggestion]:
    """Newest first."""
    rows = AppliedSuggestion.objects.order_by("-at", "subject")
    return list(rows if subjects is None else rows.filter(subject__in=subjects))
