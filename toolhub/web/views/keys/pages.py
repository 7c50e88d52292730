"""Listing, creating, changing, switching and revoking keys, and connecting a client with one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.core.policy.governed import govern
from toolhub.core.policy.selection import select
from toolhub.core.text.snippets import PLACEHOLDER, Snippet, hook_snippets, snippets
from toolhub.runtime.controls import keys
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.store.models import ApiKey
from toolhub.store.queries.accounts import all_accounts
from toolhub.store.queries.keys import has_waiting_calls, key_by_id, key_callers, owner_of, page_of_keys
from toolhub.web.choices import PROPOSED_ASK, loosening, posted_ask
from toolhub.web.doors import action, done, hub_address, page, posted_switch
from toolhub.web.live.regions import region
from toolhub.web.versions import unless_changed, version
from toolhub.web.views.keys.form import LIFETIMES, ROLES, posted_settings, shown
from toolhub.web.warnings import warn_first

_TOOLS_SHOWN = 40


@region("keys/_table.html", permission=Permission.ADMINISTER)
def table(hub: Hub, viewer: Caller, *, search: str, show: str, before: int | None) -> dict[str, Any]:
    rows, older = page_of_keys(search, revoked=show == "revoked", only_grants=show == "grants", before=before)
    filters = {"search": search, "show": show, "before": before}
    return {
        "keys": list(zip(rows, key_callers(rows), strict=True)),
        "older": older,
        "now": timezone.now(),
        **filters,
    }


@region("keys/_facts.html", permission=Permission.ADMINISTER)
def facts(hub: Hub, viewer: Caller, *, key_id: int) -> dict[str, Any]:
    key, now = key_by_id(key_id), timezone.now()
    [caller] = key_callers([key])
    can_call = caller.may(Permission.CALL) and not (key.revoked_at or caller.has_expired(now))
    catalog = hub.catalog
    own = [govern(catalog, name) for name, entry in catalog.tools.items() if entry.app == key.app]
    tools = select([*own, *hub.registry.all(catalog)], caller, None, now) if can_call else []
    listed = {"tools": tools[:_TOOLS_SHOWN], "more": len(tools[_TOOLS_SHOWN:])}
    return {"key": key, "caller": caller, "owner": owner_of(key), "now": now, **listed}


@page(Permission.ADMINISTER)
def listing(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    before = request.GET.get("before", "")
    if before and not (before.isdecimal() and len(before) < 19):
        raise InvalidInputError("The address's `before` must be a key's number.")
    filters = {"search": request.GET.get("q", "").strip(), "show": request.GET.get("show", "")}
    return render(request, "keys/list.html", filters | {"before": int(before) if before else None})


@page(Permission.ADMINISTER)
def new(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    key = ApiKey(role=Role.AGENT, owner=request.GET.get("owner") or None)
    return render(request, "keys/new.html", _form(hub, key))


@page(Permission.ADMINISTER)
def detail(request: HttpRequest, hub: Hub, actor: Caller, key_id: int) -> HttpResponse:
    key = key_by_id(key_id)
    return render(request, "keys/detail.html", _form(hub, key) | {"snippets": _snippets(request, key)})


@action(Permission.ADMINISTER)
def create(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """The key is in this answer alone: no redirect, session or address ever holds it."""
    name = request.POST.get("name", "").strip()
    spec = {"name": name, **_posted(request, hub, ApiKey())}
    key, secret = keys.create_key(hub.database, actor, spec, at_least=spec["ask"] == PROPOSED_ASK)
    [caller] = key_callers([key])
    context = {"key": key, "caller": caller, "secret": secret, "snippets": _snippets(request, key, secret)}
    return render(
        request, "keys/_created.html", context | {"ask": hub.catalog.asks.get(key.app or "", "nothing")}
    )


@action(Permission.ADMINISTER)
def change(request: HttpRequest, hub: Hub, actor: Caller, key_id: int) -> HttpResponse:
    key = _in_use(key_id)
    changes = _posted(request, hub, key)
    with unless_changed(request, hub, EventTopic.KEY, key.name, lambda: shown(_in_use(key_id))):
        changed = keys.change_key(
            hub.database, actor, key.name, changes, at_least=changes["ask"] == PROPOSED_ASK
        )
    [caller] = key_callers([changed])
    message = f"Saved the key {key.name}. {caller.owner_note}".strip()
    return done(request, message, go=reverse("key", args=[key_id]), stays=bool(caller.owner_note))


@action(Permission.OPERATE)
def switch(request: HttpRequest, hub: Hub, actor: Caller, key_id: int) -> HttpResponse:
    key, on = _in_use(key_id), posted_switch(request)
    if not on and has_waiting_calls(key):
        warning = "Its calls that wait for approval are cancelled. Switching it on does not bring them back."
        warn_first(request, [warning], heading=f"Switch {key.name} off?", verb="Switch off")
    keys.switch_key(hub.database, actor, key.name, {"enabled": on})
    return done(request, f"{key.name} is on again." if on else f"{key.name} is off. Its calls are refused.")


@action(Permission.ADMINISTER)
def revoke(request: HttpRequest, hub: Hub, actor: Caller, key_id: int) -> HttpResponse:
    key = keys.revoke_key(hub.database, actor, _in_use(key_id).name)
    return done(request, f"Revoked the key {key.name}.", go=reverse("keys"))


def _in_use(key_id: int) -> ApiKey:
    """A revoked key's name may belong to a newer key, which a stale page must not touch."""
    key = key_by_id(key_id)
    if key.revoked_at:
        raise InvalidInputError(f"The key {key.name!r} has been revoked already.")
    return key


def _posted(request: HttpRequest, hub: Hub, key: ApiKey) -> dict[str, Any]:
    known = known_namespaces(hub.catalog) | _offered(hub, key)
    posted = posted_settings(request.POST)
    app, namespaces = posted["app"], posted["namespaces"]
    posted["ask"] = posted_ask(request) if app and "ask" in request.POST else None
    surprises = [
        f"There is no namespace named {name!r}, so it gives the key nothing yet.{suggestion(name, known)}"
        for name in namespaces or ()
        if name not in known and name != app
    ]
    surprises += loosening(hub.catalog, app, posted["ask"])
    if app and namespaces is not None and app not in namespaces:
        surprises.append(f"Its namespaces leave out {app!r}, so the app's own tools will be refused.")
    if key.pk and posted.get("owner", key.owner) != key.owner and has_waiting_calls(key):
        surprises.append("Changing its owner cancels its calls that are waiting for approval.")
    warn_first(request, surprises, heading="Save this key?", verb="Save anyway")
    return posted


def _offered(hub: Hub, key: ApiKey) -> set[str]:
    of_apps = {entry.settings.namespace for entry in hub.catalog.tools.values() if entry.app}
    return {tool.namespace for tool in hub.registry.all(hub.catalog)} | of_apps | set(key.namespaces or ())


def _form(hub: Hub, key: ApiKey) -> dict[str, Any]:
    [caller] = key_callers([key])
    people = [account.name for account in all_accounts()]
    return {
        "key": key,
        "owner": caller.owner,
        "people": people if not caller.owner or caller.owner in people else [caller.owner, *people],
        "chosen": key.namespaces,
        "version": version(shown(key)),
        "roles": ROLES,
        "lifetimes": LIFETIMES,
        "namespaces": sorted(_offered(hub, key)),
        "budgets": sorted({*hub.catalog.budgets, key.budget} - {""}),
    }


def _snippets(request: HttpRequest, key: ApiKey, secret: str = PLACEHOLDER) -> list[Snippet]:
    address = hub_address(request)
    hooks = hook_snippets(address, secret) if key.app else []
    return hooks + snippets(address, secret, key.hold_seconds)


urlpatterns = [
    path("keys/", listing, name="keys"),
    path("keys/new/", new, name="key-new"),
    path("keys/create/", create, name="key-create"),
    path("keys/<int:key_id>/", detail, name="key"),
    path("keys/<int:key_id>/change/", change, name="key-change"),
    path("keys/<int:key_id>/switch/", switch, name="key-switch"),
    path("keys/<int:key_id>/revoke/", revoke, name="key-revoke"),
]
