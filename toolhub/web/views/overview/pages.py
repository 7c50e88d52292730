"""The page, with its banners, first steps, suggestions and charts."""

from itertools import chain, count, zip_longest
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from pydantic import BaseModel, Field

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_tools
from toolhub.runtime.hub import Hub
from toolhub.runtime.suggestions.finding import suggestions
from toolhub.store.queries.overview import any_call_made
from toolhub.store.queries.totals import ALL_TOOLS, PERIODS
from toolhub.web import listing
from toolhub.web.charts import chosen_period, traffic
from toolhub.web.doors import hub_address, page
from toolhub.web.live.regions import region
from toolhub.web.views.overview.today import offset_of
from toolhub.web.views.suggestions.cards import sections

_TOP_SUGGESTIONS = 3


class _AgentFilter(BaseModel):
    agent: str = Field("", max_length=200)
    start: int = Field(0, ge=0)


@page(scoped=True)
def overview(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    context = {
        "wanted": listing.checked(_AgentFilter, listing.asked(request, _AgentFilter)),
        "offset": offset_of(request),
        "period": chosen_period(request),
        "periods": PERIODS,
        "address": hub_address(request),
    }
    return render(request, "overview/page.html", context)


@page(scoped=True)
def top_suggestions(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """The page asks for these once it has loaded. They cost too much for the page itself, or for a push."""
    found = [each for each in suggestions(hub.database, actor) if each.state == "open"]
    kinds = [each.cards for each in sections(found, grouped=True, alone=False, start=0)]
    cards = [
        card for rank in zip_longest(*kinds) for card in rank if card
    ]  # each kind's first, then its second
    context = {"cards": cards[:_TOP_SUGGESTIONS], "more": len(cards) > _TOP_SUGGESTIONS}
    return render(request, "overview/_suggestions.html", context)


@region("overview/_banners.html", calls=True, scoped=True)
def banners(hub: Hub, viewer: Caller) -> dict[str, Any]:
    return {"disk": hub.database.disk.state, "outage": hub.writer.outage, "pause": hub.catalog.pause}


@region("overview/_first_steps.html", calls=True)
def first_steps(hub: Hub, viewer: Caller, *, address: str) -> dict[str, Any]:
    taken = {key.name for key in hub.catalog.keys.values()}
    names = chain(["my-agent"], (f"my-agent-{number}" for number in count(2)))
    key_name = next(name for name in names if name not in taken)
    return {"called": any_call_made(), "key_name": key_name, "address": address}


@region("overview/_traffic.html", calls=True, scoped=True)
def charts(hub: Hub, viewer: Caller, *, period: str) -> dict[str, Any]:
    tools = ALL_TOOLS if viewer.reaches(None) else visible_tools(hub.catalog, viewer)
    return traffic(tools, period, timezone.now())
