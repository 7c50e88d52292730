"""Counts and latencies from the running totals, at a cost that does not grow with the history."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Sum

from toolhub.core.history import latency
from toolhub.core.history.status import FAILURES, RAN
from toolhub.store.models import CallTotal

ALL_TOOLS = ""


class Period(NamedTuple):
    span: int  # of the stored totals that it is read from
    step: int  # seconds to a point
    points: int


PERIODS = {"hour": Period(60, 60, 60), "day": Period(3600, 3600, 24), "week": Period(3600, 4 * 3600, 42)}


@dataclass
class Tally:
    start: int = 0  # Unix seconds
    statuses: Counter[str] = field(default_factory=Counter)
    buckets: Counter[int] = field(default_factory=Counter)  # of the calls that ran
    seconds: float = 0

    @property
    def calls(self) -> int:
        return self.statuses.total()

    @property
    def failures(self) -> int:
        return sum(self.statuses[status] for status in FAILURES)

    def percentile(self, fraction: float) -> float | None:
        return latency.percentile(self.buckets, fraction)

    def add(self, status: str, bucket: int, count: int, seconds: float) -> None:
        self.statuses[status] += count
        if status in RAN:
            self.buckets[bucket] += count
            self.seconds += seconds


def combined(tallies: Collection[Tally]) -> Tally:
    whole = Tally()
    for each in tallies:
        whole.statuses.update(each.statuses)
        whole.buckets.update(each.buckets)
        whole.seconds += each.seconds
    return whole


def series(tools: Collection[str], period: Period, now: datetime) -> dict[str, list[Tally]]:
    """For each tool, or `ALL_TOOLS`, a tally for each step of the period, oldest first. One query."""
    first = (int(now.timestamp()) // period.step - period.points + 1) * period.step
    tallies = {tool: [Tally(first + index * period.step) for index in range(period.points)] for tool in tools}
    rows = CallTotal.objects.filter(span=period.span, tool__in=tools, start__gte=first)
    for tool, start, *counts in rows.values_list("tool", "start", "status", "bucket", "count", "seconds"):
        tallies[tool][min((start - first) // period.step, period.points - 1)].add(*counts)  # type: ignore[arg-type]
    return tallies


def lifetime(tools: Collection[str] | None = None) -> dict[str, Tally]:
    """Every ended call so far, for some tools or for all, `ALL_TOOLS` among them."""
    rows = CallTotal.objects.filter(span=0, **({} if tools is None else {"tool__in": tools}))
    tallies: dict[str, Tally] = defaultdict(Tally)
    for tool, *counts in rows.values_list("tool", "status", "bucket", "count", "seconds"):
        tallies[tool].add(*counts)  # type: ignore[arg-type]
    return tallies


def ended_count() -> int:
    """Grows whenever any call ends: a cheap way to notice activity."""
    return CallTotal.objects.filter(span=0, tool=ALL_TOOLS).aggregate(count=Sum("count"))["count"] or 0
