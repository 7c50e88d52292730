"""What an event changed, field by field."""

from collections.abc import Collection, Mapping
from typing import Any


def changed_fields(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    return [name for name in after if before.get(name) != after[name]]


def sides_of(
    fields: Collection[str], before: Mapping[str, Any], after: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """An event's `before` and `after`, which hold only the fields that it is about."""
    return {name: before.get(name) for name in fields}, {name: after[name] for name in fields}
