"""The latest calls as they come, and the earlier ones by filter."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.visible import visible_tools
from toolhub.core.text.labels import label
from toolhub.runtime.downloads import download
from toolhub.runtime.hub import Hub
from toolhub.store.models.calls import moment_of
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.exports import export_calls
from toolhub.store.queries.history import any_call_has_a_user, search_calls
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region


@page(scoped=True)
def calls(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    context = {
        "query": listing.asked(request, CallFilter),
        "has_users": any_call_has_a_user(),
        "statuses": [(status.value, label("status", status).words.capitalize()) for status in Status],
        "tools": sorted(visible_tools(hub.catalog, actor))[: listing.SUGGESTED_NAMES],
        "callers": listing.caller_names(hub.catalog, actor),
    }
    return render(request, "calls/calls.html", context)


@region("calls/_tail.html", calls=True, scoped=True)
def tail(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    found = search_calls(viewer, listing.checked(CallFilter, query), query.get("cursor"), listing.PAGE_ROWS)
    has_stopped = "q" in query or len(found.items) < listing.PAGE_ROWS
    return {
        "calls": found.items,
        "text": query.get("q"),
        "stopped_at": found.next and has_stopped and moment_of(found.next),
        "links": listing.links(query, found.next),
    }


@page(scoped=True)
def export(request: HttpRequest, hub: Hub, actor: Caller, format: str) -> HttpResponseBase:
    wanted, chosen = (
        listing.checked(CallFilter, listing.asked(request, CallFilter)),
        listing.export_format(format),
    )
    return download(hub.database, "calls", chosen, export_calls(actor, wanted, chosen))
