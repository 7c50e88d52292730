"""What a client asks for itself: the hub's metadata, its registration, tokens, and their revocation."""

import math
from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from pydantic import ValidationError

from toolhub.core.errors import InvalidInputError, TooLargeError, ToolhubError
from toolhub.core.http_statuses import http_status
from toolhub.core.policy.oauth import OFF, RESOURCE_METADATA_PATH
from toolhub.core.policy.oauth_clients import AUTH_METHODS, GRANT_TYPES, ClientMetadata
from toolhub.core.values.fields import describe
from toolhub.core.values.jsonvalues import parse
from toolhub.runtime import opening
from toolhub.runtime.controls import oauth_clients
from toolhub.runtime.database import Database
from toolhub.store.database import OUTAGES, unavailable
from toolhub.web.doors import View, hub_address

# They take no cookie, so a page on any site may call them, as a client that runs in a browser does.
_ANY_SITE = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version",
    "Access-Control-Expose-Headers": "Retry-After",
}
Endpoint = Callable[[HttpRequest, Database], HttpResponse]


def _endpoint(*methods: str) -> Callable[[Endpoint], View]:
    def declare(view: Endpoint) -> View:
        @wraps(view)
        def guard(request: HttpRequest) -> HttpResponse:
            response = _answer(request, view, methods)
            for name, value in _ANY_SITE.items():
                response[name] = value
            return response

        return csrf_exempt(never_cache(guard))

    return declare


def _answer(request: HttpRequest, view: Endpoint, methods: tuple[str, ...]) -> HttpResponse:
    try:
        database = opening.open().database
        if not database.refresh().oauth.enabled:
            return _error("invalid_request", OFF, 404)
        if request.method == "OPTIONS":
            return HttpResponse(status=204)
        return view(request, database) if request.method in methods else HttpResponseNotAllowed(methods)
    except (ToolhubError, *OUTAGES) as raised:
        error = raised if isinstance(raised, ToolhubError) else unavailable(raised)
        response = _error("temporarily_unavailable", error.message, http_status(error))
        if error.retry_after:
            response["Retry-After"] = math.ceil(error.retry_after)
        return response


def _error(code: str, message: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": message}, status=status)


@_endpoint("GET", "HEAD")
def resource_metadata(request: HttpRequest, database: Database) -> HttpResponse:
    origin = hub_address(request)
    return JsonResponse(
        {
            "resource": f"{origin}/mcp",
            "resource_name": "Toolhub",
            "authorization_servers": [origin],
            "bearer_methods_supported": ["header"],
        }
    )


@_endpoint("GET", "HEAD")
def server_metadata(request: HttpRequest, database: Database) -> HttpResponse:
    origin = hub_address(request)
    return JsonResponse(
        {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/oauth/authorize",
            "token_endpoint": f"{origin}/oauth/token",
            "registration_endpoint": f"{origin}/oauth/register",
            "revocation_endpoint": f"{origin}/oauth/revoke",
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@_endpoint("POST")
def register(request: HttpRequest, database: Database) -> HttpResponse:
    try:
        metadata = ClientMetadata.model_validate(parse(request.body, "The registration"))
    except (InvalidInputError, TooLargeError) as error:
        return _error("invalid_client_metadata", error.message)
    except ValidationError as error:
        is_address = error.errors()[0]["loc"][:1] == ("redirect_uris",)
        code = "invalid_redirect_uri" if is_address else "invalid_client_metadata"
        return _error(code, f"The registration: {describe(error)}.")
    client, secret = oauth_clients.register(database, metadata, request.META.get("REMOTE_ADDR", ""))
    given = {"client_id": client.id, "client_id_issued_at": int(client.created_at.timestamp())}
    if secret:
        given |= {"client_secret": secret, "client_secret_expires_at": 0}
    fixed = {"grant_types": GRANT_TYPES, "response_types": ["code"]}
    return JsonResponse(metadata.model_dump() | fixed | given, status=201)


@_endpoint("POST")
def token(request: HttpRequest, database: Database) -> HttpResponse:
    from toolhub.web.oauth_server import Server

    if "grant_type" not in request.POST:
        return _error(
            "invalid_request", "Send a form with 'grant_type', as application/x-www-form-urlencoded."
        )
    return Server(database, hub_address(request)).create_token_response(request)


@_endpoint("POST")
def revoke(request: HttpRequest, database: Database) -> HttpResponse:
    from toolhub.web.oauth_server import Server

    return Server(database, hub_address(request)).create_endpoint_response("revocation", request)


urlpatterns = [
    path(RESOURCE_METADATA_PATH[1:], resource_metadata),
    path(RESOURCE_METADATA_PATH[1:].removesuffix("/mcp"), resource_metadata),
    path(".well-known/oauth-authorization-server", server_metadata),
    path("oauth/register", register),
    path("oauth/token", token),
    path("oauth/revoke", revoke),
]
