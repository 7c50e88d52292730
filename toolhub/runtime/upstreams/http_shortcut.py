"""Posting a call with neither httpx2 nor the SDK, which together cost more than all the rest of it.

Only a short, plain result is read here. Anything else is handed over: the SDK is asked to send the same
request, and gets the response that has already begun. So the call is still sent once.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx2
from pydantic_core import from_json, to_json
from yarl import URL

from toolhub.core.upstreams.definitions import Json
from toolhub.runtime.upstreams.events import fields_of
from toolhub.runtime.upstreams.http_transport import AiohttpTransport, Body, address_of
from toolhub.runtime.upstreams.splitting import EVENT_END

_MARKER = "toolhub-handed-over"
_HEADERS_OF_ONE_MESSAGE = (
    "content-length",
    "mcp-method",
    "mcp-name",
    "mcp-param-",
    "traceparent",
    "tracestate",
)
_MOST_BYTES = 256 * 1024


class ShortcutTransport(AiohttpTransport):
    """A call goes where the SDK's last POST went, with its credentials and its session."""

    def __init__(self) -> None:
        super().__init__()
        self._url: URL | None = None
        self._headers: dict[str, str] = {}
        self._needs_httpx = False
        self._handed_over: dict[str, Body] = {}

    @property
    def is_open(self) -> bool:
        """Never behind a proxy, since no request passes here then."""
        return self._url is not None and not self._needs_httpx

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if marker := request.headers.pop(_MARKER, None):
            if marker not in self._handed_over:
                raise httpx2.ReadError("The call was given up.")
            response = self._handed_over.pop(marker).as_httpx()
        else:
            if request.method == "POST":
                self._url = address_of(request)
                sent = request.headers.items()
                self._headers = {
                    name: text for name, text in sent if not name.startswith(_HEADERS_OF_ONE_MESSAGE)
                }
            response = await super().handle_async_request(request)
        self._needs_httpx |= response.has_redirect_location or "set-cookie" in response.headers
        return response

    async def post(self, message: Json, headers: dict[str, str]) -> Json | Body:
        """The result, or a body to hand over."""
        assert self._url
        body = await self.exchange("POST", self._url, self._headers | headers, to_json(message))
        try:
            result = _plain_result(await _first_message(body), message["id"])
        except BaseException:
            body.response.close()
            raise
        if result is None:
            return body
        body.close_soon()
        return result

    @contextmanager
    def handing_over(self, body: Body) -> Iterator[dict[str, str]]:
        """Gives the header that makes a request get this body, and go nowhere."""
        self._handed_over[marker := uuid.uuid4().hex] = body
        try:
            yield {_MARKER: marker}
        finally:
            if self._handed_over.pop(marker, None):
                body.response.close()


async def _first_message(body: Body) -> bytearray | str:
    """Empty unless the response is an ordinary one."""
    headers = body.response.headers
    if body.response.status != 200 or "content-encoding" in headers or "set-cookie" in headers:
        return ""
    content_type = headers.get("content-type", "")
    with suppress(httpx2.TransportError):  # whoever reads on meets it again
        if content_type.startswith("application/json"):
            while len(body.start) < _MOST_BYTES:
                if not await body.read_ahead():
                    return body.start
        elif content_type.startswith("text/event-stream"):
            while len(body.start) < _MOST_BYTES and await body.read_ahead():
                if end := EVENT_END.search(body.start):
                    kind, data, _ = fields_of(body.start[: end.start()])
                    return data if kind == "message" else ""
    return ""


def _plain_result(text: bytearray | str, request_id: int) -> Json | None:
    with suppress(ValueError):
        match from_json(text):
            case {"jsonrpc": "2.0", "id": int(answered), "result": dict(result), **rest}:
                return result if answered == request_id and not rest else None
    return None
