"""Adding calls to their runs' rows. Plain SQL, because this runs for every call."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from toolhub.core import limits
from toolhub.core.secrets.masking import hides_more
from toolhub.core.values.jsonvalues import compact, storable
from toolhub.store.models import Call
from toolhub.store.models.runs import Counts
from toolhub.store.queries.runs import PAUSE
from toolhub.store.transaction import Transaction

_READ = 'SELECT run_id, caller_id, id, counts, "user", asked FROM toolhub_run WHERE '
_NAMED = _READ + "run_id IN ({}) AND caller_id IN ({})"
# The earliest that reaches the call, so that a call which has waited for long still finds its own.
_UNNAMED = _READ + 'run_id IS NULL AND caller_id = %s AND last_at > %s AND "user" {} ORDER BY last_at LIMIT 1'
_INSERT = """
    INSERT INTO toolhub_run (
        caller_id, caller, run_id, "user", user_verified, has_other_users, asked, counts, started_at, last_at
    ) VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_UPDATE = """
    UPDATE toolhub_run SET counts = %s, last_at = CASE WHEN last_at > %s THEN last_at ELSE %s END
    WHERE id = %s
"""
_NAME_USER = 'UPDATE toolhub_run SET "user" = %s, user_verified = %s WHERE id = %s'
_NOTE_OTHER_USERS = "UPDATE toolhub_run SET has_other_users = TRUE WHERE id = %s"
_NOTE_ASKED = "UPDATE toolhub_run SET asked = %s WHERE id = %s"

_Key = tuple[str | None, str, str | None]  # the run id, the caller's id and, without a run id, the user


class Counted(NamedTuple):
    call: Call
    counts: Counts
    may_begin_a_run: bool = True


def count_in_runs(tx: Transaction, entries: Iterable[Counted]) -> None:
    groups: dict[_Key, list[Counted]] = defaultdict(list)
    for each in entries:
        call = each.call
        groups[call.run_id, storable(call.caller_id), None if call.run_id else call.user].append(each)
    as_stored = tx.connection.ops.adapt_datetimefield_value
    rows, new, changed = _read(tx, groups), [], []
    for key, group in groups.items():
        calls = [each.call for each in group]
        times = [call.created_at for call in calls]
        last, users = as_stored(max(times)), [call for call in calls if call.user]
        if key in rows:
            pk, counts, user, known = rows[key]
            changed.append((_added(json.loads(counts), group), last, last, pk))
            _note_users(tx, pk, user, users)
            if (asked := _asked(calls, known)) != known:
                tx.cursor.execute(_NOTE_ASKED, [asked, pk])
        elif any(each.may_begin_a_run for each in group):
            first = (users or calls)[0]
            has_others = any(call.user != first.user for call in users)
            who = (key[1], storable(first.caller), first.run_id, first.user)
            facts = (first.user_verified, has_others, _asked(calls, None), _added({}, group))
            new.append((*who, *facts, as_stored(min(times)), last))
    for statement, values in ((_UPDATE, changed), (_INSERT, new)):
        if values:
            tx.cursor.executemany(statement, values)


def _read(tx: Transaction, groups: dict[_Key, list[Counted]]) -> dict[_Key, Any]:
    rows: dict[_Key, Any] = {}
    if named := [key for key in groups if key[0]]:
        run_ids, callers = {key[0] for key in named}, {key[1] for key in named}
        places = (", ".join(["%s"] * len(values)) for values in (run_ids, callers))
        tx.cursor.execute(_NAMED.format(*places), [*run_ids, *callers])
        rows = {(run_id, caller_id, None): row for run_id, caller_id, *row in tx.cursor.fetchall()}
    for key, group in groups.items():
        run_id, caller_id, user = key
        if not run_id:
            since = tx.connection.ops.adapt_datetimefield_value(group[0].call.created_at - PAUSE)
            test, values = ("= %s", [user]) if user else ("IS NULL", [])
            tx.cursor.execute(_UNNAMED.format(test), [caller_id, since, *values])
            if row := tx.cursor.fetchone():
                rows[key] = row[2:]
    return rows


def _added(counts: dict[str, Any], group: list[Counted]) -> str:
    parts = defaultdict(list, {namespace: [part] for namespace, part in counts.items()})
    for each in group:
        parts[each.call.namespace].append(each.counts)
    return compact({namespace: Counts.sum_of(each) for namespace, each in parts.items()})


def _asked(calls: list[Call], known: str | None) -> str | None:
    """The first question. A secret in it is masked only by the call that has it among its arguments."""
    for call in calls:
        if call.context and (said := str(call.context.get("input") or "").strip()):
            start = said[: limits.ASKED_LENGTH] + ("…" if len(said) > limits.ASKED_LENGTH else "")
            if not known or hides_more(start, known):
                known = storable(start)
    return known


def _note_users(tx: Transaction, pk: int, known: str | None, users: list[Call]) -> None:
    if users and not known:
        known = users[0].user
        tx.cursor.execute(_NAME_USER, [known, users[0].user_verified, pk])
    if any(call.user != known for call in users):
        tx.cursor.execute(_NOTE_OTHER_USERS, [pk])
