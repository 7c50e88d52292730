"""Who changed what, before and after."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller
from toolhub.runtime.downloads import download
from toolhub.runtime.hub import Hub
from toolhub.store.queries.audit import AuditFilter, search_events
from toolhub.store.queries.exports import export_events
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region


@page()
def audit(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    query = listing.asked(request, AuditFilter)
    kinds = sorted({*EventTopic, query.get("kind", "")} - {""})
    return render(request, "audit/audit.html", {"query": query, "kinds": kinds})


@region("audit/_trail.html")
def trail(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    found = search_events(viewer, listing.checked(AuditFilter, query), query.get("cursor"), listing.PAGE_ROWS)
    return {
        "events": found.items,
        "stopped": found.next and len(found.items) < listing.PAGE_ROWS,
        "links": listing.links(query, found.next),
    }


@page()
def export(request: HttpRequest, hub: Hub, actor: Caller, format: str) -> HttpResponseBase:
    wanted, chosen = (
        listing.checked(AuditFilter, listing.asked(request, AuditFilter)),
        listing.export_format(format),
    )
    return download(hub.database, "audit", chosen, export_events(actor, wanted, chosen))


urlpatterns = [
    path("audit/", audit, name="audit"),
    path("audit/export.<format>", export, name="audit-export"),
]
