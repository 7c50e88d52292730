"""What the overview reads. No query grows with the history."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Count, Max, Q, Sum

from toolhub.core.history.status import OPEN, RAN, Status
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.breaker import BreakerState
from toolhub.store.models import BlockedTotal, Breaker, Call, CallerTotal, Plugin
from toolhub.store.models.calls import first_id_at, moment_of
from toolhub.store.models.hourly_totals import WHOLE_HUB
from toolhub.store.queries.calls import calls_in_scope
from toolhub.store.queries.totals import ended_count

LATEST_CALLS = 100


@dataclass
class Activity:
    """How one caller's calls have ended, and how many are still open."""

    caller_id: str
    name: str
    succeeded: int = 0
    failed: int = 0
    blocked: int = 0
    running: int = 0
    waiting: int = 0

    @property
    def calls(self) -> int:
        return self.succeeded + self.failed + self.blocked + self.running + self.waiting


class LatestWork(NamedTuple):
    tools: list[tuple[str, int]]  # those that ran, the commonest first
    last_at: datetime | None


class Blocked(NamedTuple):
    cause: str
    subject: str
    calls: int
    last: Call | None  # without its large columns


def _totals_of(reader: Caller, since: int) -> Q:
    namespaces = [WHOLE_HUB] if reader.namespaces is None else reader.namespaces - {WHOLE_HUB}
    return Q(namespace__in=namespaces, start__gte=since)


def activity(reader: Caller, since: int) -> dict[str, Activity]:
    """By the caller's id."""
    totals = CallerTotal.objects.filter(_totals_of(reader, since)).values_list("caller_id")
    rows = totals.annotate(Max("caller"), Sum("succeeded"), Sum("failed"), Sum("blocked"))
    found = {row[0]: Activity(*row) for row in rows}
    open_calls = calls_in_scope(Call.objects.filter(status__in=OPEN, action=""), reader)
    for caller_id, name, status, count in open_calls.values_list("caller_id", "caller", "status").annotate(
        Count("id")
    ):
        each = found.setdefault(caller_id, Activity(caller_id, name))
        if status == Status.RUNNING:
            each.running += count
        else:
            each.waiting += count
    return found


def latest_work(reader: Caller, caller: Activity, since: int) -> LatestWork:
    """From its latest calls alone: totals for each caller and tool could be as many as the calls."""
    first = first_id_at(datetime.fromtimestamp(since, UTC))
    latest = Call.objects.filter(caller=caller.name, id__gte=first).order_by("-id")
    columns = latest.values_list("id", "tool", "status", "action", "namespace", "caller_id", named=True)
    calls = [
        call
        for call in columns[:LATEST_CALLS]
        if call.caller_id == caller.caller_id and reader.reaches(call.namespace)
    ]
    tools = Counter(call.tool for call in calls if call.status in RAN and not call.action)
    return LatestWork(tools.most_common(), moment_of(calls[0].id) if calls else None)


def blocked(reader: Caller, since: int, limit: int) -> tuple[list[Blocked], int]:
    """The causes that blocked most, and how many calls were blocked in all."""
    totals = BlockedTotal.objects.filter(_totals_of(reader, since))
    causes = totals.values_list("cause", "subject").annotate(calls=Sum("count"), last=Max("last_call_id"))
    rows = list(causes.order_by("-calls", "-last")[:limit])
    shown = (
        "tool",
        "namespace",
        "caller",
        "caller_id",
        "rule",
        "rule_id",
        "error_message",
        "ended_at",
        "repeated_at",
    )
    calls = calls_in_scope(Call.objects.only(*shown), reader).in_bulk([row[3] for row in rows])
    found = [Blocked(cause, subject, count, calls.get(last)) for cause, subject, count, last in rows]
    return found, totals.aggregate(calls=Sum("count", default=0))["calls"]


def tripped_breakers(tools: Collection[str], limit: int) -> list[Breaker]:
    rows = Breaker.objects.filter(tool__in=list(tools)).exclude(state=BreakerState.CLOSED)
    return list(rows.order_by("-last_failure_at")[:limit])


def broken_plugins() -> list[Plugin]:
    return list(Plugin.objects.filter(present=True, unloaded=False).exclude(error="").order_by("name"))


def any_call_made() -> bool:
    """Totals outlive the calls that retention deletes."""
    return Call.objects.exists() or bool(ended_count())
