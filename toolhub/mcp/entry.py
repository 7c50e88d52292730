"""The checks on an HTTP request that come before its body is read."""

import math
from functools import lru_cache
from typing import NamedTuple

from django.conf import settings
from django.http.request import HttpRequest, split_domain_port, validate_host
from mcp.types import INVALID_REQUEST
from starlette.responses import JSONResponse

from toolhub.core.errors import ForbiddenError, InvalidInputError, ToolhubError, UnauthorizedError
from toolhub.core.http_statuses import http_status
from toolhub.core.policy.oauth import RESOURCE_METADATA_PATH

Headers = dict[bytes, bytes]


def check_address(headers: Headers) -> None:
    """Keep out a web page that has pointed its own name, or its script, at this server."""
    host = headers.get(b"host", b"").decode("latin-1")
    if not _is_ours(host):
        raise ForbiddenError(
            f"This hub does not answer to the host {host[:200]!r}. Set TOOLHUB_URL to its address."
        )
    if origin := headers.get(b"origin", b"").decode("latin-1"):
        scheme, _, address = origin.partition("://")
        if scheme not in ("http", "https") or not _is_ours(address):
            raise ForbiddenError(f"This hub takes no requests from pages at {origin[:200]!r}.")


@lru_cache(maxsize=64)
def _is_ours(address: str) -> bool:
    return validate_host(split_domain_port(address)[0], settings.ALLOWED_HOSTS)


def is_json(headers: Headers) -> bool:
    return headers.get(b"content-type", b"").partition(b";")[0].strip() == b"application/json"


class Forms(NamedTuple):
    """The forms of answer that a client takes."""

    json: bool
    events: bool


@lru_cache(maxsize=64)
def accepted_forms(accept: bytes) -> Forms:
    request = HttpRequest()
    request.META["HTTP_ACCEPT"] = accept.decode("latin-1") or "*/*"
    return Forms(request.accepts("application/json"), request.accepts("text/event-stream"))


def refusal(error: ToolhubError) -> JSONResponse:
    """A JSON-RPC error, since that is the body whose message clients show."""
    # Unlike REST, MCP's transport answers a malformed request with 400.
    status = 400 if error.code == InvalidInputError.code else http_status(error)
    headers = {"Retry-After": str(math.ceil(error.retry_after))} if error.retry_after else {}
    fault = {"code": INVALID_REQUEST, "message": error.message, "data": {"code": error.code}}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, status, headers)


def challenge(error: UnauthorizedError, headers: Headers, *, offers_oauth: bool) -> JSONResponse:
    """A 401. With OAuth on, it tells a client where to learn how its person signs in."""
    parts = ['Bearer realm="toolhub"']
    if offers_oauth:
        origin = settings.TOOLHUB_URL or f"http://{headers[b'host'].decode('latin-1')}"
        parts += ['error="invalid_token"'] * (b"authorization" in headers)
        parts.append(f'resource_metadata="{origin}{RESOURCE_METADATA_PATH}"')
    response = refusal(error)
    response.headers["WWW-Authenticate"] = ", ".join(parts)
    return response
