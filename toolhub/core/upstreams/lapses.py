"""The operators' settings that were meant for an old definition, and end when a changed one is accepted."""

from collections.abc import Mapping
from typing import Any

from toolhub.core.tools.access import hinted_access
from toolhub.core.upstreams.definitions import Json, is_destructive


def lapsing(overrides: Mapping[str, Any], before: Json, after: Json, *, unread: bool) -> list[str]:
    """Only settings that make the tool more free. `unread` is for a change that no person has seen."""
    was, now = hinted_access(before.get("annotations")), hinted_access(after.get("annotations"))
    is_worse = (
        (now == "write" and was != "write")
        or (was == "read" and now != "read")
        or (is_destructive(after) and not is_destructive(before))
    )
    does_otherwise = any(before.get(part) != after.get(part) for part in ("description", "inputSchema"))
    ends = {
        "access": overrides.get("access") == "read" and (is_worse or (unread and does_otherwise)),
        "requires_approval": overrides.get("requires_approval") is False and is_worse,
    }
    return [setting for setting, lapses in ends.items() if lapses]
