"""What the list of tools and a tool's own page read beside the catalog."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, Sum

from toolhub.core.history.kinds import EventKind, EventTopic, kinds_about
from toolhub.core.history.status import FAILURES
from toolhub.store.models import CallTotal, Condition, Event, Namespace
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
    return _latest(tool, Q(kind__in=_TRANSITIONS))


def tool_changes(tool: str) -> list[Event]:
    return _latest(tool, Q(kind__in=kinds_about(EventTopic.TOOL, EventTopic.CONDITION)))


def _latest(name: str, kinds: Q) -> list[Event]:
    return list(Event.objects.filter(kinds, name=name).order_by("-revision")[:_RECENT])
