"""Adding, changing and removing the destinations of notifications. No event holds an address."""

from collections.abc import Mapping
from typing import Any

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.store.models import Destination
from toolhub.store.queries.notifications import destination_named
from toolhub.store.transaction import Transaction

MOST_DESTINATIONS = 100


def _described(row: Destination) -> dict[str, Any]:
    return {"kind": row.kind, "topics": row.topics, "group": row.group, "enabled": row.enabled}


def _check_topics(row: Destination) -> None:
    if row.group and row.topics != ["approval"]:
        raise InvalidInputError(
            f"A destination for the group {row.group!r} takes only the topic 'approval'. "
            "Add another destination for the other topics."
        )


def add(tx: Transaction, fields: Mapping[str, Any]) -> Destination:
    if Destination.objects.filter(name=fields["name"]).exists():
        raise InvalidInputError(f"There is already a destination named {fields['name']!r}.")
    if Destination.objects.count() >= MOST_DESTINATIONS:
        raise TooLargeError(f"This hub is at the limit of {MOST_DESTINATIONS} destinations.")
    row = Destination(
        **fields, created_by=tx.actor.name, created_at=tx.now, cursor=tx.revision, due_at=tx.now
    )
    _check_topics(row)
    row.save()
    tx.record(EventKind.NOTIFICATION_ADDED, row.name, after=_described(row))
    return row


def change(tx: Transaction, name: str, fields: Mapping[str, Any]) -> Destination:
    row = destination_named(name)
    before = _described(row)
    for field, value in fields.items():
        setattr(row, field, value)
    _check_topics(row)
    after = _described(row)
    if row.enabled and not before["enabled"]:
        row.cursor = tx.revision
        row.batch_end = None
        row.attempts = 0
        row.due_at = tx.now
    if "sealed" in fields:
        row.attempts = 0
        row.due_at = tx.now
        # How the old address fared says nothing of the new one.
        row.last_sent_at = None
        row.last_error = ""
        row.failing_since = None
        before["address"], after["address"] = "the old one", "a new one"
    if changed := changed_fields(before, after):
        row.save()
        tx.record(EventKind.NOTIFICATION_CHANGED, name, *sides_of(changed, before, after))
    return row


def remove(tx: Transaction, name: str) -> None:
    row = destination_named(name)
    tx.record(EventKind.NOTIFICATION_REMOVED, name, before=_described(row))
    row.delete()
