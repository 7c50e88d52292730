"""Keeping the sign-offs of waiting calls in step with the settings, the rules and the people."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind, EventTopic
from toolhub.core.history.status import WAITING
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.policy.catalog import Catalog
from toolhub.runtime.database import Database
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.why.held import question_about
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction
from toolhub.store.writes import decisions
from toolhub.store.writes.decisions import Required

_BATCH = 50  # few enough that other calls do not notice the lock
_ANY_TOOL = ""
_DECIDING = frozenset(("approvers", "approvals", "namespace", "access", "tags"))  # of a tool's settings


def required_of(
    database: Database, registry: Toolset, catalog: Catalog, call: Call, seal: str | None
) -> Required:
    """What `catalog` asks of a waiting call, were these its sealed arguments."""
    sealed = database.vault.unseal_or_empty(seal) if seal and catalog.sign_off_rules else None
    question = question_about(database, registry, catalog, call, sealed or None)
    # A running tool's request has only the sign-off that it asked for.
    return Required.of(question.tool, () if call.action else question.sign_offs)


def review_waiting(database: Database, registry: Toolset, events: Sequence[Event]) -> None:
    """After a change, so that cards tell the truth. Each approval and each start checks again for itself."""
    catalog = database.catalog
    tools = _tools_touched(catalog, events)
    people = any(event.topic in (EventTopic.PERSON, EventTopic.KEY) for event in events)
    if not (tools or people):
        return
    waiting = Call.objects.filter(status__in=WAITING)
    with suppress(UnavailableError):
        # Sifted here: SQLite would read a tool's whole history to find its few waiting calls.
        rows = database.read(lambda: list(waiting.values_list("id", "tool", "sign_offs", "approved_by")))
        ids = [
            call_id
            for call_id, tool, sign_offs, approved_by in rows
            if tool in tools or _ANY_TOOL in tools or (people and sign_offs and approved_by)
        ]
        for start in range(0, len(ids), _BATCH):
            calls = database.read(partial(waiting.in_bulk, ids[start : start + _BATCH])).values()
            found = [(call, required_of(database, registry, catalog, call, call.sealed)) for call in calls]
            if changing := [(call, required) for call, required in found if required.could_change(call)]:
                database.commit(SYSTEM, partial(_review, changing))


def _tools_touched(catalog: Catalog, events: Sequence[Event]) -> set[str]:
    """Those that may have gained a sign-off."""
    rule_ids = {event.data.get("rule_id") for event in events if event.topic == EventTopic.RULE}
    tools = {rule.tool for rule in catalog.sign_off_rules if rule.id in rule_ids} if rule_ids else set()
    for event in events:
        entry = catalog.tools.get(event.name)
        is_change = event.kind in (EventKind.TOOL_CHANGED, EventKind.TOOL_REDECLARED)
        if entry and is_change and not _DECIDING.isdisjoint(event.after):
            tools.update([event.name] if entry.settings.sign_off or catalog.sign_off_rules else [])
    return tools


def _review(found: list[tuple[Call, Required]], tx: Transaction) -> None:
    now = Call.objects.filter(status__in=WAITING).in_bulk([call.id for call, _ in found])
    for judged, required in found:
        if (call := now.get(judged.id)) and call.edits == judged.edits and not call.is_overdue(tx.now):
            decisions.review(tx, call, required)
