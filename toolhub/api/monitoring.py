"""`/healthz` and `/metrics`. The figures are the database's, so any worker gives the same ones."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from django.db.models import Count, Min
from django.http import HttpResponse, JsonResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from toolhub.core.errors import UnavailableError
from toolhub.core.history import latency
from toolhub.core.history.status import OPEN, Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import govern
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.hub import Hub
from toolhub.store.disk.watch import DiskState, Level
from toolhub.store.models import Call
from toolhub.store.queries.processes import server_count
from toolhub.store.queries.totals import ALL_TOOLS, lifetime

_HEALTH_SECONDS = 3


async def health(hub: Hub) -> HttpResponse:
    """Ready means that calls can be recorded. It needs no key, so it gives no detail."""
    disk = hub.database.disk
    try:
        async with asyncio.timeout(_HEALTH_SECONDS):
            await hub.check_database()
    except (UnavailableError, TimeoutError):
        if not disk.state.is_full:
            raise UnavailableError("The database is unavailable.", retry_after=1) from None
    if (state := disk.state).is_full:
        raise UnavailableError(state.cause, retry_after=1)
    return JsonResponse({"status": "ok"} | ({"warning": state.cause} if state.is_short else {}))


def metrics(hub: Hub, actor: Caller) -> HttpResponse:
    actor.require_over(Permission.READ)
    return HttpResponse(
        generate_latest(_Figures(hub.catalog, hub.database.disk.look())), CONTENT_TYPE_PLAIN_0_0_4
    )


@dataclass
class _Figures:
    catalog: Catalog
    disk: DiskState

    def collect(self) -> Iterator[Metric]:
        yield from _ended_calls()
        yield from _open_calls()
        yield from _tools(self.catalog)
        yield from _disk(self.disk)
        yield GaugeMetricFamily("toolhub_paused", "1 while Pause all holds.", bool(self.catalog.pause))
        yield GaugeMetricFamily("toolhub_servers", "Server processes that hold a lease.", server_count())


def _ended_calls() -> Iterator[Metric]:
    counts = CounterMetricFamily("toolhub_calls", "Calls that have ended.", labels=["tool", "status"])
    times = HistogramMetricFamily("toolhub_call_seconds", "How long functions ran.", labels=["tool"])
    bounds = [*map(str, latency.BOUNDS), "+Inf"]
    for tool, tally in lifetime().items():
        if tool != ALL_TOOLS:
            for status, count in tally.statuses.items():
                counts.add_metric([tool, status], count)
            below = accumulate(tally.buckets[index] for index in range(len(bounds)))
            times.add_metric([tool], list(zip(bounds, below, strict=True)), tally.seconds)
    yield counts
    yield times


def _open_calls() -> Iterator[Metric]:
    rows = (
        Call.objects.filter(status__in=OPEN).values("status").annotate(n=Count("id"), first=Min("created_at"))
    )
    found = {row["status"]: row for row in rows}
    counts = GaugeMetricFamily("toolhub_open_calls", "Calls that have not ended.", labels=["status"])
    for status in OPEN:
        counts.add_metric([status], found[status]["n"] if status in found else 0)
    yield counts
    age = (timezone.now() - found[Status.PENDING]["first"]).total_seconds() if Status.PENDING in found else 0
    yield GaugeMetricFamily("toolhub_oldest_pending_seconds", "Age of the oldest pending call.", age)


def _disk(disk: DiskState) -> Iterator[Metric]:
    levels = GaugeMetricFamily("toolhub_disk_state", "1 for its state. Full refuses calls.", labels=["state"])
    for level in Level:
        levels.add_metric([level], level == disk.level)
    yield levels
    if space := disk.space:
        yield GaugeMetricFamily("toolhub_disk_room_bytes", "What the database can still take.", space.room)
        yield GaugeMetricFamily("toolhub_disk_floor_bytes", "The room that calls must leave.", space.floor)


def _tools(catalog: Catalog) -> Iterator[Metric]:
    now = timezone.now()
    enabled = GaugeMetricFamily("toolhub_tool_enabled", "1 when all its switches are on.", labels=["tool"])
    breakers = GaugeMetricFamily("toolhub_breaker_state", "1 for its state.", labels=["tool", "state"])
    for name, entry in catalog.tools.items():
        if entry.declaration:
            enabled.add_metric([name], not govern(catalog, name).off(now))
            for state in BreakerState:
                breakers.add_metric([name, state], state == catalog.breaker_state(name, now))
    yield enabled
    yield breakers
