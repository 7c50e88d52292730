"""Each caller of today, with what it did and the switch of its key."""

from typing import Any, NamedTuple

from django.utils import timezone

from toolhub.core.policy.callers import Caller, CallerKind, Permission, Role, kind_of
from toolhub.core.policy.visible import visible_keys
from toolhub.runtime.hub import Hub
from toolhub.store.models import ApiKey
from toolhub.store.queries.keys import keys_by_caller_id
from toolhub.store.queries.overview import LATEST_CALLS, Activity, LatestWork, activity, latest_work
from toolhub.store.queries.runaways import Runaway, runaways
from toolhub.web.live.regions import region
from toolhub.web.views.overview.today import start_of_today

PAGE_AGENTS = 10
_NO_WORK = LatestWork([], None)


class Agent(NamedTuple):
    activity: Activity
    work: LatestWork
    runaway: Runaway | None
    key: ApiKey | None
    may_switch: bool

    @property
    def kind(self) -> CallerKind | None:
        return kind_of(self.activity.caller_id)


@region("overview/_agents.html", calls=True, scoped=True)
def agents(hub: Hub, viewer: Caller, *, offset: int, agent: str, start: int) -> dict[str, Any]:
    now, catalog = timezone.now(), hub.catalog
    since, start = start_of_today(now, offset), start or 0
    found = activity(viewer, since)
    # Quiet ones too, so that every agent's switch is here, and so is the way back for any key that is off.
    for key in visible_keys(catalog, viewer):
        if (key.role == Role.AGENT or key.switched_off) and not key.has_expired(now):
            found.setdefault(key.id, Activity(key.id, key.name))
    loops = {each.commonest.caller_id: each for each in runaways(catalog, viewer, now)}
    # Not by its switch, or a row would jump away from the hand that has just pressed it.
    matching = sorted(
        (each for each in found.values() if agent.casefold() in each.name.casefold()),
        key=lambda each: (each.caller_id not in loops, -each.calls, each.name, each.caller_id),
    )
    start = min(start, max(len(matching) - 1, 0) // PAGE_AGENTS * PAGE_AGENTS)
    shown = matching[start : start + PAGE_AGENTS]
    keys = keys_by_caller_id([each.caller_id for each in shown])
    rows = [
        Agent(
            each,
            latest_work(viewer, each, since) if each.calls else _NO_WORK,
            loops.get(each.caller_id),
            keys.get(each.caller_id),
            _may_switch(viewer, keys.get(each.caller_id)),
        )
        for each in shown
    ]
    return {
        "agents": rows,
        "search": agent,
        "latest": LATEST_CALLS,
        "total": len(matching),
        "first": start + 1,
        "last": start + len(rows),
        "previous": max(start - PAGE_AGENTS, 0),
    }


def _may_switch(viewer: Caller, key: ApiKey | None) -> bool:
    if key is None or key.revoked_at or not viewer.reaches(None):
        return False
    return viewer.may(Permission.OPERATE if key.role == Role.AGENT else Permission.ADMINISTER)
