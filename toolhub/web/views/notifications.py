"""Where notifications go, and how sending them has gone."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import path

from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.text.labels import LABELS
from toolhub.runtime.hub import Hub
from toolhub.runtime.notifications import controls as notifications
from toolhub.runtime.origin import origin
from toolhub.store.models import Destination
from toolhub.store.queries.accounts import known_groups
from toolhub.web.doors import action, done, page, posted_switch
from toolhub.web.hidden import hidden_words
from toolhub.web.live.regions import region
from toolhub.web.versions import Shown, unless_changed, version

_TOPICS = {topic: each.meaning for topic, each in LABELS["topic"].items()}


@page(Permission.ADMINISTER)
def index(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    groups = sorted(known_groups(hub.catalog), key=str.casefold)
    context = {"topics": _TOPICS, "groups": groups, "local_origin": not settings.TOOLHUB_URL and origin()}
    return render(request, "notifications/index.html", context)


@region("notifications/_list.html", permission=Permission.ADMINISTER)
def listing(hub: Hub, viewer: Caller) -> dict[str, Any]:
    rows = notifications.list_destinations(hub.database, viewer)
    return {
        "destinations": [
            (row, version(_shown(row)), notifications.group_warning(hub.catalog, row.group)) for row in rows
        ]
    }


@action(Permission.ADMINISTER)
def add(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    form = request.POST
    spec = {
        "name": form.get("name", "").strip(),
        "url": form.get("url", ""),
        **_wanted(form),
    }
    row, secret = notifications.add_destination(
        hub.database, actor, spec | {"kind": form.get("kind") or None}
    )
    if secret:
        return render(request, "notifications/_secret.html", {"destination": row, "secret": secret})
    return done(request, f"Added “{row.name}”. Send it a test.")


@action(Permission.ADMINISTER)
def change(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    form = request.POST
    values = {"url": form.get("url") or None, **_wanted(form)}
    name = form.get("name", "")
    with unless_changed(
        request,
        hub,
        EventTopic.NOTIFICATION,
        name,
        lambda: _shown(Destination.objects.filter(name=name).first()),
    ):
        row = notifications.change_destination(hub.database, actor, name, values)
    is_untried = not (row.last_sent_at or row.last_error)
    return done(
        request, f"Saved “{name}”.{' Its address is not tried yet: send it a test.' if is_untried else ''}"
    )


@action(Permission.ADMINISTER)
def remove(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    notifications.remove_destination(hub.database, actor, name)
    return done(request, f"Removed “{name}”.")


@action(Permission.ADMINISTER)
def switch(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    notifications.change_destination(hub.database, actor, name, {"enabled": posted_switch(request)})
    return done(request)


@action(Permission.ADMINISTER)
def test(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    notifications.send_test(hub.database, actor, name)
    return done(request, f"The test reached “{name}”.")


def _wanted(form: QueryDict) -> dict[str, Any]:
    group = form.get("group", "").strip() or None
    return {"group": group, "topics": ["approval"] if group else form.getlist("topics")}


def _shown(row: Destination | None) -> Shown:
    if row is None:
        return None
    return {
        "Address": f"{row.hint} ({hidden_words(row.sealed)})",
        "Sends when": "; ".join(_TOPICS[topic] for topic in row.topics),
        "Only for the group": row.group or "",
    }


urlpatterns = [
    path("notifications/", index, name="notifications"),
    path("notifications/add/", add, name="notification-add"),
    path("notifications/change/", change, name="notification-change"),
    path("notifications/remove/", remove, name="notification-remove"),
    path("notifications/<str:name>/switch/", switch, name="notification-switch"),
    path("notifications/<str:name>/test/", test, name="notification-test"),
]
