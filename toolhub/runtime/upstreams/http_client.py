"""The HTTP client under both HTTP transports: it tells an upstream's answers from a gateway's."""

import itertools
import json
import time
import uuid
from contextlib import aclosing, suppress
from email.utils import parsedate_to_datetime
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, Protocol

import httpx2
from mcp.types import JSONRPCResponse, jsonrpc_message_adapter

from toolhub.core import limits
from toolhub.core.errors import RefusalError
from toolhub.runtime.upstreams.events import MendedEvents, OnlySseError
from toolhub.runtime.upstreams.messages import mend, too_large
from toolhub.runtime.upstreams.tls import tls

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 2  # less than servers wait: a call sent as one hangs up has an unknown outcome
_LONGEST_RETRY_AFTER_SECONDS = 3600
_NO_SESSION = (400, 404)  # the protocol says 404 for a session that is gone; many servers say 400
# After any other status the request may have been carried out.
TURNED_AWAY = (*range(400, 408), *range(410, 418), 421, 422, 426, 428, 429, 431, 451)
_SESSION_HEADERS = ("accept", "mcp-session-id", "mcp-protocol-version")
_BODY_HEADERS = (b"content-encoding", b"content-length")
_EVENTS = "text/event-stream"
_MOST_TOKENS = 3  # for one request: the one in hand, one that a peer has stored, and a new one


class StatusError(httpx2.RequestError):
    """An HTTP error in place of an MCP answer. The SDK would drop its status."""

    def __init__(self, response: httpx2.Response, *, session_lost: bool = False) -> None:
        self.status = response.status_code
        self.session_lost = session_lost
        self.challenge = response.headers.get("www-authenticate", "")
        self.retry_after = _retry_after(response)
        advice = " Check its credentials." if self.status in (401, 403) else ""
        if self.retry_after:
            advice += f" It asked for a pause of {self.retry_after:,.0f} s."
        phrase = httpx2.codes.get_reason_phrase(self.status)
        super().__init__(f"It answered HTTP {self.status} {phrase}.{advice}")


class NoTokenError(httpx2.RequestError):
    """The request did not run, for want of a token that the upstream takes."""

    def __init__(self, refusal: RefusalError) -> None:
        super().__init__(refusal.message)
        self.refusal = refusal


class Authorizer(Protocol):
    """Gives a sign-in's `Authorization` header, or raises `NoTokenError`."""

    async def header(self) -> str: ...

    def is_refusal(self, response: httpx2.Response) -> bool: ...

    async def replace(self, header: str, response: httpx2.Response, *, is_last_try: bool) -> str: ...


class _PlainCookies(DefaultCookiePolicy):
    """Any other cookie would make each later request fail before it is sent."""

    def set_ok(self, cookie: Cookie, request: Any) -> bool:
        text = f"{cookie.name}={cookie.value}"
        return text.isascii() and text.isprintable() and super().set_ok(cookie, request)


class UpstreamClient(httpx2.AsyncClient):
    def __init__(
        self, headers: dict[str, str], direct: httpx2.AsyncBaseTransport, authorizer: Authorizer | None = None
    ) -> None:
        self._direct = direct
        self._authorizer = authorizer
        self._challenged_probe: httpx2.Response | None = None
        super().__init__(
            headers=headers,
            cookies=CookieJar(_PlainCookies()),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),  # each tool has a timeout of its own
            limits=httpx2.Limits(
                max_connections=None, max_keepalive_connections=32, keepalive_expiry=KEEP_ALIVE_SECONDS
            ),
        )

    def _init_transport(self, *given: Any, **named: Any) -> httpx2.AsyncBaseTransport:
        """For all that goes through no proxy. Given `transport=`, httpx2 would ignore the proxy variables."""
        return self._direct

    def _init_proxy_transport(self, *given: Any, **named: Any) -> httpx2.AsyncBaseTransport:
        named["verify"] = tls()
        return super()._init_proxy_transport(*given, **named)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            response = await self._authorized(request, options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, NoTokenError) as error:
            if "last-event-id" in request.headers:  # it resumes a call that has been sent, and may have run
                raise httpx2.ReadError("The stream could not be resumed.") from error
            raise
        try:
            return await self._checked(request, response)
        except BaseException:
            await response.aclose()
            raise

    async def _authorized(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        if (authorizer := self._authorizer) is None:
            return await self._exchange(request, options)
        # A call that the shortcut hands over has been sent, and says with which token.
        header = request.headers.get("authorization") or await authorizer.header()
        for tried in itertools.count(1):
            request.headers["authorization"] = header
            response = await self._exchange(request, options)
            if not (authorizer.is_refusal(response) and _deserves_another_token(request, response)):
                break
            header = await authorizer.replace(header, response, is_last_try=tried == _MOST_TOKENS)
        return response

    async def _exchange(self, request: httpx2.Request, options: dict[str, Any]) -> httpx2.Response:
        response = await super().send(request, **options)
        try:
            return await _mended(response)
        except BaseException:
            await response.aclose()
            raise

    async def _checked(self, request: httpx2.Request, response: httpx2.Response) -> httpx2.Response:
        status = response.status_code
        # An older server may answer the probe for the newer revision with any error at all.
        is_probe = request.headers.get("mcp-method") in ("server/discover", "ping")
        if is_probe and status == 401 and _has_challenge(response):
            self._challenged_probe = response
        if status < 400 or request.method != "POST" or (is_probe and not _retry_after(response)):
            return response
        if status in _NO_SESSION and await self._has_lost_session(request):
            raise StatusError(response, session_lost=True)
        if status in (400, 404, 405) and await self._speaks_only_sse(request):
            raise OnlySseError
        if self._challenged_probe and status in (400, 404, 405) and _method_of(request) == "initialize":
            raise StatusError(self._challenged_probe)  # it speaks only the newer revision, to those signed in
        if not _is_upstreams_answer(response):
            raise StatusError(response)
        return response

    async def _has_lost_session(self, refused: httpx2.Request) -> bool:
        """A tool that has run may answer with the same status, so only a refused ping proves it."""
        headers = {name: refused.headers[name] for name in _SESSION_HEADERS if name in refused.headers}
        if "mcp-session-id" not in headers:
            return False
        ping = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": "ping"}
        answer = await self._ask("POST", refused.url, json=ping, headers=headers | {"mcp-method": "ping"})
        return answer is not None and answer.status_code in _NO_SESSION

    async def _speaks_only_sse(self, refused: httpx2.Request) -> bool:
        """The protocol's own test: it refuses the greeting as a POST, and opens a stream for a GET."""
        if _method_of(refused) != "initialize":
            return False
        answer = await self._ask("GET", refused.url, headers={"accept": _EVENTS})
        return answer is not None and answer.is_success and _has_type(answer, _EVENTS)

    async def _ask(self, method: str, url: httpx2.URL, **options: Any) -> httpx2.Response | None:
        """An answer's status and headers."""
        with suppress(httpx2.RequestError):
            async with self.stream(method, url, timeout=CONNECT_SECONDS, **options) as answer:
                return answer
        return None


def _deserves_another_token(request: httpx2.Request, refused: httpx2.Response) -> bool:
    """A challenge comes from the door, before anything has run. A bare 401 may be a tool's own answer."""
    if request.method != "POST":  # a session's standing stream and its end are not worth a sign-in
        return "mcp-session-id" not in request.headers or "last-event-id" in request.headers
    return _has_challenge(refused) or _method_of(request) not in ("tools/call", "server/discover")


def _has_challenge(response: httpx2.Response) -> bool:
    return "bearer" in response.headers.get("www-authenticate", "").lower()


def _method_of(request: httpx2.Request) -> object:
    return json.loads(request.content).get("method")


def _has_type(response: httpx2.Response, content_type: str) -> bool:
    return response.headers.get("content-type", "").lower().startswith(content_type)


def _is_upstreams_answer(response: httpx2.Response) -> bool:
    """Gateways write JSON too. A 500 says how a request ended only if it names that request."""
    if response.status_code not in (400, 404, 500) or not _has_type(response, "application/json"):
        return False
    with suppress(ValueError):
        match response.json():
            case {"jsonrpc": "2.0", "id": answered, "error": dict()}:
                asked = json.loads(response.request.content).get("id")
                return response.status_code < 500 or answered == asked
    return False


def _is_result(message: str) -> bool:
    with suppress(ValueError):
        return isinstance(jsonrpc_message_adapter.validate_json(message), JSONRPCResponse)
    return False


def _retry_after(response: httpx2.Response) -> float:
    text, seconds = response.headers.get("retry-after", "0"), 0.0
    with suppress(ValueError, OverflowError):
        seconds = int(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER_SECONDS)


async def _mended(response: httpx2.Response) -> httpx2.Response:
    """Nothing reads a body but through this, so none is read past the limit."""
    status = response.status_code
    body: dict[str, Any] = {"content": b""}
    if _has_type(response, _EVENTS) and response.is_success:
        body = {"stream": MendedEvents(response)}
    elif not _has_type(response, "application/json"):
        await response.aclose()
    elif (text := await _text_within_limit(response)) is not None:
        messages = mend(text, turned_away=status in TURNED_AWAY)
        if len(messages) > 1:  # the SDK takes one from a body, and the answer matters most
            messages.sort(key=lambda message: "method" in json.loads(message))
        if status >= 400 and _is_result(messages[0]):
            status = 200
        body = {"content": messages[0]}
    elif response.is_success:
        body = {"content": too_large(None)}
    headers = [pair for pair in response.headers.raw if pair[0].lower() not in _BODY_HEADERS]
    mended = httpx2.Response(status, headers=headers, request=response.request, **body)
    mended.next_request = response.next_request
    return mended


async def _text_within_limit(response: httpx2.Response) -> str | None:
    """The limit is on what a compressed body becomes."""
    body = bytearray()
    async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > limits.UPSTREAM_MESSAGE_BYTES:
                return None
    return body.decode("utf-8-sig", "replace")
