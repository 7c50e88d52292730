"""Replaying the recorded calls against a draft catalog. Nothing is run, and nothing is written."""

import time
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.replay.comparison import Comparison, Fate, Recorded
from toolhub.core.replay.report import ChangedCall, Replay
from toolhub.core.secrets.masking import mask
from toolhub.core.tools.conditions import SelectionContext
from toolhub.store.models import Call
from toolhub.store.queries.rules import replayable_calls

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

USUAL_CALLS = 1_000
MOST_CALLS = 10_000
_MOST_SECONDS = 20
_LISTED_PER_FATE = 50


def what_if(hub: "Hub", actor: Caller, draft: Catalog, last: int = USUAL_CALLS) -> Replay:
    """What would become of the `last` calls if they were made again, now, under `draft`."""
    actor.require(Permission.READ)
    if not 1 <= last <= MOST_CALLS:
        raise InvalidInputError(f"What-if replays 1 to {MOST_CALLS:,} calls, not {last:,}.")
    current = hub.refresh()
    return hub.read_at_length(lambda: _replay(actor, current, draft, last))


def _replay(actor: Caller, current: Catalog, draft: Catalog, last: int) -> Replay:
    comparison, replayed = Comparison(current, draft, timezone.now()), 0
    counts: Counter[Fate] = Counter()
    listed, deadline = [], time.monotonic() + _MOST_SECONDS
    for call in replayable_calls(actor, last):
        if time.monotonic() > deadline:
            break  # the report says how many calls it covers
        if call.tool not in current.tools:
            continue
        replayed += 1
        recorded = _recorded(call, current)
        if difference := comparison.difference(recorded):
            counts[difference.after] += 1
            if counts[difference.after] <= _LISTED_PER_FATE:
                about = {name: getattr(call, name) for name in ("id", "tool", "caller", "created_at")}
                listed.append(ChangedCall(**about, arguments=recorded.arguments, **vars(difference)))
    return Replay(replayed=replayed, counts=counts, calls=listed)


def _recorded(call: Call, catalog: Catalog) -> Recorded:
    # A key that has ended since still stands for the traffic that it sent.
    key = catalog.keys_by_id.get(call.caller_id)
    caller = Caller(call.caller_id, call.caller)
    if key:  # masked, or a reader's draft could ask about a secret attribute letter by letter
        caller = replace(key, expires_at=None, attributes=mask(dict(key.attributes)))
    arguments = call.arguments if call.original_arguments is None else call.original_arguments
    context = SelectionContext(**call.context or {})
    return Recorded(call.tool, caller, context, arguments, call.run_id, *_gates_passed(call))


def _gates_passed(call: Call) -> tuple[bool | None, bool | None]:
    """What the record says of the two gates that only the tool's code can ask: predicates, and arguments."""
    if call.status != Status.REFUSED or call.hold_reason or call.rule:
        return True, True
    if call.error_code == "invalid_arguments":
        return True, False
    if call.error_code == "condition_failed":
        return (False if " (Python)`" in call.error_message else None), None
    return (None, None) if call.error_code in ("disabled", "forbidden") else (True, True)
