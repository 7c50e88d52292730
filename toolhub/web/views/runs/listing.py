"""The runs that called last, and the earlier ones by filter."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.runtime.hub import Hub
from toolhub.store.queries.runs import RunFilter, find_runs, searched_back_to
from toolhub.store.queries.timeline import waiting_in
from toolhub.web import listing
from toolhub.web.doors import page
from toolhub.web.live.regions import region


@page(scoped=True)
def runs(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    callers = listing.caller_names(hub.catalog, actor)
    return render(request, "runs/list.html", {"query": listing.asked(request, RunFilter), "callers": callers})


@region("runs/_table.html", calls=True, scoped=True)
def table(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    found = find_runs(viewer, listing.checked(RunFilter, query), query.get("cursor"), listing.PAGE_ROWS)
    waiting = waiting_in(found.items, viewer, timezone.now())
    return {
        "runs": [(run, run.totals, waiting[run.pk]) for run in found.items],
        "has_users": any(run.user for run in found.items),
        "stopped_at": found.next and len(found.items) < listing.PAGE_ROWS and searched_back_to(found.next),
        "links": listing.links(query, found.next),
    }
