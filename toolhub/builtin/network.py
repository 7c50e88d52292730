"""`api_call`."""

import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated, Any, Literal

from pydantic import Field

from toolhub.builtin import addresses
from toolhub.core.errors import InvalidArgumentsError
from toolhub.core.tools.tool import Tool, tool

_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_HEADER_VALUE = re.compile(r"([!-~]([ -~\t]*[!-~])?)?")
_FRAMING_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "upgrade"}


def _check(arguments: dict[str, Any]) -> None:
    import httpx2

    try:
        url = httpx2.URL(arguments["url"])
    except httpx2.InvalidURL as error:
        raise InvalidArgumentsError(f"The url cannot be read: {error}") from None
    if url.scheme not in ("http", "https") or not url.host:
        raise InvalidArgumentsError("The url must start with https:// or http://, and name a host.")
    if url.userinfo:
        raise InvalidArgumentsError("The url must hold no user or password. Send an Authorization header.")
    with suppress(ValueError):  # a name is judged later, when it is looked up
        port = url.port or (443 if url.scheme == "https" else 80)
        if refusal := addresses.refusal(url.host, ip_address(url.host), port):
            raise InvalidArgumentsError(refusal)
    for name, value in (arguments.get("headers") or {}).items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise InvalidArgumentsError(
                f"The header {name[:100]!r} must be one line of ASCII, with no outer spaces."
            )
        if name.lower() in _FRAMING_HEADERS:
            raise InvalidArgumentsError(f"The header {name!r} is set by the tool itself.")


async def api_call(
    url: Annotated[str, Field(max_length=8192)],
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] = "GET",
    headers: dict[str, str] | None = None,
    body: Annotated[Any, Field(description="A string is sent as it is; any other value as JSON.")] = None,
    timeout: Annotated[float, Field(gt=0, le=55, description="Seconds, for the whole exchange.")] = 30,
) -> dict[str, Any]:
    """Make an HTTP request to a public address. Gives the status, headers and up to 1 MiB of JSON or text."""
    from toolhub.builtin.fetching import fetch

    return await fetch(url, method, headers or {}, body, timeout)


def api_call_tool() -> Tool:
    missing = None
    try:
        addresses.allowances()
    except ValueError as error:
        missing = str(error)
    return tool(
        api_call,
        category="network",
        access="write",
        requires_approval=True,
        check=_check,
        needs_setup=missing,
    )
