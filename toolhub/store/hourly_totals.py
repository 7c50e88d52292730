"""Adding ended calls to the totals of their callers, and of what blocked them."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from toolhub.core.history.status import FAILURES, Status
from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.values.jsonvalues import storable
from toolhub.store.models import Call
from toolhub.store.models.hourly_totals import WHOLE_HUB

_ADD_TO_CALLERS = """
    INSERT INTO toolhub_callertotal (namespace, start, caller_id, caller, succeeded, failed, blocked)
    VALUES (%s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (namespace, start, caller_id) DO UPDATE
    SET succeeded = toolhub_callertotal.succeeded + excluded.succeeded,
        failed = toolhub_callertotal.failed + excluded.failed,
        blocked = toolhub_callertotal.blocked + excluded.blocked
"""
_ADD_TO_CAUSES = """
    INSERT INTO toolhub_blockedtotal (namespace, start, cause, subject, count, last_call_id)
    VALUES (%s, %s, %s, %s, %s, %s)
    ON CONFLICT (namespace, start, cause, subject) DO UPDATE
    SET count = toolhub_blockedtotal.count + excluded.count, last_call_id = excluded.last_call_id
"""
_SUCCEEDED, _FAILED, _BLOCKED = range(3)
_COLUMN_OF: dict[str, int] = {Status.SUCCEEDED: _SUCCEEDED} | dict.fromkeys(FAILURES, _FAILED)


class Ending(NamedTuple):
    call: Call
    status: str
    actor: Caller  # whose change ended it


def hour_of(moment: datetime) -> int:
    return int(moment.timestamp()) // 3600 * 3600


def add_to_hour(cursor: Any, moment: datetime, endings: Iterable[Ending]) -> None:
    callers: dict[tuple[str, str, str], list[int]] = defaultdict(lambda: [0, 0, 0])
    causes: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for ending in endings:
        call, column = ending.call, _COLUMN_OF.get(ending.status, _BLOCKED)
        for namespace in {WHOLE_HUB, call.namespace}:
            callers[namespace, call.caller_id, call.caller][column] += 1
            if column == _BLOCKED:
                causes[namespace, call.refused_by or str(ending.status), _subject(ending)].append(call.id)
    start = hour_of(moment)
    rows = [
        (namespace, start, storable(caller_id), storable(name), *counts)
        for (namespace, caller_id, name), counts in callers.items()
    ]
    if rows:
        cursor.executemany(_ADD_TO_CALLERS, rows)
    if causes:
        cursor.executemany(
            _ADD_TO_CAUSES,
            [
                (namespace, start, cause, storable(subject), len(ids), ids[-1])
                for (namespace, cause, subject), ids in causes.items()
            ],
        )


def _subject(ending: Ending) -> str:
    """Which one of its kind blocked the call. Never text that a caller made up, which would add rows."""
    call, status, actor = ending
    if status in (Status.DENIED, Status.CANCELLED):
        by_itself = actor.kind == CallerKind.SYSTEM or actor.id.startswith("process:")
        return "" if by_itself and status == Status.CANCELLED else actor.name
    match call.refused_by:
        case "rules":
            return str(call.rule_id or "")
        case "caller" | "scope" | "backlog" | "run":
            return call.caller_id
        case "limits":  # only its message names the limit, as in "Budget 'daily' is exhausted"
            return call.error_message.partition(" is ")[0]
        case "loaded" | "pause":
            return ""
    return call.tool if call.namespace else ""
