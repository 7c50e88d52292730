"""The tools that a caller has started in a run."""

import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.db import connection
from django.db.backends.utils import CursorWrapper

from toolhub.core import limits
from toolhub.core.policy.earlier import Start, Started, run_began
from toolhub.store.models import Call, Decision
from toolhub.store.models.calls import first_id_at


class RunKey(NamedTuple):
    caller_id: str
    caller: str
    run_id: str | None

    @classmethod
    def of(cls, call: Call) -> "RunKey":
        return cls(call.caller_id, call.caller, call.run_id)

    @property
    def key(self) -> str:
        return json.dumps([self.caller_id, self.run_id])


def started_tools(run: RunKey, now: datetime) -> Started:
    with connection.cursor() as cursor:
        kept = kept_tools(cursor, run, now)
    return recorded_tools(run, now) if kept is None else kept


def kept_tools(cursor: CursorWrapper, run: RunKey, now: datetime) -> dict[str, Start] | None:
    # By hand, since each call of a run asks this under the lock.
    cursor.execute("SELECT tools FROM toolhub_startedtools WHERE run = %s", [run.key])
    if (row := cursor.fetchone()) is None:
        return None
    began = run_began(run.run_id, now)
    return {tool: Start(*start) for tool, start in json.loads(row[0]).items() if start[0] >= began}


def recorded_tools(run: RunKey, now: datetime) -> dict[str, Start]:
    """As `kept_tools`, from the calls themselves."""
    return dict(starts_since(run, run_began(run.run_id, now)))


def starts_since(run: RunKey, since: float) -> list[tuple[str, Start]]:
    """Every start, oldest first."""
    if run.run_id:
        sources = [Call.objects.filter(run_id=run.run_id)]
    else:
        moment = datetime.fromtimestamp(since, UTC)
        # A held call is older than its start.
        decided = Decision.objects.filter(at__gte=moment - timedelta(seconds=limits.APPROVED_SECONDS))
        sources = [
            Call.objects.filter(caller=run.caller, id__gte=first_id_at(moment)),
            Call.objects.filter(id__in=decided.values("call_id")),
        ]
    # Sifted here, or SQLite may read all of the caller's history by another index.
    starts = {
        Start(at.timestamp(), call_id): tool
        for calls in sources
        for call_id, caller_id, run_id, tool, at in calls.values_list(
            "id", "caller_id", "run_id", "tool", "started_at"
        )
        if at and (caller_id, run_id) == (run.caller_id, run.run_id)
    }
    return [(tool, start) for start, tool in sorted(starts.items()) if start.at >= since]
