"""The first page: does anything need me, how is the traffic, and what has changed?"""

from itertools import chain, count
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_tools, visible_tripped
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins.discovery import from_here
from toolhub.store.queries import overview as queries
from toolhub.store.queries.runaways import runaways
from toolhub.store.queries.totals import ALL_TOOLS, PERIODS
from toolhub.store.queries.upstreams import needing_attention
from toolhub.web.charts import chosen_period, traffic
from toolhub.web.doors import page
from toolhub.web.live.regions import region

_MOST_LISTED = 5


@page(scoped=True)
def overview(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    context = {
        "period": chosen_period(request),
        "periods": PERIODS,
        "address": settings.TOOLHUB_URL or request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "overview/page.html", context)


@region("overview/_attention.html", calls=True, scoped=True)
def attention(hub: Hub, viewer: Caller) -> dict[str, Any]:
    now, tripped = timezone.now(), visible_tripped(hub.catalog, viewer)
    plugins = queries.broken_plugins() if viewer.reaches(None) else []
    upstreams = [each for each in needing_attention() if viewer.reaches(each["name"])]
    breakers = queries.tripped_breakers(tripped, _MOST_LISTED)
    return {
        "disk": hub.database.disk.state,
        "outage": hub.writer.outage,
        "pause": hub.catalog.pause,
        "waiting": queries.waiting(viewer, now),
        "runaways": runaways(hub.catalog, viewer, now)[:_MOST_LISTED],
        "tripped": len(tripped),
        "breakers": [(row, row.circuit.at(now.timestamp())) for row in breakers],
        "plugins": [{"name": each.name, "error": from_here(each.error)} for each in plugins],
        "upstreams": upstreams,
        "broken": len(plugins) + sum(each["status"] == "broken" for each in upstreams),
        "to_review": sum(each["held"] for each in upstreams),
    }


@region("overview/_first_steps.html", calls=True)
def first_steps(hub: Hub, viewer: Caller, *, address: str) -> dict[str, Any]:
    taken = {key.name for key in hub.catalog.keys.values()}
    names = chain(["my-agent"], (f"my-agent-{number}" for number in count(2)))
    key_name = next(name for name in names if name not in taken)
    return {"called": queries.any_call_made(), "key_name": key_name, "address": address}


@region("overview/_traffic.html", calls=True, scoped=True)
def charts(hub: Hub, viewer: Caller, *, period: str) -> dict[str, Any]:
    tools = ALL_TOOLS if viewer.reaches(None) else visible_tools(hub.catalog, viewer)
    return traffic(tools, period, timezone.now())


@region("overview/_changes.html")
def changes(hub: Hub, viewer: Caller) -> dict[str, Any]:
    return {"events": queries.recent_changes(10)}


urlpatterns = [path("", overview, name="overview")]
