"""Fetching an address that an outsider chose. It is kept apart so that httpx2 is imported only for it."""

import asyncio
import json
import socket
from contextlib import aclosing, suppress
from functools import cache
from ipaddress import ip_address
from typing import Any

import httpx2

from toolhub.builtin import addresses
from toolhub.core import errors
from toolhub.core.limits import MIB
from toolhub.core.secrets.masking import mask

REPLY_BYTES = MIB
REDIRECTS = 5
_TEXT_MARKS = ("text/", "json", "xml", "yaml", "javascript", "x-www-form-urlencoded")
_trust = cache(httpx2.create_ssl_context)


class NotSent(Exception):
    pass


class GuardedTransport(httpx2.AsyncHTTPTransport):
    """Looks a name up once and connects to the address that it judged, so a second answer changes nothing."""

    sent = False

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        host, failure = request.url.raw_host.decode(), ""
        for address in await _judged_addresses(request.url):
            pinned = httpx2.Request(
                request.method,
                request.url.copy_with(host=address),
                headers=request.headers,
                stream=request.stream,
                extensions={**request.extensions, "sni_hostname": host, "trace": self._trace},
            )
            try:
                return await super().handle_async_request(pinned)
            except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                failure = str(error) or "no answer"
        raise NotSent(f"Cannot connect to {host}: {failure}.")

    async def _trace(self, step: str, details: object) -> None:
        self.sent = self.sent or "send_request" in step


async def _judged_addresses(url: httpx2.URL) -> list[str]:
    if (
        url.scheme not in ("http", "https")
        or not 0 < (port := url.port or (443 if url.scheme == "https" else 80)) < 65536
    ):
        raise NotSent("Only http and https addresses with a valid port can be called.")
    host = url.raw_host.decode()
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NotSent(f"The host {host} was not found.") from None
    refusals = {str(each[4][0]): addresses.refusal(host, ip_address(each[4][0]), port) for each in found}
    if all(refusals.values()):
        raise NotSent(next(iter(refusals.values())))
    return [address for address, refusal in refusals.items() if not refusal]


async def fetch(
    url: str,
    method: str,
    headers: dict[str, str],
    body: Any,
    seconds: float,
    *,
    redirects: int = REDIRECTS,
    most: int = REPLY_BYTES,
) -> dict[str, Any]:
    # No connection is kept: the pool would know it by address, and reuse one host's TLS for another.
    transport = GuardedTransport(verify=_trust(), limits=httpx2.Limits(max_keepalive_connections=0))
    content: dict[str, Any] = {"content": body} if isinstance(body, str) else {"json": body}
    patience = httpx2.Timeout(None, connect=10)
    try:
        async with httpx2.AsyncClient(transport=transport, trust_env=False, timeout=patience) as client:
            async with asyncio.timeout(seconds):
                request = client.build_request(method, url, headers=headers, **content)
                return await _follow(client, request, headers, redirects, most)
    except NotSent as error:
        cause = f"A redirect was not followed. {error}" if transport.sent else str(error)
    except TimeoutError:
        cause = f"There was no complete reply within {seconds:g} s."
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"The request failed: {str(error).rstrip('.') or type(error).__name__}."
    if transport.sent and method not in ("GET", "HEAD", "OPTIONS"):
        raise errors.InterruptedError(f"{cause} The request may or may not have taken effect.")
    # The caller picks the host, so one that is down says nothing about this tool's health.
    return {"error": cause}


async def _follow(
    client: httpx2.AsyncClient, request: httpx2.Request, given: dict[str, str], redirects: int, most: int
) -> dict[str, Any]:
    origin = request.url.origin
    for _ in range(redirects + 1):
        async with aclosing(await client.send(request, stream=True)) as reply:
            if reply.next_request is None or not redirects:
                return await _read(reply, most)
        request = reply.next_request
        if request.url.origin != origin:
            # Any of the caller's headers may be a credential that was meant for the first host.
            for name in {name.lower() for name in given} - {"accept", "content-type"}:
                request.headers.pop(name, None)
    return {"error": f"There were more than {redirects} redirects."}


async def _read(reply: httpx2.Response, most: int) -> dict[str, Any]:
    answer: dict[str, Any] = {
        "status": reply.status_code,
        "url": str(reply.url),
        "headers": mask(dict(reply.headers)),
    }
    if reply.is_error:
        answer["error"] = f"The server answered {reply.status_code} {reply.reason_phrase}".strip() + "."
    kind = reply.headers.get("content-type", "text/plain").partition(";")[0].lower()
    data = bytearray()
    async for chunk in reply.aiter_bytes():
        if chunk and not any(mark in kind for mark in _TEXT_MARKS):
            return answer | {"body": None, "note": f"The body is {kind}, which is neither JSON nor text."}
        data += chunk
        if len(data) > most:
            break
    truncated = len(data) > most
    try:
        body: Any = data[:most].decode(reply.encoding or "utf-8", "replace")
    except (LookupError, UnicodeError):  # the server names a codec that is not for text
        body = data[:most].decode("utf-8", "replace")
    if "json" in kind and not truncated:
        with suppress(ValueError, RecursionError):  # what only claims to be JSON is given as text
            body = json.loads(data)
    return answer | {"body": body, "truncated": truncated}
