"""Counts and latencies from the running totals, at a cost that does not grow with the history."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Max, Min, Sum

from toolhub.core.history import latency
from toolhub.core.history.status import FAILURES, RAN
from toolhub.store.models import CallTotal

ALL_TOOLS = ""
_KEYS = ("start", "status", "bucket")
_SETTLED_SECONDS = 60  # by then, every process has written the calls that ended in a step
_Row = tuple[Any, ...]


class Period(NamedTuple):
    step: int  # seconds to a point, and the span of the totals that it is read from
    points: int


PERIODS = {"hour": Period(60, 60), "day": Period(3600, 24), "week": Period(14_400, 42)}


@dataclass
class Tally:
    """The calls of one step of a chart."""

    start: int = 0  # Unix seconds
    statuses: Counter[str] = field(default_factory=Counter)
    bins: dict[int, latency.Bin] = field(default_factory=dict)  # of the calls that ran, by bucket

    @property
    def calls(self) -> int:
        return self.statuses.total()

    @property
    def ran(self) -> int:
        return sum(self.statuses[status] for status in RAN)

    @property
    def failures(self) -> int:
        return sum(self.statuses[status] for status in FAILURES)

    def percentile(self, fraction: float) -> float | None:
        return latency.percentile(self.bins.values(), fraction)

    def add(self, bucket: int, more: latency.Bin) -> None:
        self.bins[bucket] = self.bins[bucket].merged(more) if bucket in self.bins else more


@dataclass
class Lifetime:
    statuses: Counter[str] = field(default_factory=Counter)
    buckets: Counter[int] = field(default_factory=Counter)  # of the calls that ran, by coarse bucket
    seconds: float = 0


def combined(tallies: Collection[Tally]) -> Tally:
    whole = Tally()
    for each in tallies:
        whole.statuses.update(each.statuses)
        for bucket, more in each.bins.items():
            whole.add(bucket, more)
    return whole


def series(tools: str | Collection[str], period: Period, now: datetime) -> list[Tally]:
    """For a tool, `ALL_TOOLS` or several tools together, a tally for each step, oldest first."""
    first = (int(now.timestamp()) // period.step - period.points + 1) * period.step
    tallies = [Tally(first + index * period.step) for index in range(period.points)]
    rows = _rows(tools, period.step, first, now)
    for start, status, bucket, count, seconds, fastest, slowest in rows:
        tally = tallies[min((start - first) // period.step, period.points - 1)]
        tally.statuses[status] += count
        if status in RAN and bucket != latency.UNTIMED:
            if fastest is None:  # the mean is all that older totals know of their calls
                fastest = slowest = seconds / count
            tally.add(bucket, latency.Bin(count, fastest, slowest))
    return tallies


def _rows(tools: str | Collection[str], step: int, first: int, now: datetime) -> Iterable[_Row]:
    if isinstance(tools, str):
        rows = CallTotal.objects.filter(span=step, tool=tools, start__gte=first)
        return rows.values_list(*_KEYS, "count", "seconds", "fastest", "slowest")
    names, settled = frozenset(tools), (int(now.timestamp()) - _SETTLED_SECONDS) // step * step
    return [*_settled_sums(names, step, first, settled), *_sums(names, span=step, start__gte=settled)]


@lru_cache(maxsize=32)
def _settled_sums(tools: frozenset[str], step: int, first: int, end: int) -> list[_Row]:
    """A week of a thousand tools takes a second to add up, and a step that is over does not change."""
    return _sums(tools, span=step, start__gte=first, start__lt=end)


def _sums(tools: Collection[str], **when: int) -> list[_Row]:
    rows = CallTotal.objects.filter(tool__in=tools, **when).values_list(*_KEYS)
    return list(rows.annotate(Sum("count"), Sum("seconds"), Min("fastest"), Max("slowest")))


def lifetime(tools: Collection[str] | None = None) -> dict[str, Lifetime]:
    """Every ended call so far, for some tools or for all, `ALL_TOOLS` among them."""
    rows = CallTotal.objects.filter(span=0, **({} if tools is None else {"tool__in": tools}))
    found: dict[str, Lifetime] = defaultdict(Lifetime)
    for tool, status, bucket, count, seconds in rows.values_list(
        "tool", "status", "bucket", "count", "seconds"
    ):
        found[tool].statuses[status] += count
        if status in RAN and bucket != latency.UNTIMED:
            found[tool].buckets[bucket] += count
            found[tool].seconds += seconds
    return found


def ended_count() -> int:
    """Grows whenever any call ends: a cheap way to notice activity."""
    return CallTotal.objects.filter(span=0, tool=ALL_TOOLS).aggregate(count=Sum("count"))["count"] or 0
