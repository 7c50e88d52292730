"""The list of cards, oldest first, so that a new one moves none of the others."""

from collections import defaultdict
from datetime import datetime
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.hub import Hub
from toolhub.store.models import Call
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.inbox import backlog, by_who_can_approve, held_calls, pending
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.views.approvals.cards import Card, cards
from toolhub.web.views.approvals.signing import waits_for

PAGE_CARDS = 20
_READ_LENGTH = 200_000


class InboxFilter(CallFilter):
    show: Literal["all"] | None = None  # otherwise, only what waits for this person


class Listed(NamedTuple):
    shown: QuerySet[Call]
    others: int  # how many of those that match wait only for other people


def listed_calls(hub: Hub, viewer: Caller, query: dict[str, str], now: datetime) -> Listed:
    wanted = listing.checked(InboxFilter, query)
    waiting = pending(viewer, wanted, now)
    if not viewer.may(Permission.DECIDE):
        return Listed(waiting, 0)
    sets = by_who_can_approve(waiting, viewer)
    others = [each for call, ids in sets if not waits_for(hub.catalog, viewer, call) for each in ids]
    return Listed(waiting if wanted.show else waiting.exclude(id__in=others), len(others))


@page(scoped=True)
def approvals(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "approvals/approvals.html", {"query": listing.asked(request, InboxFilter)})


@region("approvals/_inbox.html", calls=True, scoped=True, personal=True)
def inbox(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    now, revision = timezone.now(), hub.catalog.revision
    waiting, others = listed_calls(hub, viewer, query, now)
    found = held_calls(viewer, waiting.filter(id__gt=query.get("cursor", "")), PAGE_CARDS, _READ_LENGTH)
    families: dict[str, list[Card]] = defaultdict(list)
    for card in cards(hub, viewer, found.items, now):
        families[card.call.parent_id or card.call.id].append(card)
    counted, shows_all = backlog(waiting), "show" in query
    narrowing = {name: value for name, value in query.items() if name not in ("show", "cursor")}
    return {
        "others": others,
        "total": counted["count"] + (0 if shows_all else others),
        "shows_all": shows_all,
        "is_filtered": bool(narrowing),
        "tabs": {"mine": urlencode(narrowing), "all": urlencode(narrowing | {"show": "all"})},
        "families": list(families.values()),
        "shown": len(found.items),
        "backlog": counted,
        "revision": revision,
        "links": listing.links(query, found.next),
    }
