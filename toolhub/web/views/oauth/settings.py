"""The page on which an admin turns OAuth on, and chooses which groups may connect to what."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.oauth import EVERYONE, SETTINGS_NAME, OAuthPolicy
from toolhub.core.text.lists import counted, listed
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.controls.oauth import change_oauth, surprises
from toolhub.runtime.hub import Hub
from toolhub.store.queries.accounts import all_accounts, groups_with_members
from toolhub.store.queries.oauth import grants, oauth_policy
from toolhub.web.doors import action, done, hub_address, page, posted_switch
from toolhub.web.live.regions import region
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.keys.form import namespaces_in_words, posted_namespaces
from toolhub.web.warnings import warn_first


@region("oauth/_groups.html", permission=Permission.ADMINISTER)
def groups(hub: Hub, viewer: Caller, *, origin: str) -> dict[str, Any]:
    policy, people = hub.catalog.oauth, [each for each in all_accounts() if each.active]
    rows = [
        {
            "name": group,
            "words": _in_words(group),
            "namespaces": namespaces,
            "people": listed([each.name for each in people if group in (EVERYONE, *each.all_groups)], 3),
            "version": version(_shown(policy, group)),
        }
        for group, namespaces in policy.groups.items()
    ]
    return {"policy": policy, "groups": rows, "origin": origin, "grants": grants().count()}


@page(Permission.ADMINISTER)
def settings(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    policy, group = hub.catalog.oauth, request.GET.get("group", "")
    chosen = policy.groups.get(group, [])
    context = {
        "origin": hub_address(request),
        "group": group if group in policy.groups else "",
        "known_groups": sorted(groups_with_members() - policy.groups.keys()),
        "chosen": chosen,
        "namespaces": sorted(known_namespaces(hub.catalog) | set(chosen or ())),
        "version": version(_shown(policy, group)),
        "days": policy.days,
        "days_version": version(_days(policy)),
    }
    return render(request, "oauth/settings.html", context)


@action(Permission.ADMINISTER)
def switch(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    on = posted_switch(request)
    if not on and (count := grants().count()):
        warning = f"{counted(count, 'connected client')} will stop working until it is on again."
        warn_first(request, [warning], heading="Turn OAuth off?", verb="Turn off")
    change_oauth(hub.database, actor, {"enabled": on})
    return done(request, f"OAuth is {'on' if on else 'off'}.")


@action(Permission.ADMINISTER)
def allow(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    group = EVERYONE if request.POST.get("who") == "everyone" else request.POST.get("group", "").strip()
    if not group:
        raise InvalidInputError("Name a group, or choose everyone.")
    if (namespaces := posted_namespaces(request.POST)) == []:
        raise InvalidInputError("Choose at least one namespace.")
    warn_first(request, surprises(hub.catalog, {group: namespaces}), heading="Save this?", verb="Save anyway")
    _change_group(request, hub, actor, group, namespaces)
    return done(request, f"Saved what {_in_words(group)} may connect to.", go=reverse("oauth"))


@action(Permission.ADMINISTER)
def disallow(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    group = request.POST.get("group", "")
    _change_group(request, hub, actor, group, [])
    return done(request, f"Took {_in_words(group)} off the list.", go=reverse("oauth"))


@action(Permission.ADMINISTER)
def set_days(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    text = request.POST.get("days", "").strip()
    days = int(text) if text.isdecimal() and len(text) < 10 else text
    with unless_changed(request, hub, EventTopic.OAUTH, SETTINGS_NAME, lambda: _days(oauth_policy())):
        policy = change_oauth(hub.database, actor, {"days": days})
    return done(request, f"New grants last {counted(policy.days, 'day')}.", go=reverse("oauth"))


def _change_group(
    request: HttpRequest, hub: Hub, actor: Caller, group: str, namespaces: list[str] | None
) -> None:
    with unless_changed(request, hub, EventTopic.OAUTH, group, lambda: _shown(oauth_policy(), group)):
        change_oauth(hub.database, actor, {"groups": {group: namespaces}})


def _in_words(group: str) -> str:
    return "everyone" if group == EVERYONE else group


def _shown(policy: OAuthPolicy, group: str) -> Shown:
    return {"Namespaces": namespaces_in_words(policy.groups[group])} if group in policy.groups else None


def _days(policy: OAuthPolicy) -> Shown:
    return {"Days": str(policy.days)}


urlpatterns = [
    path("keys/oauth/", settings, name="oauth"),
    path("keys/oauth/switch/", switch, name="oauth-switch"),
    path("keys/oauth/allow/", allow, name="oauth-allow"),
    path("keys/oauth/disallow/", disallow, name="oauth-disallow"),
    path("keys/oauth/days/", set_days, name="oauth-days"),
]
