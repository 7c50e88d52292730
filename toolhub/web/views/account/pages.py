"""The account page, and its list of the clients that its person has connected."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.oauth_clients import publisher
from toolhub.runtime.controls.grants import end_own
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams.sign_ins import own_sign_ins
from toolhub.store.queries.keys import key_callers
from toolhub.store.queries.oauth import grants, reach_of
from toolhub.store.queries.people import user_with_id
from toolhub.web.doors import done, hub_address, own_action, own_page


@own_page
def account(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    rows, now, policy = list(grants(actor.id)), timezone.now(), hub.catalog.oauth
    connected = [
        {
            "key": row,
            "caller": caller,
            "publisher": publisher(str(row.client_id)),
            "namespaces": None if caller.namespaces is None else sorted(caller.namespaces),
            "has_expired": caller.has_expired(now),
        }
        for row, caller in zip(rows, key_callers(rows), strict=True)
    ]
    context = {
        "grants": connected,
        "offers_oauth": policy.enabled,
        "may_connect": not reach_of(user_with_id(actor.id), policy).refusal,
        "origin": hub_address(request),
        "sign_ins": own_sign_ins(hub, actor),
    }
    return render(request, "account/page.html", context)


@own_action
def disconnect(request: HttpRequest, hub: Hub, actor: Caller, key_id: int) -> HttpResponse:
    key = end_own(hub.database, actor, key_id)
    return done(request, f"{key.client_name} can no longer call tools for you.", go=reverse("account"))


urlpatterns = [
    path("account/", account, name="account"),
    path("account/grants/<int:key_id>/end/", disconnect, name="grant-end"),
]
