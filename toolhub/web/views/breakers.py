"""Which tools are failing, and when each will be tried again."""

from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from pydantic import BaseModel

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.visible import visible_tools
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.controls.tools import reset_breaker
from toolhub.runtime.hub import Hub
from toolhub.store.queries.breaker_board import breaker_board
from toolhub.web import listing
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_tool


class _Filter(BaseModel):
    q: str = ""
    state: BreakerState | None = None


@page(scoped=True)
def breakers(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    context = {"query": listing.asked(request, _Filter), "states": [state.value for state in BreakerState]}
    return render(request, "breakers/breakers.html", context)


@region("breakers/_board.html", calls=True, scoped=True)
def board(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    catalog, now, wanted = hub.catalog, timezone.now(), listing.checked(_Filter, query)
    found = breaker_board(
        catalog,
        viewer,
        now,
        search=wanted.q,
        state=wanted.state or "",
        cursor=query.get("cursor", ""),
        limit=listing.PAGE_ROWS,
    )
    tools = visible_tools(catalog, viewer)
    counts = Counter(catalog.breaker_state(name, now) for name, entry in tools.items() if entry.declaration)
    return {
        "lines": found.items,
        "counts": [(state.value, counts[state]) for state in BreakerState if counts[state]],
        "links": listing.links(query, found.next),
    }


@action(Permission.OPERATE, scoped=to_tool)
def reset(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    reset_breaker(hub.database, actor, name)
    return done(request, f"The breaker of {name} was reset.")


urlpatterns = [
    path("breakers/", breakers, name="breakers"),
    path("breakers/<name>/reset/", reset, name="breaker-reset"),
]
