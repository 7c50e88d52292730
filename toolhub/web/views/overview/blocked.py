"""What kept calls from running today: the rule, switch, limit or person, with a link to it."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone

from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import sees_rule, sees_tool
from toolhub.core.text.labels import label
from toolhub.core.values.jsonvalues import digest
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.overview import Blocked, blocked
from toolhub.web.live.regions import region
from toolhub.web.views.overview.today import start_of_today

_MOST_LISTED = 6
# Their refusals name the very switch, limit or person. Those of other gates are written for a model.
_TOLD_BY_THEIR_MESSAGE = ("caller", "run", "scope", "pause", "switches", "limits", "backlog")


class Cause(NamedTuple):
    id: str
    calls: int
    verb: str
    what: str  # it follows "blocked by"
    detail: str
    link: str
    last: Call | None


@region("overview/_blocked.html", calls=True, scoped=True)
def blocked_today(hub: Hub, viewer: Caller, *, offset: int) -> dict[str, Any]:
    found, total = blocked(viewer, start_of_today(timezone.now(), offset), _MOST_LISTED)
    causes = [
        Cause(
            digest([each.cause, each.subject])[:12],
            each.calls,
            each.cause if each.cause in (Status.DENIED, Status.CANCELLED) else "blocked",
            *_in_words(hub.catalog, viewer, each),
            each.last,
        )
        for each in found
    ]
    return {"causes": causes, "total": total, "rest": max(total - sum(each.calls for each in found), 0)}


def _in_words(catalog: Catalog, viewer: Caller, each: Blocked) -> tuple[str, str, str]:
    cause, subject, _, last = each
    if cause == Status.DENIED:
        return subject or "a person", "", _calls(cause)
    if cause == Status.CANCELLED:
        return subject or "the hub", "", _calls(cause)
    if cause == Status.EXPIRED:
        return "the time limit for approval", f"{subject} waited too long.", _calls(cause)
    gate = label("gate", cause)
    if cause == "rules":
        rule = next((each for each in catalog.rules if str(each.id) == subject), None)
        if rule and sees_rule(catalog, viewer, rule):
            return gate.words, rule.reason or str(rule), f"{reverse('rules')}#rule-{rule.id}"
        return "a rule that has gone", last.rule if last else "", _calls(Status.REFUSED)
    if last is None or cause not in _TOLD_BY_THEIR_MESSAGE:
        return gate.words, gate.meaning and f"{gate.meaning}.", _link(catalog, viewer, each)
    is_key_switch = cause == "caller" and " was switched off by " in last.error_message
    detail = last.error_message.partition(" Try again in ")[0]
    return "a key's switch" if is_key_switch else gate.words, detail, _link(catalog, viewer, each)


def _link(catalog: Catalog, viewer: Caller, each: Blocked) -> str:
    """Where the cause can be seen and changed."""
    cause, subject, _, last = each
    if cause == "limits":
        return reverse("limits")
    if cause == "breaker":
        return reverse("breakers")
    if last and cause == "run":
        return f"/calls/{last.id}/run/"
    if last and cause in ("caller", "scope", "backlog"):
        return f"/?{urlencode({'agent': last.caller})}#agents"
    return reverse("tool", args=[subject]) if sees_tool(catalog, viewer, subject) else _calls(Status.REFUSED)


def _calls(status: str) -> str:
    return f"{reverse('calls')}?status={status}"
