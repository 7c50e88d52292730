"""A person's own sign-ins to upstreams, and the address to which every provider sends a browser back."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path, reverse
from django.views.decorators.http import require_safe

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller, id_of_person
from toolhub.core.upstreams.sign_ins import CLIENT_DOCUMENT_PATH
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams import sign_ins
from toolhub.web.doors import done, own_action, own_page
from toolhub.web.failures import failure
from toolhub.web.signing_in import come_back, go_to_provider, sign_in_page, signed_out


@own_page
def sign_in(
    request: HttpRequest, hub: Hub, actor: Caller, name: str, person: int | None = None
) -> HttpResponse:
    return sign_in_page(request, hub, actor, name, actor.id if person is None else id_of_person(person))


@own_action
def start(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return go_to_provider(request, hub, actor, name, actor.id)


@own_page
def callback(request: HttpRequest, hub: Hub, actor: Caller, **provider: str) -> HttpResponse:
    """The path tells providers apart, and the SDK checks that it is the one that this sign-in was given."""
    return come_back(request, hub, actor)


@own_action
def sign_out(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    revoked = sign_ins.sign_out(hub, actor, name, actor.name)
    return done(request, signed_out("You are", name, revoked), go=reverse("account"), stays=not revoked)


@require_safe
def client_document(request: HttpRequest) -> HttpResponse:
    from toolhub.runtime.upstreams.oauth import client

    if document := client.client_document():
        return JsonResponse(document, headers={"Cache-Control": "max-age=3600"})
    return failure(request, NotFoundError("Only a hub whose TOOLHUB_URL is https has a client document."))


urlpatterns = [
    path("account/sign-ins/-/callback/<slug:issuer>/", callback, name="sign-in-callback"),
    path("account/sign-ins/<str:name>/", sign_in, name="own-sign-in"),
    path("account/sign-ins/<str:name>/<int:person>/", sign_in, name="own-sign-in-link"),
    path("account/sign-ins/<str:name>/start/", start, name="own-sign-in-start"),
    path("account/sign-ins/<str:name>/callback/", callback, name="sign-in-registered-callback"),
    path("account/sign-ins/<str:name>/end/", sign_out, name="own-sign-out"),
    path(CLIENT_DOCUMENT_PATH.removeprefix("/"), client_document, name="client-document"),
]
