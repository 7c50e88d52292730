"""aiohttp's connections under the httpx2 client that the SDK needs. httpx2's own take several times the work.

httpx2 still builds each request, and keeps cookies, redirects and decompression.
"""

import asyncio
import io
import selectors
import ssl
from collections.abc import AsyncIterator
from functools import cached_property
from typing import Any, Self
from weakref import WeakSet

import aiohttp
import anyio
import httpx2
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import LooseHeaders
from yarl import URL

from toolhub.runtime.upstreams.http_client import CONNECT_SECONDS, KEEP_ALIVE_SECONDS
from toolhub.runtime.upstreams.tls import tls

_LAST_CHUNK_SECONDS = 0.25
_HEADER_BYTES = 100 * 1024
_ONE_WRITE_BYTES = 1024 * 1024  # aiohttp warns of more, unless it comes as a file
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """aiohttp repeats no POST, so a call is sent at most once."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._responses: WeakSet[aiohttp.ClientResponse] = WeakSet()

    async def __aenter__(self) -> Self:
        connector = _Connector(limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS, use_dns_cache=False)
        self._session = aiohttp.ClientSession(
            connector=connector,
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        return self

    async def aclose(self) -> None:
        session, self._session = self._session, None
        for response in list(self._responses):  # closing the session would leave their readers waiting
            response.close()
        if session:
            with anyio.move_on_after(CONNECT_SECONDS, shield=True):
                await session.close()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        headers = [(name.decode(), value.decode()) for name, value in request.headers.raw]
        seconds = request.extensions.get("timeout", {}).get("read")
        body = await self.exchange(
            request.method, address_of(request), headers, await request.aread(), seconds
        )
        return body.as_httpx()

    async def exchange(
        self, method: str, url: URL, headers: LooseHeaders, content: bytes, read_seconds: float | None = None
    ) -> "Body":
        if self._session is None:
            raise httpx2.ConnectError("the connection has been closed")
        try:
            response = await self._session.request(
                method,
                url,
                headers=headers,
                data=io.BytesIO(content) if len(content) > _ONE_WRITE_BYTES else content or None,
                allow_redirects=False,
                ssl=self._tls if url.scheme == "https" else True,
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=read_seconds),
            )
        except (aiohttp.ClientError, ValueError) as error:
            raise _as_httpx(error) from None
        if response.connection:
            self._responses.add(response)
        return Body(response)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return tls()


class _Connector(aiohttp.TCPConnector):
    async def _get(self, *given: Any, **named: Any) -> Connection | None:
        """An idle connection. A busy loop hears late of a close, and a call sent on it would be in doubt."""
        while (connection := await super()._get(*given, **named)) and _has_hung_up(connection):
            connection.close()
        return connection


def _has_hung_up(idle: Connection) -> bool:
    """Nothing else makes an idle socket readable."""
    assert idle.transport
    with _Selector() as selector:
        selector.register(idle.transport.get_extra_info("socket").fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))


class Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.response = response
        self.start = bytearray()  # what has been read ahead

    def as_httpx(self) -> httpx2.Response:
        return httpx2.Response(self.response.status, headers=self.response.raw_headers, stream=self)

    async def read_ahead(self) -> bool:
        """False at the end."""
        self.start += (chunk := await self._next_chunk())
        return bool(chunk)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self.start:
            yield bytes(self.start)
        while chunk := await self._next_chunk():
            yield chunk

    async def aclose(self) -> None:
        if self.response.method == "POST" and anyio.current_effective_deadline() > anyio.current_time():
            self.close_soon()
        else:  # in 2026, this is how a call is cancelled
            self.response.close()

    def close_soon(self) -> None:
        """A stream's answer comes just before the end that lets its connection be reused."""
        if self.response.connection:
            timer = asyncio.get_running_loop().call_later(_LAST_CHUNK_SECONDS, self.response.close)
            self.response.content.on_eof(timer.cancel)

    async def _next_chunk(self) -> bytes:
        try:
            return await self.response.content.readany()
        except (aiohttp.ClientError, HttpProcessingError) as error:
            raise _as_httpx(error) from None


def address_of(request: httpx2.Request) -> URL:
    """Without its user and password, which httpx2 has put in a header."""
    url = request.url
    return URL(f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}", encoded=True)


def _as_httpx(error: Exception) -> httpx2.TransportError:
    """Only the first two say that nothing was sent. aiohttp's own words may quote the URL or a header."""
    match error:
        case aiohttp.ClientConnectorError():
            return httpx2.ConnectError(error.os_error.strerror or str(error.os_error) or "it hung up")
        case aiohttp.ConnectionTimeoutError():
            return httpx2.ConnectTimeout("")
        case aiohttp.SocketTimeoutError():
            return httpx2.ReadTimeout("It did not answer in time.")
        case aiohttp.ClientConnectionError():
            return httpx2.ReadError("The connection closed.")
    return httpx2.RemoteProtocolError("The exchange was not valid HTTP.")
