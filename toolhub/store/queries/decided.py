"""What people have decided on each caller's calls of each tool. No query reads a call that ran unasked."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import connection
from django.db.models import Count

from toolhub.core.history.status import Status
from toolhub.core.policy.users import CallUser
from toolhub.store.models import Call, Decision, Event, Rule
from toolhub.store.models.calls import first_id_at

_LONGEST = 20_000  # of a call's arguments, or its context; a rule has no room for as much
_LATEST = f"""
    SELECT id, namespace, caller, "user", user_id, run_id, rule_id,
        SUBSTR(arguments, 1, {_LONGEST}), SUBSTR(context, 1, {_LONGEST})
    FROM toolhub_call WHERE tool = %s AND caller_id = %s AND action = '' AND {{}} AND id > %s
    ORDER BY id DESC LIMIT %s
"""


@dataclass
class Decided:
    """Counts of calls. One that some approved, and another then denied, is in both."""

    tool: str
    caller_id: str
    approved: int = 0
    denied: int = 0
    edited: int = 0


class DecidedCall(NamedTuple):
    id: str
    namespace: str
    caller: str
    user: CallUser
    run_id: str | None
    rule_id: int | None
    arguments: str  # as JSON, since many calls have the very same
    context: str | None


def decided() -> list[Decided]:
    """A running tool's own requests count too."""
    counted = {
        "approved": Call.objects.filter(approved_by__isnull=False),
        "denied": Call.objects.filter(status=Status.DENIED),
        "edited": Call.objects.filter(id__in=Decision.objects.filter(edited=True).values("call_id")),
    }
    found: dict[tuple[str, str], Decided] = {}
    for name, calls in counted.items():
        for tool, caller_id, count in calls.values_list("tool", "caller_id").annotate(n=Count("*")):
            setattr(found.setdefault((tool, caller_id), Decided(tool, caller_id)), name, count)
    return [found[each] for each in sorted(found)]


def ever_denied(tools: Collection[str]) -> set[tuple[str, str]]:
    """Each tool with a caller's id, or its name in old events. The audit trail outlives the calls."""
    events = Event.objects.filter(after={"status": Status.DENIED.value}, name__in=tools)
    return {
        (tool, data.get("caller_id") or data["caller"]) for tool, data in events.values_list("name", "data")
    }


def last_waivers() -> dict[tuple[str, str], datetime]:
    """When the newest lasting `allow` rule was added, by its tool and its caller."""
    rules = Rule.objects.filter(effect="allow", run_id="", expires_at=None).order_by("created_at")
    return {(tool, caller): at for tool, caller, at in rules.values_list("tool", "caller", "created_at")}


def latest_approved(tool: str, caller_id: str, most: int, since: datetime | None) -> list[DecidedCall]:
    """Newest first, and without those that are too large for a rule."""
    return _latest("approved_by IS NOT NULL", tool, caller_id, most, first_id_at(since) if since else "")


def latest_denied(tool: str, caller_id: str, most: int) -> list[DecidedCall]:
    return _latest("status = 'denied'", tool, caller_id, most, "")


def _latest(test: str, tool: str, caller_id: str, most: int, after: str) -> list[DecidedCall]:
    # By hand, since it is asked for each of hundreds of suggestions, and building it would cost the most.
    with connection.cursor() as cursor:
        rows = cursor.execute(_LATEST.format(test), [tool, caller_id, after, most]).fetchall()
    return [
        DecidedCall(id, namespace, caller, CallUser(user or "", user_id), run_id, rule_id, sent, context)
        for id, namespace, caller, user, user_id, run_id, rule_id, sent, context in rows
        if sent and len(sent) < _LONGEST and len(context or "") < _LONGEST
    ]
