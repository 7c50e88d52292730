"""The page on which a person sees which client asks, and for what, and allows or denies it."""

from typing import TYPE_CHECKING, Any

from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from toolhub.core.errors import InvalidInputError, NotFoundError, ToolhubError
from toolhub.core.http_statuses import http_status
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.oauth import OFF, Reach
from toolhub.core.policy.oauth_clients import destination, is_on_own_computer, publisher
from toolhub.runtime import opening
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.controls.oauth_clients import fetch_if_due
from toolhub.runtime.hub import Hub
from toolhub.store.models import OAuthClient
from toolhub.store.queries.oauth import find_client, last_grant, reach_of
from toolhub.store.queries.people import user_with_id
from toolhub.web.doors import hub_address, own_action, own_page
from toolhub.web.views.keys.form import posted_namespaces

if TYPE_CHECKING:
    from toolhub.web.oauth_server import Server

_UNKNOWN = (
    "This hub does not know the client that sent you here. Its registration may have expired. "
    "Remove the hub from the client, and add it again."
)


# A browser holds each redirect after a form to `form-action`, and the client's own cannot be known.
@csp_replace({"form-action": None})
def authorize(request: HttpRequest) -> HttpResponseBase:
    """One address for the question and the answer, so that a login that has ended leads back to it."""
    if not opening.open().refresh().oauth.enabled:
        return _refused(request, NotFoundError(OFF))
    return (own_action if request.method == "POST" else own_page)(_authorize)(request)


def _authorize(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    from authlib.oauth2 import OAuth2Error

    from toolhub.web.oauth_server import Server

    server, client_id = Server(hub.database, hub_address(request)), request.GET.get("client_id", "")
    try:
        reach = reach_of(user_with_id(actor.id), hub.catalog.oauth).required()
        fetch_if_due(hub.database, client_id)
        if not find_client(client_id, timezone.now()):
            raise InvalidInputError(_UNKNOWN)
        return _ask_or_answer(request, hub, actor, server, reach)
    except ToolhubError as error:
        return _refused(request, error)
    except OAuth2Error as error:
        # Anyone can register an address, so nobody is sent there unless they choose to go.
        back = server.handle_error_response(request, error).get("Location", "")
        cause = f"The client's request cannot be used: {error.get_error_description() or error.error}"
        return _refused(request, InvalidInputError(cause), back)


def _ask_or_answer(
    request: HttpRequest, hub: Hub, actor: Caller, server: "Server", reach: Reach
) -> HttpResponse:
    from toolhub.web.oauth_server import Agreement

    agreement = Agreement(actor, posted_namespaces(request.POST))
    grant = server.get_consent_grant(request, agreement)
    context = _question(hub, actor, grant.request.client.row, str(grant.redirect_uri), reach)
    if request.method != "POST":
        return render(request, "oauth/consent.html", context)
    is_allowed = request.POST.get("answer") == "allow"
    try:
        return server.create_authorization_response(request, agreement if is_allowed else None, grant)
    except InvalidInputError as error:
        again = {"error": error.message, "chosen": agreement.namespaces}
        return render(request, "oauth/consent.html", context | again, status=400)


def _question(
    hub: Hub, actor: Caller, client: OAuthClient, redirect_uri: str, reach: Reach
) -> dict[str, Any]:
    last = last_grant(actor.id, client.id)
    earlier = last if last and not last.revoked_at else None
    namespaces = sorted(known_namespaces(hub.catalog) if reach.namespaces is None else reach.namespaces)
    return {
        "client": client,
        "publisher": publisher(client.id),
        "destination": destination(redirect_uri),
        "is_local": is_on_own_computer(redirect_uri),
        "namespaces": namespaces,
        "may_choose_all": reach.namespaces is None,
        "chosen": earlier.namespaces if earlier else None,
        "earlier": earlier,
        "switched_off": last and last.switched_off,
        "days": hub.catalog.oauth.days,
    }


def _refused(request: HttpRequest, error: ToolhubError, back: str = "") -> HttpResponse:
    status = 400 if isinstance(error, InvalidInputError) else http_status(error)
    context = {"message": error.message, "back": back, "destination": back and destination(back)}
    return render(request, "oauth/refused.html", context, status=status)


urlpatterns = [path("oauth/authorize", authorize)]
