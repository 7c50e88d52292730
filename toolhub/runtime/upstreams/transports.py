"""The three ways to an upstream: Streamable HTTP, the older SSE transport, and a child process."""

import asyncio
import json
import os
import sys
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import CONNECTION_CLOSED, ErrorData, JSONRPCError

from toolhub.core.upstreams.targets import Target
from toolhub.runtime.upstreams import watchdog
from toolhub.runtime.upstreams.http_client import Authorizer, StatusError, UpstreamClient
from toolhub.runtime.upstreams.stdout import MENDING_CODEC

if TYPE_CHECKING:
    from toolhub.runtime.upstreams.http_shortcut import ShortcutTransport

Streams = tuple[Any, Any]
Deliver = Callable[[SessionMessage], Awaitable[None]]


class Stderr:
    """The last lines that a child wrote to standard error, which usually say why it stopped."""

    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=12)
        self._reader: threading.Thread | None = None

    def open(self) -> TextIO:
        reading, writing = os.pipe()
        self._reader = threading.Thread(
            target=self._read, args=(reading,), name="toolhub-stderr", daemon=True
        )
        self._reader.start()
        return open(writing, "w")

    async def last_lines(self) -> str:
        for _ in range(50):
            if self._reader and self._reader.is_alive():
                await asyncio.sleep(0.01)
        return "".join(self._lines.copy()).strip()

    def _read(self, descriptor: int) -> None:
        with open(descriptor, encoding="utf-8", errors="replace") as pipe:
            while line := pipe.readline(65_536):
                if line.strip():
                    self._lines.append(line)


def transport_to(
    target: Target,
    stderr: Stderr,
    on_end: Callable[[], None],
    authorizer: Authorizer | None = None,
    *,
    listens: bool = True,
) -> tuple[AbstractAsyncContextManager[Streams], "ShortcutTransport | None"]:
    """The SDK's transport, and a shortcut if it has one. `on_end` hears of a close, where it can be told."""
    if target.transport == "stdio":
        return _watched(lambda _: _child(target, stderr), on_end), None
    from toolhub.runtime.upstreams.http_shortcut import ShortcutTransport

    direct = ShortcutTransport()
    if target.transport == "http":
        return _http(target, direct, authorizer, UpstreamClient if listens else _CallsOnlyClient), direct
    return _watched(partial(_sse, target, direct, authorizer), on_end), None


@asynccontextmanager
async def _http(
    target: Target,
    direct: httpx2.AsyncBaseTransport,
    authorizer: Authorizer | None,
    client_class: type[UpstreamClient],
) -> AsyncIterator[Streams]:
    options: dict[str, Any] = {"max_sse_event_size": None, "keep_open_on_network_error": True}
    async with (
        client_class(target.headers, direct, authorizer) as client,
        streamable_http_client(str(target.url), http_client=client, **options) as streams,
    ):
        yield streams


class _CallsOnlyClient(UpstreamClient):
    """Declines a session's standing stream, which holds a socket. The SDK has no option for that."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        headers = request.headers
        if request.method == "GET" and "mcp-session-id" in headers and "last-event-id" not in headers:
            return httpx2.Response(405, request=request)
        return await super().send(request, **options)


def _sse(
    target: Target, direct: httpx2.AsyncBaseTransport, authorizer: Authorizer | None, deliver: Deliver
) -> AbstractAsyncContextManager[Streams]:
    client = _SseClient(target.headers, direct, authorizer, deliver)
    options: dict[str, Any] = {"httpx_client_factory": lambda **_: client, "max_sse_event_size": None}
    return sse_client(str(target.url), **options)


class _SseClient(UpstreamClient):
    """Fails just the request whose POST failed. The SDK would stop sending, and tell nobody."""

    def __init__(
        self,
        headers: dict[str, str],
        direct: httpx2.AsyncBaseTransport,
        authorizer: Authorizer | None,
        deliver: Deliver,
    ) -> None:
        super().__init__(headers, direct, authorizer)
        self._deliver = deliver

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method != "POST":
            return await super().send(request, **options)
        try:
            response = await super().send(request, **options)
            if response.is_error:
                await response.aclose()
                raise StatusError(response)
        except httpx2.RequestError as error:
            if (sent := json.loads(request.content)).keys() >= {"id", "method"}:
                failure = ErrorData(code=CONNECTION_CLOSED, message="The request failed", data=error)
                await self._deliver(SessionMessage(JSONRPCError(jsonrpc="2.0", id=sent["id"], error=failure)))
            return httpx2.Response(202, request=request)
        return response


@asynccontextmanager
async def _child(target: Target, stderr: Stderr) -> AsyncIterator[Streams]:
    command = target.command
    if os.name == "posix":  # on Windows the SDK's job object does the watchdog's work
        command = [sys.executable, "-I", "-S", watchdog.__file__, str(os.getpid()), *command]
    if target.cwd and not os.path.isdir(target.cwd):
        raise ConnectionError(f"Its working folder {target.cwd} does not exist.")
    parameters = StdioServerParameters(
        command=command[0], args=command[1:], env=target.env, cwd=target.cwd, encoding=MENDING_CODEC
    )
    # Cancelled in mid-start, asyncio would kill the watchdog alone, and leave its pipes open.
    with stderr.open() as log, anyio.CancelScope(shield=True) as starting:
        async with stdio_client(parameters, log) as streams:
            starting.shield = False
            yield streams


@asynccontextmanager
async def _watched(
    transport: Callable[[Deliver], AbstractAsyncContextManager[Streams]], on_end: Callable[[], None]
) -> AsyncIterator[Streams]:
    async def relay() -> None:
        with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in incoming:
                await sender.send(message)
        on_end()

    sender, relayed = anyio.create_memory_object_stream[Any]()
    with sender, relayed:
        async with transport(sender.send) as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(relay)
            yield relayed, outgoing
            tasks.cancel_scope.cancel()
