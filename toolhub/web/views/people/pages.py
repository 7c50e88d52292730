"""Adding, changing, suspending and removing people, and giving them a link to set a password."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.runtime.controls import accounts, people
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.controls.person_warnings import about_change
from toolhub.runtime.hub import Hub
from toolhub.store.queries.accounts import Account, account_by_id, find_account, known_groups, user_after
from toolhub.store.queries.people import as_caller
from toolhub.web.doors import action, done, hub_address, page
from toolhub.web.versions import unless_changed, version
from toolhub.web.views.people import listing as listing  # it declares the regions
from toolhub.web.views.people.form import ROLES, posted_settings, shown
from toolhub.web.warnings import warn_first


@page(Permission.ADMINISTER)
def index(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    start, group, show = (request.GET.get(name, "") for name in ("start", "group", "show"))
    if start and not (start.isdecimal() and len(start) < 10):
        raise InvalidInputError("The address's `start` must be a number.")
    if show not in ("", "active", "suspended"):
        raise InvalidInputError("The address's `show` must be active or suspended.")
    filters = {"search": request.GET.get("q", "").strip(), "group": group, "show": show}
    groups = sorted({*known_groups(hub.catalog), group} - {""}, key=str.casefold)
    return render(request, "people/list.html", filters | {"start": int(start or 0), "groups": groups})


@page(Permission.ADMINISTER)
def new(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "people/new.html", _form(hub, None))


@page(Permission.ADMINISTER)
def detail(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    return render(request, "people/detail.html", _form(hub, account_by_id(user_id)))


@action(Permission.ADMINISTER)
def create(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """The link is in this answer alone: no redirect or session ever holds it."""
    posted = {"role": ""} | posted_settings(request.POST, known_groups(hub.catalog))
    warn_first(
        request, about_change(hub.catalog, None, posted), heading="Add this person?", verb="Add anyway"
    )
    user, link = people.invite_person(hub.database, actor, request.POST.get("name", "").strip(), **posted)
    return render(request, "people/_created.html", _link(request, account_by_id(user.pk), link))


@action(Permission.ADMINISTER)
def change(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    person, posted = account_by_id(user_id), posted_settings(request.POST, known_groups(hub.catalog))
    warnings = about_change(hub.catalog, person, posted)
    after = as_caller(user_after(user_id, accounts.checked(posted)))
    leaving = person.id == actor.id and not (after.role == Role.ADMIN and after.reaches(None))
    if leaving:
        warnings.append("You will no longer manage people, and only another admin can undo that.")
    warn_first(request, warnings, heading=f"Change {person.name}?", verb="Save anyway")
    with unless_changed(request, hub, EventTopic.PERSON, person.name, lambda: shown(find_account(user_id))):
        accounts.change_person(hub.database, actor, user_id, **posted)
    return done(request, f"Saved {person.name}.", go="/" if leaving else reverse("person", args=[user_id]))


@action(Permission.ADMINISTER)
def suspend(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    person = account_by_id(user_id)
    _warn_of_leaving(request, hub, actor, person, "Suspend")
    accounts.change_person(hub.database, actor, user_id, active=False)
    if person.id == actor.id:
        return done(request, go=reverse("login"))
    return done(request, f"Suspended {person.name}.", undo=(reverse("person-restore", args=[user_id]), {}))


@action(Permission.ADMINISTER)
def restore(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    person = accounts.change_person(hub.database, actor, user_id, active=True)
    hint = " They have no password, so give them a new link." if person.login == "none" else ""
    return done(request, f"Restored {person.name}.{hint}", stays=bool(hint))


@action(Permission.ADMINISTER)
def remove(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    person = account_by_id(user_id)
    _warn_of_leaving(request, hub, actor, person, "Remove")
    accounts.remove_person(hub.database, actor, user_id)
    if person.id == actor.id:
        return done(request, go=reverse("login"))
    return done(request, f"Removed {person.name}.", go=reverse("people"))


@action(Permission.ADMINISTER)
def make_link(request: HttpRequest, hub: Hub, actor: Caller, user_id: int) -> HttpResponse:
    link = accounts.make_link(hub.database, actor, user_id, end_password="end_password" in request.POST)
    return render(request, "people/_link.html", _link(request, account_by_id(user_id), link))


def _warn_of_leaving(request: HttpRequest, hub: Hub, actor: Caller, person: Account, verb: str) -> None:
    warnings = about_change(hub.catalog, person, {"active": False})
    if person.id == actor.id:
        warnings.append("This is you. Your login ends at once.")
    warn_first(request, warnings, heading=f"{verb} {person.name}?", verb=f"{verb} anyway")


def _form(hub: Hub, person: Account | None) -> dict[str, Any]:
    chosen = person.namespaces if person else None
    return {
        "person": person,
        "version": version(shown(person)),
        "roles": ROLES,
        "groups": sorted(known_groups(hub.catalog), key=str.casefold),
        "namespaces": sorted({*known_namespaces(hub.catalog), *(chosen or ())}),
        "chosen": chosen,
        "link_days": accounts.LINK_LIFETIME.days,
    }


def _link(request: HttpRequest, person: Account, link: accounts.Link) -> dict[str, Any]:
    return {"person": person, "address": hub_address(request) + link.path, "expires_at": link.expires_at}


urlpatterns = [
    path("people/", index, name="people"),
    path("people/new/", new, name="person-new"),
    path("people/create/", create, name="person-create"),
    path("people/<int:user_id>/", detail, name="person"),
    path("people/<int:user_id>/change/", change, name="person-change"),
    path("people/<int:user_id>/suspend/", suspend, name="person-suspend"),
    path("people/<int:user_id>/restore/", restore, name="person-restore"),
    path("people/<int:user_id>/remove/", remove, name="person-remove"),
    path("people/<int:user_id>/link/", make_link, name="person-link"),
]
