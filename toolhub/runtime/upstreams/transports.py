"""The three ways to an upstream: Streamable HTTP, the older SSE transport, and a child process."""

import asyncio
import os
import sys
import threading
import uuid
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import partial
from typing import Any, TextIO

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from toolhub.core import limits
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.upstreams import tether

Streams = tuple[Any, Any]
_CONNECT_SECONDS = 10
_MESSAGE_BYTES = 4 * limits.RESULT_BYTES
_NO_SESSION = (400, 404)  # the protocol says 404 for a session that is gone; many servers say 400
_SESSION_HEADERS = ("accept", "mcp-session-id", "mcp-protocol-version")


class StatusError(httpx2.RequestError):
    """An HTTP error in place of an MCP answer. The SDK would drop its status."""

    def __init__(self, response: httpx2.Response, *, session_lost: bool) -> None:
        advice = " Check its credentials." if response.status_code in (401, 403) else ""
        phrase = httpx2.codes.get_reason_phrase(response.status_code)
        super().__init__(f"It answered HTTP {response.status_code} {phrase}.{advice}")
        self.status, self.session_lost = response.status_code, session_lost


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

    async def last_words(self) -> str:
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
    target: Target, stderr: Stderr, on_end: Callable[[], None]
) -> AbstractAsyncContextManager[Streams]:
    """`on_end` hears that the other side has closed, where the transport can tell."""
    if target.transport == "http":
        return _http(target)
    if target.transport == "stdio":
        return _watched(_child(target, stderr), on_end)
    forever = limits.LONGEST_SECONDS
    stream = sse_client(
        str(target.url), target.headers, _CONNECT_SECONDS, forever, max_sse_event_size=_MESSAGE_BYTES
    )
    return _watched(stream, on_end)


@asynccontextmanager
async def _http(target: Target) -> AsyncIterator[Streams]:
    client = httpx2.AsyncClient(
        headers=target.headers,
        timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),  # each tool has a timeout of its own
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=2),
    )
    client.event_hooks["response"].append(partial(_raise_for_status, client))
    options: dict[str, Any] = {"max_sse_event_size": _MESSAGE_BYTES, "keep_open_on_network_error": True}
    async with client, streamable_http_client(str(target.url), http_client=client, **options) as streams:
        yield streams


async def _raise_for_status(client: httpx2.AsyncClient, response: httpx2.Response) -> None:
    request, status = response.request, response.status_code
    # An older server may answer the probe for the newer revision with any error at all.
    is_probe = request.headers.get("mcp-method") in ("server/discover", "ping")
    if status < 400 or request.method != "POST" or is_probe:
        return
    session_lost = status in _NO_SESSION and await _has_lost_session(client, request)
    is_answer = status in (400, 404, 500) and "json" in response.headers.get("content-type", "")
    if session_lost or not is_answer:
        raise StatusError(response, session_lost=session_lost)


async def _has_lost_session(client: httpx2.AsyncClient, refused: httpx2.Request) -> bool:
    """A tool that has run may answer with the same status, so only a ping that is refused too proves it."""
    headers = {name: refused.headers[name] for name in _SESSION_HEADERS if name in refused.headers}
    if "mcp-session-id" in headers:
        ping = {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": "ping"}
        headers["mcp-method"] = "ping"
        with suppress(httpx2.RequestError):
            options: dict[str, Any] = {"json": ping, "headers": headers, "timeout": _CONNECT_SECONDS}
            async with client.stream("POST", refused.url, **options) as answer:
                return answer.status_code in _NO_SESSION
    return False


@asynccontextmanager
async def _child(target: Target, stderr: Stderr) -> AsyncIterator[Streams]:
    command = target.command
    if os.name == "posix":  # on Windows the SDK's job object does the tether's work
        command = [sys.executable, "-I", "-S", tether.__file__, str(os.getpid()), *command]
    if target.cwd and not os.path.isdir(target.cwd):
        raise ConnectionError(f"Its working folder {target.cwd} does not exist.")
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=target.env, cwd=target.cwd)
    # Cancelled in mid-start, asyncio would kill the tether alone, and leave its pipes open.
    with stderr.open() as log, anyio.CancelScope(shield=True) as starting:
        async with stdio_client(parameters, log) as streams:
            starting.shield = False
            yield streams


@asynccontextmanager
async def _watched(
    transport: AbstractAsyncContextManager[Streams], on_end: Callable[[], None]
) -> AsyncIterator[Streams]:
    async def relay() -> None:
        with sender, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in incoming:
                await sender.send(message)
        on_end()

    async with transport as (incoming, outgoing), anyio.create_task_group() as tasks:
        sender, relayed = anyio.create_memory_object_stream[Any]()
        tasks.start_soon(relay)
        with relayed:
            yield relayed, outgoing
        tasks.cancel_scope.cancel()
