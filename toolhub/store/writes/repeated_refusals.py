"""Counting a refusal on the row of an earlier one, so that an agent in a loop cannot fill the disk."""

from datetime import timedelta

from toolhub.core import limits
from toolhub.core.values.jsonvalues import digest
from toolhub.store.models import Call
from toolhub.store.models.calls import first_id_at
from toolhub.store.transaction import Transaction
from toolhub.store.writes.admission import insert

_RECENT = "repeat_cause IS NOT NULL AND id >= %s AND caller_id = %s"
_ADD = f"""
    UPDATE toolhub_call SET repeats = repeats + 1, repeated_at = %s
    WHERE {_RECENT} AND repeat_cause = %s RETURNING id
"""
_COUNT_CAUSES = f"SELECT COUNT(*) FROM toolhub_call WHERE {_RECENT}"


def save(tx: Transaction, call: Call) -> bool:
    """The refused call takes the id of the row that counts it. True if it becomes that row itself."""
    recent = [first_id_at(tx.now - timedelta(seconds=limits.REPEATS_SECONDS)), call.caller_id]
    tool = call.tool if call.namespace else ""  # every made-up name is the same mistake
    stopped = [call.run_id] if call.refused_by == "run" else []  # each stop is a cause of its own
    cause = [call.error_code, call.refused_by, tool, call.rule_id, call.user, *stopped]
    call.repeat_cause = digest(cause)[:32]
    if _add(tx, call, recent):
        return False
    tx.cursor.execute(_COUNT_CAUSES, recent)
    if tx.cursor.fetchone()[0] < limits.REPEAT_CAUSES:
        call.repeats = 0
        insert(tx, [call])
        return True
    call.repeat_cause = call.error_code
    if not _add(tx, call, recent):
        insert(tx, [_for_any_cause(call)])
    return False


def _add(tx: Transaction, call: Call, recent: list[str]) -> bool:
    now = tx.connection.ops.adapt_datetimefield_value(tx.now)
    tx.cursor.execute(_ADD, [now, *recent, call.repeat_cause])
    if found := tx.cursor.fetchall():
        call.id = found[0][0]
    return bool(found)


def _for_any_cause(call: Call) -> Call:
    """It stands for calls of many tools and users, so it shows nothing of any one."""
    shared = ("id", "status", "door", "caller_id", "caller", "error_code", "created_at", "ended_at")
    return Call.new(
        **{name: getattr(call, name) for name in shared},
        refused_by=call.refused_by,
        repeat_cause=call.repeat_cause,
        repeats=0,
        error_message="This caller was refused for too many different causes to keep a row for each.",
    )
