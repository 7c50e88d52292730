"""Replaying the recorded calls against a draft catalog. Nothing is run, and nothing is written."""

import time
from collections import Counter
from dataclasses import replace
from functools import cache, partial

from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.replay import USUAL_CALLS, CallOutcome, ChangedCall, Replay
from toolhub.core.policy.visible import sees_tool
from toolhub.core.secrets.masking import mask
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.database import Database
from toolhub.runtime.gates.order import GATES
from toolhub.runtime.whatif.comparison import Comparison, Recorded
from toolhub.runtime.whatif.runs import RunHistories
from toolhub.store.models import Call
from toolhub.store.queries.rules import namesakes_among, replayable_calls

MOST_CALLS = 10_000
_MOST_SECONDS = 20
_LISTED_PER_OUTCOME = 50
_LISTED_FIELDS = ("id", "tool", "caller", "caller_id", "caller_kind", "user", "user_verified", "created_at")


def what_if(
    database: Database, actor: Caller, draft: Catalog, last: int = USUAL_CALLS, **only: str
) -> Replay:
    """What would become of the `last` calls if they were made again, now, under `draft`.

    `only` narrows them to those of a `tool`, or of a `caller` by name.
    """
    actor.require(Permission.READ)
    if not 1 <= last <= MOST_CALLS:
        raise InvalidInputError(f"What-if replays 1 to {MOST_CALLS:,} calls, not {last:,}.")
    current = database.refresh()
    return database.read_at_length(lambda: _replay(actor, current, draft, last, only))


def _replay(actor: Caller, current: Catalog, draft: Catalog, last: int, only: dict[str, str]) -> Replay:
    draft = replace(draft, namesakes=namesakes_among([rule.caller for rule in draft.rules]))
    comparison, replayed = Comparison(current, draft, timezone.now()), 0
    runs = RunHistories()
    counts: Counter[CallOutcome] = Counter()
    listed, deadline = [], time.monotonic() + _MOST_SECONDS
    for call in replayable_calls(actor, last, only):
        if time.monotonic() > deadline:
            break  # the report says how many calls it covers
        if not sees_tool(current, actor, call.tool):
            continue
        replayed += 1
        recorded = _recorded(call, current, runs)
        if difference := comparison.difference(recorded):
            counts[difference.after] += 1
            if counts[difference.after] <= _LISTED_PER_OUTCOME:
                about = {name: getattr(call, name) for name in _LISTED_FIELDS}
                listed.append(ChangedCall(**about, arguments=recorded.arguments, **vars(difference)))
    return Replay(replayed=replayed, counts=counts, calls=listed)


def _recorded(call: Call, catalog: Catalog, runs: RunHistories) -> Recorded:
    caller = catalog.caller(call.caller_id, call.caller)
    if not caller.may(Permission.CALL):  # it still stands for the traffic that it sent
        caller = replace(caller, role=Role.AGENT, namespaces=None, trusted=True)
    # Masked, or a reader's draft could ask about a secret attribute letter by letter.
    caller = replace(caller, expires_at=None, switched_off="", attributes=mask(dict(caller.attributes)))
    arguments = call.arguments if call.original_arguments is None else call.original_arguments
    context = SelectionContext(**call.context or {})
    passed = {gate.name: _passed(call, gate.name) for gate in GATES if gate.needs_code}
    started = cache(partial(runs.started_before, call))
    return Recorded(call.tool, caller, context, arguments, call.run_id, call.made_for, passed, started)


def _passed(call: Call, gate: str) -> bool | None:
    """What the record says of one gate. None when the call was refused before it."""
    if call.status != Status.REFUSED or call.hold_reason:
        return True
    if call.refused_by == gate:
        return False
    names = [each.name for each in GATES]
    return True if call.refused_by in names[names.index(gate) :] else None
