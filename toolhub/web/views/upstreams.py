"""The Upstreams page, and each upstream's page with its changed definitions side by side."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.urls import path, reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.presets import presets_in_words
from toolhub.core.text.labels import LABELS, label
from toolhub.core.upstreams.differences import differences
from toolhub.core.upstreams.sign_ins import HUB, Auth, registered_callback_path, sign_in_path
from toolhub.core.upstreams.targets import Target, checked_target, parse_headers
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import sign_ins, warnings
from toolhub.store.models import Upstream
from toolhub.store.queries.upstreams import upstream_row
from toolhub.web.choices import PROPOSED_ASK, loosening, posted_ask
from toolhub.web.doors import action, done, hub_address, page, posted_switch
from toolhub.web.hidden import hidden_words
from toolhub.web.live.regions import region
from toolhub.web.scopes import to_upstream
from toolhub.web.signing_in import go_to_provider, sign_in_page, signed_out
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.providers import switch_provider, undo_switch
from toolhub.web.warnings import warn_first

_PATIENCE_SECONDS = 3  # after this the page says "connecting", and follows from there
_REVIEWED_AT_ONCE = 50
_TOOLS_A_PAGE = 200
_MOST_SIGN_INS = 200


@page(scoped=True)
def index(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "upstreams/list.html")


@region("upstreams/_table.html", scoped=True)
def table(hub: Hub, viewer: Caller) -> dict[str, Any]:
    return {"upstreams": upstreams.list_upstreams(hub, viewer)}


@page(scoped=to_upstream)
def detail(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    upstream = upstreams.describe_upstream(hub, actor, name)
    context = {
        "upstream": upstream,
        "after": request.GET.get("after", ""),
        "auths": LABELS["auth"],
        "redirect_address": hub_address(request) + registered_callback_path(name),
    }
    return render(request, "upstreams/detail.html", context)


@region("upstreams/_sheet.html", scoped=to_upstream)
def sheet(hub: Hub, viewer: Caller, *, name: str, after: str) -> dict[str, Any]:
    upstream = upstreams.describe_upstream(hub, viewer, name)
    to_review = [tool for tool in upstream["tools"] if tool["change"]][:_REVIEWED_AT_ONCE]
    for tool in to_review:
        tool["parts"] = differences(tool["change"]["before"], tool["change"]["after"]).items()
    tools = sorted(
        (tool for tool in upstream["tools"] if tool["name"] > after), key=lambda tool: tool["name"]
    )
    usable = [tool for tool in upstream["tools"] if tool["status"] == "accepted"]
    later = tools[_TOOLS_A_PAGE - 1]["name"] if len(tools) > _TOOLS_A_PAGE else ""
    return {
        "upstream": upstream,
        "to_review": to_review,
        "presets": presets_in_words(tool["preset"] for tool in usable),
        "unknown": sum(tool["access"] == "unknown" for tool in usable),
        "tools": tools[:_TOOLS_A_PAGE],
        "after": after,
        "later": later,
        "sign_ins": upstream["sign_ins"][:_MOST_SIGN_INS],
        "version": viewer.may(Permission.ADMINISTER) and version(_shown_now(name)),
    }


@region("upstreams/_edit.html", permission=Permission.ADMINISTER)
def edit_button(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    row = Upstream.objects.filter(name=name).first()
    return {"row": row, "is_on": bool(row and _is_on(row)), "version": version(_shown(row))}


@action(Permission.ADMINISTER)
def add(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    url, headers, transport = _posted_address(request)
    target = checked_target(transport=transport, url=url, headers=headers or {})
    ask = posted_ask(request) if "ask" in request.POST else None
    surprises = [*warnings.about_adding(hub.database, name), *loosening(hub.catalog, name, ask)]
    warn_first(request, surprises, heading="Add it anyway?", verb="Add anyway")
    upstreams.add_upstream(
        hub,
        actor,
        name,
        target,
        auto_accept="auto_accept" in request.POST,
        ask=ask,
        at_least=ask == PROPOSED_ASK,
    )
    upstreams.await_connection(hub, [name], _PATIENCE_SECONDS)
    now_asks = hub.catalog.asks.get(name, "nothing")
    kept = f" Its namespace asked for {now_asks} already, and still does." if ask and ask != now_asks else ""
    return done(request, f"Added {name}.{kept}", go=reverse("upstream", args=[name]))


@action(Permission.ADMINISTER)
def edit(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    url, headers, transport = _posted_address(request)
    if url == upstream_row(name).address:
        url = None  # copied from the page, which leaves out what may be secret
    is_dropping = "drop_headers" in request.POST
    target = upstreams.changed_target(hub, name, url, (headers or {}) if is_dropping else headers, transport)
    _save(request, hub, actor, name, target, warns_of_credentials=not is_dropping)
    is_on = _is_on(upstream_row(name))
    outcome = f"Connecting to {name} again." if is_on else f"{name} is off, so it was not tried."
    return done(request, f"Saved. {outcome}", go=reverse("upstream", args=[name]))


@action(Permission.ADMINISTER)
def set_auth(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    fields: dict[str, str | None] = {"auth": request.POST.get("auth", "")}
    if fields["auth"] != Auth.HEADERS:
        fields |= {field: request.POST.get(field, "").strip() for field in ("oauth_client_id", "oauth_scope")}
        fields["oauth_client_secret"] = request.POST.get("oauth_client_secret", "").strip() or None
    target = upstreams.changed_target(hub, name, None, None, None, **fields)
    _save(request, hub, actor, name, target)
    here = hub.catalog.sign_ins.get(name)
    if here and not here.lister:
        return done(request, go=sign_in_path(name, None if here.per_person else HUB))
    return done(request, "Saved.", go=reverse("upstream", args=[name]))


@page(Permission.ADMINISTER)
def sign_in(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return sign_in_page(request, hub, actor, name, HUB)


@action(Permission.ADMINISTER)
def start_sign_in(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return go_to_provider(request, hub, actor, name, HUB)


@action(Permission.ADMINISTER)
def sign_out(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    person = request.POST.get("person") or None
    revoked = sign_ins.sign_out(hub, actor, name, person)
    return done(request, signed_out(f"{person or 'The hub'} is", name, revoked), stays=not revoked)


@action(Permission.ADMINISTER)
def switch(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return switch_provider(request, hub, actor, "upstream", name)


@action(Permission.OPERATE, scoped=to_upstream)
def auto_accept(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    on = posted_switch(request)
    if on:
        held = warnings.about_auto_accept(hub.database, name)
        warn_first(request, held, heading="Switch auto-accept on anyway?", verb="Accept and switch on")
    upstreams.set_auto_accept(hub, actor, name, on)
    return done(request, f"Changes of {name} are {'accepted automatically' if on else 'reviewed first'}.")


@action(Permission.OPERATE, scoped=to_upstream)
def accept(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    pairs = [each.partition(":") for each in request.POST.get("reviewed", "").split()]
    if not pairs:
        raise InvalidInputError("No definition was chosen.")
    upstreams.accept(hub, actor, name, {tool: digest for tool, _, digest in pairs})
    return done(request, f"Accepted {len(pairs)} definition{pluralize(len(pairs))}.")


@action(Permission.OPERATE, scoped=to_upstream)
def reconnect(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    if not _is_on(upstream_row(name)):
        raise InvalidInputError(
            f"{name} is off, so it was not tried. It connects once an admin switches it on."
        )
    upstreams.reconnect(hub, actor, name)
    return done(request, f"Connecting to {name} again.")


@action(Permission.ADMINISTER)
def remove(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    upstreams.remove_upstream(hub, actor, name)
    return done(request, f"Removed {name}.", go=reverse("upstreams"))


def _save(
    request: HttpRequest,
    hub: Hub,
    actor: Caller,
    name: str,
    target: Target,
    warns_of_credentials: bool = True,
) -> None:
    lost = warnings.about_sign_ins(hub.database, name, upstreams.realm_of(hub, name, target))
    if warns_of_credentials:
        lost += warnings.about_replacing(hub.database, name, target.credential_names)
    warn_first(request, lost, heading="Save it anyway?", verb="Save anyway")
    with unless_changed(request, hub, EventTopic.UPSTREAM, name, lambda: _shown_now(name)):
        upstreams.retarget(hub, actor, name, target)


def _shown_now(name: str) -> Shown:
    return _shown(Upstream.objects.filter(name=name).first())


def _is_on(row: Upstream) -> bool:
    return row.switch.read(timezone.now()) is not False


def _shown(row: Upstream | None) -> Shown:
    if row is None:
        return None
    return {
        # In one row, so that whoever overwrites a credential sees where it would be sent now.
        "Address": f"{row.address} ({hidden_words(row.sealed)})",
        "Headers": ", ".join(row.credential_names),
        "Older SSE transport": "yes" if row.transport == "sse" else "no",
        "Sign-in": label("auth", row.auth).words,
        "Client id": row.oauth_client_id,
        "Access to ask for": row.oauth_scope,
    }


def _posted_address(request: HttpRequest) -> tuple[str | None, dict[str, str] | None, str]:
    """Never a command: that would let a browser run programs on the host."""
    headers = parse_headers(request.POST.get("headers", "").splitlines())
    return (
        request.POST.get("url", "").strip() or None,
        headers or None,
        "sse" if "sse" in request.POST else "http",
    )


urlpatterns = [
    path("upstreams/", index, name="upstreams"),
    path("upstreams/-/add/", add, name="upstream-add"),
    path("upstreams/<str:name>/", detail, name="upstream"),
    path("upstreams/<str:name>/edit/", edit, name="upstream-edit"),
    path("upstreams/<str:name>/auth/", set_auth, name="upstream-auth"),
    path("upstreams/<str:name>/sign-in/", sign_in, name="upstream-sign-in"),
    path("upstreams/<str:name>/sign-in/start/", start_sign_in, name="upstream-sign-in-start"),
    path("upstreams/<str:name>/sign-out/", sign_out, name="upstream-sign-out"),
    path("upstreams/<str:name>/switch/", switch, name="upstream-switch"),
    path("upstreams/<str:name>/undo/", undo_switch, name="upstream-undo"),
    path("upstreams/<str:name>/auto-accept/", auto_accept, name="upstream-auto-accept"),
    path("upstreams/<str:name>/accept/", accept, name="upstream-accept"),
    path("upstreams/<str:name>/reconnect/", reconnect, name="upstream-reconnect"),
    path("upstreams/<str:name>/remove/", remove, name="upstream-remove"),
]
