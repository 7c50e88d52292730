"""The frame around every page: the counts that need attention, and Pause all."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.utils import timezone

from toolhub.core.errors import AlreadyDecidedError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.visible import visible_tripped
from toolhub.runtime.controls import groups
from toolhub.runtime.hub import Hub
from toolhub.store.queries.shell import pending_count
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.navigation import rights
from toolhub.web.warnings import warn_first


@region("shell/_status.html", calls=True, scoped=True)
def status(hub: Hub, viewer: Caller) -> dict[str, Any]:
    catalog = hub.catalog
    return {
        "pending": pending_count(viewer, timezone.now()),
        "tripped": len(visible_tripped(catalog, viewer)),
        "pause": catalog.pause,
        "disk": hub.database.disk.state,
    }


@page(scoped=True)
def whoami(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """A page whose socket closed asks here whether the server or the login has gone."""
    return JsonResponse({"role": actor.role}, headers={"Toolhub-Rights": rights(actor)})


@action(Permission.OPERATE)
def pause(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    note = request.POST.get("reason", "").strip()
    standing = groups.pause(hub.database, actor, note)
    if (standing.by, standing.reason) == (actor.name, note):
        return done(request)
    if note and note != standing.reason:
        raise AlreadyDecidedError(f"{standing.told_again} Your note, “{note}”, is not on the banner.")
    return done(request, standing.told_again, stays=True)


@action(Permission.OPERATE)
def resume(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """On a phone a thumb slips easily, so lifting someone else's pause takes a second tap."""
    if "ask" in request.POST and (standing := hub.catalog.pause) and standing.by != actor.name:
        warning = f"{standing.by} paused every call{f': {standing.reason}' if standing.reason else '.'}"
        warn_first(request, [warning], heading="Let calls through again?", verb="Resume")
    groups.resume(hub.database, actor)
    return done(request, "Calls are admitted again.")


urlpatterns = [
    path("whoami/", whoami, name="whoami"),
    path("pause/", pause, name="pause"),
    path("resume/", resume, name="resume"),
]
