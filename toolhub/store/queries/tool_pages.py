"""What the list of tools and a tool's own page read beside the catalog."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet, Sum

from toolhub.core.history.kinds import EventKind
from toolhub.core.history.status import FAILURES
from toolhub.store.models import CallTotal, Condition, Event, Namespace
from toolhub.store.queries.audit_subjects import revisions_of_tool
from toolhub.store.queries.totals import Period

_FAILED = Q(status__in=FAILURES)
_TRANSITIONS = (
    EventKind.BREAKER_OPENED,
    EventKind.BREAKER_HALF_OPEN,
    EventKind.BREAKER_CLOSED,
    EventKind.BREAKER_RESET,
)
_RECENT = 8


class Activity(NamedTuple):
    """Counts for each step of a period, oldest first."""

    calls: list[int]
    failures: list[int]

    @property
    def total(self) -> int:
        return sum(self.calls)


def activity(tools: Collection[str], period: Period, now: datetime) -> dict[str, Activity]:
    """The database adds the latency buckets up, which a whole page of tools makes worthwhile."""
    step, points = period
    first = (int(now.timestamp()) // step - points + 1) * step
    found = {tool: Activity([0] * points, [0] * points) for tool in tools}
    rows = CallTotal.objects.filter(span=step, tool__in=tools, start__range=(first, now.timestamp()))
    sums = rows.values_list("tool", "start").annotate(all=Sum("count"), bad=Sum("count", filter=_FAILED))
    for tool, start, calls, failures in sums:
        found[tool].calls[(start - first) // step] += calls
        found[tool].failures[(start - first) // step] += failures or 0
    return found


def usage(*, failures_only: bool = False) -> dict[str, int]:
    """Each tool's calls, over all time."""
    rows = CallTotal.objects.filter(_FAILED if failures_only else Q(), span=0)
    return dict(rows.values_list("tool").annotate(Sum("count")))


def namespace_descriptions() -> dict[str, str]:
    return dict(Namespace.objects.values_list("name", "description"))


def stored_conditions(tool: str) -> list[Condition]:
    return list(Condition.objects.filter(tool__name=tool))


def stored_condition(tool: str, condition_id: int) -> Condition | None:
    return Condition.objects.filter(tool__name=tool, pk=condition_id).first()


def breaker_timeline(tool: str) -> list[Event]:
    return _latest(Event.objects.filter(name=tool, kind__in=_TRANSITIONS).values("revision"))


def tool_changes(tool: str) -> list[Event]:
    """Its breaker has a timeline of its own."""
    return _latest(revisions_of_tool(tool, with_breaker=False))


def _latest(revisions: QuerySet[Event, Any]) -> list[Event]:
    """As a subquery, or SQLite would save itself the sorting and read all of the tool's approvals."""
    return list(Event.objects.filter(revision__in=revisions).order_by("-revision")[:_RECENT])
