"""aiohttp's connections under the httpx2 client that the SDK needs. httpx2's own take several times the work.

httpx2 still builds each request, and keeps cookies, redirects and decompression.
"""

import ssl
from collections.abc import AsyncIterator
from functools import cached_property

import aiohttp
import anyio
import httpx2
from yarl import URL

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 2  # less than servers wait: a call sent as one hangs up has an unknown outcome
_LAST_CHUNK_SECONDS = 0.25
_HEADER_BYTES = 100 * 1024


class AiohttpTransport(httpx2.AsyncBaseTransport):
    """aiohttp repeats no POST, so a call is sent at most once."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=KEEP_ALIVE_SECONDS, use_dns_cache=False
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        url, timeouts = request.url, request.extensions.get("timeout", {})
        try:
            response = await self._session.request(
                request.method,
                URL(f"{url.scheme}://{url.netloc.decode()}{url.raw_path.decode()}", encoded=True),
                headers=[(name.decode(), value.decode()) for name, value in request.headers.raw],
                data=await request.aread() or None,
                allow_redirects=False,
                ssl=self._tls if url.scheme == "https" else True,
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=timeouts.get("read")),
            )
        except (aiohttp.ClientError, ValueError) as error:
            raise _as_httpx(error) from None
        return httpx2.Response(response.status, headers=response.raw_headers, stream=_Body(response))

    async def aclose(self) -> None:
        with anyio.move_on_after(CONNECT_SECONDS, shield=True):
            await self._session.close()


class _Body(httpx2.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while chunk := await self._response.content.readany():
                yield chunk
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise _as_httpx(error) from None

    async def aclose(self) -> None:
        """The SDK leaves a stream at its answer, just before the end that lets the connection be reused."""
        response = self._response
        try:
            if response.connection and response.method == "POST":
                with anyio.move_on_after(_LAST_CHUNK_SECONDS):
                    await response.content.wait_eof()
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError):
            pass
        finally:
            response.close()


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
