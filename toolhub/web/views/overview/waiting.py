"""The oldest of the calls that this person can decide."""

from typing import Any

from django.utils import timezone

from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.hub import Hub
from toolhub.store.queries.inbox import backlog, held_calls
from toolhub.web.live.regions import region
from toolhub.web.views.approvals.inbox import listed_calls

_MOST_LISTED = 4
_READ_LENGTH = 300


@region("overview/_waiting.html", calls=True, scoped=True, personal=True)
def waiting(hub: Hub, viewer: Caller) -> dict[str, Any]:
    calls, others = listed_calls(hub, viewer, {}, timezone.now())
    counted = backlog(calls)
    if not (counted["count"] and viewer.may(Permission.DECIDE)):
        return {"others": others + counted["count"]}
    held = held_calls(viewer, calls, _MOST_LISTED, _READ_LENGTH).items
    return {"held": held, "backlog": counted, "others": others}
