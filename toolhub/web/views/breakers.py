"""Which tools are failing, and when each will be tried again."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.controls.tools import reset_breaker
from toolhub.runtime.hub import Hub
from toolhub.store.queries.breaker_board import breaker_board
from toolhub.web import listing
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region


class _Filter(BaseModel):
    q: str = ""
    state: BreakerState | None = None


@page()
def breakers(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    context = {"query": listing.asked(request, _Filter), "states": [state.value for state in BreakerState]}
    return render(request, "breakers/breakers.html", context)


@region("breakers/_board.html", calls=True)
def board(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    catalog, now, wanted = hub.catalog, timezone.now(), listing.checked(_Filter, query)
    found = breaker_board(
        catalog,
        now,
        search=wanted.q,
        state=wanted.state or "",
        cursor=query.get("cursor", ""),
        limit=listing.PAGE_ROWS,
    )
    counts = Counter(
        catalog.breaker_state(name, now) for name, entry in catalog.tools.items() if entry.declaration
    )
    return {
        "lines": found.items,
        "counts": [(state.value, counts[state]) for state in BreakerState if counts[state]],
        "links": listing.links(query, found.next),
    }


@action(Permission.OPERATE)
def reset(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    reset_breaker(hub.database, actor, name)
    return done(request, f"The breaker of {name} was reset.")


urlpatterns = [
    path("breakers/", breakers, name="breakers"),
    path("breakers/<name>/reset/", reset, name="breaker-reset"),
]
