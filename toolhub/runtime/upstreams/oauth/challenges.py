"""Telling that an upstream asks for an OAuth sign-in."""

from contextlib import suppress

import httpx2
from mcp.client.oauth import Challenge

from toolhub.core import limits
from toolhub.runtime.upstreams.oauth.fence import fenced_client

_RESOURCE = "/.well-known/oauth-protected-resource"
_SERVER = "/.well-known/oauth-authorization-server"  # where revision 2025-03-26 has it
_SECONDS = 3


def read_challenge(header: str) -> dict[str, str]:
    """What a sign-in needs of a 401's `WWW-Authenticate`."""
    response = httpx2.Response(401, headers={b"www-authenticate": header.encode()})
    challenge = Challenge.from_response(response, "")
    params = challenge.params if challenge else {}
    names = ("resource_metadata", "scope")
    return {name: params[name] for name in names if 0 < len(params.get(name, "")) <= limits.SCOPE_LENGTH}


async def publishes_metadata(url: str) -> bool:
    """For a server whose 401 does not say where it is. Only its own origin is asked, and no body is read."""
    own = httpx2.URL(url)
    paths = dict.fromkeys([_RESOURCE + own.path.rstrip("/"), _RESOURCE, _SERVER])
    async with fenced_client(url) as client:
        for path in paths:
            address = own.copy_with(path=path, query=None, userinfo=b"")
            with suppress(httpx2.RequestError):
                async with client.stream("GET", address, timeout=_SECONDS) as answer:
                    if answer.is_success and "json" in answer.headers.get("content-type", ""):
                        return True
    return False
