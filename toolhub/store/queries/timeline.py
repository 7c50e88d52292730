"""A stretch of one run, as its page tells it: a few queries, however long the run is."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Q, Subquery

from toolhub.core.history.kinds import EventTopic, kinds_about
from toolhub.core.policy.callers import Caller
from toolhub.store.models import Call, Decision, Event, Run
from toolhub.store.queries.calls import calls_in_scope
from toolhub.store.queries.history import partial_json, start_of
from toolhub.store.queries.runs import calls_of
from toolhub.store.queries.shell import pending_calls

_STARTS = {"arguments": 400, "result": 600, "context": 1000, "error_message": 400}
_FACTS = (
    *("id", "tool", "status", "action", "parent_id", "user", "user_id", "repeats", "rich", "redactions"),
    *("hold_reason", "rule", "rule_id", "refused_by", "created_at", "started_at", "ended_at"),
)
_MOST_STOPS = 20


@dataclass
class Entry:
    call: Call  # only its `_FACTS` are loaded
    arguments: Any  # these four are only the start
    result: Any
    context: Any
    error: str
    decisions: list[Decision]

    @property
    def waited(self) -> float | None:
        """Seconds for which it waited for a person, once that is over."""
        call = self.call
        end = next((each.at for each in self.decisions if each.final), call.ended_at)
        return (end - call.created_at).total_seconds() if call.hold_reason and end else None


class Stretch(NamedTuple):
    entries: list[Entry]  # oldest first
    stops: list[Event]  # its stops and their liftings, in the same time
    has_earlier: bool
    has_later: bool


def stretch_of(run: Run, reader: Caller, limit: int, *, before: str = "", after: str = "") -> Stretch:
    """The calls just before or just after one, or else the latest."""
    calls = calls_in_scope(Call.objects.filter(calls_of(run)), reader)
    if after:
        near, far = calls.filter(id__gt=after).order_by("id"), calls.filter(id__lte=after)
    else:
        near, far = (
            calls.filter(Q(id__lt=before) if before else Q()).order_by("-id"),
            calls.filter(id__gte=before),
        )
    ids = list(near.values_list("id", flat=True)[: limit + 1])
    has_more, has_others = len(ids) > limit, bool(before or after) and far.exists()
    has_earlier, has_later = (has_others, has_more) if after else (has_more, has_others)
    entries = _entries(ids[:limit])
    stops = Event.objects.filter(name=run.run_id, kind__in=kinds_about(EventTopic.RUN))
    if entries and has_earlier:
        earlier = calls.filter(id__lt=entries[0].call.id).order_by("-id")
        stops = stops.filter(at__gt=Subquery(earlier.values("created_at")[:1]))
    if entries and has_later:
        stops = stops.filter(at__lte=entries[-1].call.created_at)
    stops = stops.filter(at__gte=run.started_at).order_by("-revision")
    own = [each for each in stops[:_MOST_STOPS] if each.data["run"] == run.pk] if run.run_id else []
    return Stretch(entries, own[::-1], has_earlier, has_later)


def waiting_in(runs: list[Run], reader: Caller, now: datetime) -> dict[int, int]:
    """How many calls of each run wait for a person."""
    asked = [run for run in runs if run.totals.approvals]
    calls = calls_in_scope(pending_calls(now), reader).filter(caller_id__in={run.caller_id for run in asked})
    counts: dict[int, int] = defaultdict(int)
    by_key = defaultdict(list)
    for run in asked:
        by_key[run.caller_id, run.run_id].append(run)
    for caller_id, run_id, user, at in calls.values_list("caller_id", "run_id", "user", "created_at"):
        for run in by_key[caller_id, run_id]:
            counts[run.pk] += bool(run_id) or (run.user == user and run.started_at <= at <= run.last_at)
    return counts


def _entries(ids: list[str]) -> list[Entry]:
    decisions = defaultdict(list)
    for each in Decision.objects.filter(call_id__in=ids):
        decisions[each.call_id].append(each)
    starts = {f"{column}_start": start_of(column, length) for column, length in _STARTS.items()}
    rows: list[Any] = list(Call.objects.filter(id__in=ids).only(*_FACTS).annotate(**starts).order_by("id"))
    return [
        Entry(
            row,
            partial_json(row.arguments_start),
            partial_json(row.result_start),
            partial_json(row.context_start),
            row.error_message_start,
            decisions[row.id],
        )
        for row in rows
    ]
