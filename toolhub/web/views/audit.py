"""Who changed what, before and after."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path

from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller
from toolhub.runtime.downloads import download
from toolhub.runtime.hub import Hub
from toolhub.store.queries.audit import AuditFilter, find_events, search_events
from toolhub.store.queries.audit_subjects import revisions_of_call
from toolhub.store.queries.exports import export_events
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_call

_MOST_OF_A_CALL = 500


@page()
def audit(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    query = listing.asked(request, AuditFilter)
    kinds = sorted({*EventTopic, query.get("kind", "")} - {""})
    shown = "housekeeping" in query and listing.checked(AuditFilter, query).housekeeping
    return render(request, "audit/audit.html", {"query": query, "kinds": kinds, "shows_housekeeping": shown})


@region("audit/_trail.html")
def trail(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    hides_housekeeping = not query.get("kind", "").startswith(EventTopic.PROCESS)
    wanted = _wanted(viewer, {"housekeeping": "no"} | query if hides_housekeeping else query)
    found = search_events(viewer, wanted, query.get("cursor"), listing.PAGE_ROWS)
    return {
        "events": found.items,
        "stopped": found.next and len(found.items) < listing.PAGE_ROWS,
        "links": listing.links(query, found.next),
    }


@page()
def export(request: HttpRequest, hub: Hub, actor: Caller, format: str) -> HttpResponseBase:
    wanted, chosen = _wanted(actor, listing.asked(request, AuditFilter)), listing.export_format(format)
    return download(hub.database, "audit", chosen, export_events(actor, wanted, chosen))


@page(scoped=to_call)
def of_call(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    """The one part of the trail that someone who is limited to namespaces may read."""
    return render(request, "audit/call.html", {"call_id": call_id})


@region("audit/_call.html", scoped=to_call)
def entries_of_call(hub: Hub, viewer: Caller, *, call_id: str) -> dict[str, Any]:
    return {"events": find_events(viewer, AuditFilter(call_id=call_id), limit=_MOST_OF_A_CALL).items}


def _wanted(reader: Caller, query: dict[str, str]) -> AuditFilter:
    """The page has one box for a name or a call's id."""
    wanted = listing.checked(AuditFilter, query)
    if wanted.name and not wanted.call_id and revisions_of_call(reader, wanted.name):
        return wanted.model_copy(update={"name": None, "call_id": wanted.name})
    return wanted


urlpatterns = [
    path("calls/<call_id>/audit/", of_call, name="call-audit"),
    path("audit/", audit, name="audit"),
    path("audit/export.<format>", export, name="audit-export"),
]
