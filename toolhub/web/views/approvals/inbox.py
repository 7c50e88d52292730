"""The list of cards, oldest first, so that a new one moves none of the others."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.runtime.hub import Hub
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.inbox import backlog, held_calls, pending
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.views.approvals.cards import Card, cards

PAGE_CARDS = 20
_READ_LENGTH = 200_000


@page()
def approvals(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "approvals/approvals.html", {"query": listing.asked(request, CallFilter)})


@region("approvals/_inbox.html", calls=True)
def inbox(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    now, revision = timezone.now(), hub.catalog.revision
    waiting = pending(listing.checked(CallFilter, query), now)
    found = held_calls(waiting.filter(id__gt=query.get("cursor", "")), PAGE_CARDS, _READ_LENGTH)
    families: dict[str, list[Card]] = defaultdict(list)
    for card in cards(hub, found.items, now):
        families[card.call.parent_id or card.call.id].append(card)
    return {
        "families": list(families.values()),
        "shown": len(found.items),
        "backlog": backlog(waiting),
        "revision": revision,
        "links": listing.links(query, found.next),
    }
