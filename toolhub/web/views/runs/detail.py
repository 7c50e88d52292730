"""One run: its story, its export, and stopping it."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import runs
from toolhub.runtime.downloads import download
from toolhub.runtime.hub import Hub
from toolhub.store.queries.calls import CallFilter, readable_call
from toolhub.store.queries.exports import export_calls
from toolhub.store.queries.runs import readable_run, run_of
from toolhub.store.queries.timeline import stretch_of, waiting_in
from toolhub.web import listing
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_call
from toolhub.web.views.runs.story import story_of


@page(scoped=True)
def run(request: HttpRequest, hub: Hub, actor: Caller, pk: str) -> HttpResponse:
    ends = {name: request.GET.get(name, "")[:40] for name in ("before", "after")}
    return render(request, "runs/run.html", {"run": readable_run(actor, pk), **ends})


@region("runs/_run.html", calls=True, scoped=True)
def story(hub: Hub, viewer: Caller, *, pk: int, before: str, after: str) -> dict[str, Any]:
    found = readable_run(viewer, pk)
    stretch = stretch_of(found, viewer, listing.PAGE_ROWS, before=before, after=after)
    return {
        "run": found,
        "totals": found.totals,
        "waiting": waiting_in([found], viewer, timezone.now())[found.pk],
        "stretch": stretch,
        "lines": story_of(found, stretch, hub.catalog.rules),
    }


@page(scoped=True)
def export(request: HttpRequest, hub: Hub, actor: Caller, pk: str, format: str) -> HttpResponseBase:
    found, chosen = readable_run(actor, pk), listing.export_format(format)
    pieces = export_calls(actor, CallFilter(run=found.pk), chosen)
    return download(hub.database, f"run-{found.pk}", chosen, pieces)


@page(scoped=to_call)
def of_call(request: HttpRequest, hub: Hub, actor: Caller, call_id: str) -> HttpResponse:
    """At the stretch that has the call."""
    call = readable_call(actor, call_id)
    if (found := run_of(call)) is None:
        raise NotFoundError("This call is in no run that is kept.")
    place = f"?after={call.id[:-1]}" if found.totals.calls > listing.PAGE_ROWS else ""
    return redirect(f"{reverse('run', args=[found.pk])}{place}#call-{call.id}")


@action(Permission.OPERATE)
def stop(request: HttpRequest, hub: Hub, actor: Caller, pk: str) -> HttpResponse:
    reason = request.POST.get("reason", "").strip()
    stopped = runs.stop_run(hub.database, actor, pk, reason)
    if (stopped.stopped_by, stopped.stop_reason) != (actor.name, reason):
        return done(request, f"{stopped.stopped_by} had already stopped this run.", stays=True)
    return done(request, "This run is stopped.", undo=(reverse("run-resume", args=[stopped.pk]), {}))


@action(Permission.OPERATE)
def resume(request: HttpRequest, hub: Hub, actor: Caller, pk: str) -> HttpResponse:
    runs.resume_run(hub.database, actor, pk)
    return done(request, "This run may go on. Calls that were cancelled stay so.")
