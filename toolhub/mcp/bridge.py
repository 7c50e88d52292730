"""A stdio server that passes everything on to a running hub.

It speaks the stateless revision to the hub whatever its own client speaks, so it outlives a restart of
the hub.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any, cast

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import SubscriptionLost
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types.version import LATEST_MODERN_VERSION

from toolhub.core.errors import SetupFailedError
from toolhub.mcp import wire
from toolhub.mcp.batches import one_to_a_line
from toolhub.mcp.wire import Context, Json

_PASSED_ON = (wire.PREFIX, "traceparent", "tracestate")
_RECONNECT_SECONDS = 1.0
# The hub pings an open stream every 15 s, so a longer silence is a dead connection.
_TIMEOUT = httpx2.Timeout(10, read=60)


async def run_bridge(url: str, key: str, user: str | None = None) -> None:
    """Serve stdin and stdout until stdin ends. `user` is that of each call which names none."""
    headers = {"Authorization": f"Bearer {key}"}
    unlimited = httpx2.Limits(max_connections=None)  # each waiting request keeps a connection
    async with httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT, limits=unlimited) as http:
        transport = streamable_http_client(
            url, http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )
        async with Client(
            transport, mode=LATEST_MODERN_VERSION, cache=None, validate_tool_results=False
        ) as hub:
            fault = await _fault(hub, url)
            if fault is None:
                await Bridge(hub, url, user).serve()
    # Raised out here, where no task group wraps it.
    if fault:
        raise SetupFailedError(fault)


async def _fault(hub: Client, url: str) -> str | None:
    try:
        await hub.list_tools()
    except ConnectionClosedError:
        return f"No hub answers at {url}. Start `toolhub serve`, or pass --url."
    except MCPError as error:
        return f"{url} answered: {error.message}"
    return None


class Bridge(Server[Any]):
    def __init__(self, hub: Client, url: str, user: str | None) -> None:
        super().__init__("toolhub", version=version("toolhub"))
        self._hub = hub
        self._url = url
        self.middleware.clear()  # tracing: the client's own context is passed on as it came
        self._defaults = {wire.PREFIX + "user": user} if user else {}
        self._listeners: set[wire.Changes] = set()
        self.add_request_handler("tools/list", types.PaginatedRequestParams, self._list)
        self.add_request_handler("tools/call", types.CallToolRequestParams, self._call)
        self.add_request_handler("subscriptions/listen", types.SubscriptionsListenRequestParams, self._listen)
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._follow)

    async def serve(self) -> None:
        tried = asyncio.Event()
        watching = asyncio.create_task(self._watch_hub(tried))
        try:
            await tried.wait()  # so that no change falls between a first list and the subscription
            stdin = await anyio.open_file(0, encoding="utf-8", errors="replace", closefd=False)
            async with stdin, stdio_server(cast(Any, one_to_a_line(aiter(stdin)))) as (reader, writer):
                options = self.create_initialization_options(NotificationOptions(tools_changed=True))
                await self.run(reader, writer, options)
        finally:
            watching.cancel()

    async def _list(self, context: Context, params: types.PaginatedRequestParams) -> Json:
        try:
            listed = await self._hub.list_tools(meta=self._claims(context))
        except ConnectionClosedError:
            raise MCPError(types.INTERNAL_ERROR, f"The hub at {self._url} cannot be reached.") from None
        return wire.tool_list(context.protocol_version, _as_json(listed)["tools"])

    async def _call(self, context: Context, params: types.CallToolRequestParams) -> Json:
        progress = context.session.report_progress if "progress_token" in (context.meta or {}) else None
        try:
            result = await self._hub.call_tool(
                params.name, params.arguments, progress_callback=progress, meta=self._claims(context)
            )
        except ConnectionClosedError as error:
            unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
            if unsent:
                failure = wire.failure(
                    f"The hub at {self._url} cannot be reached. Nothing ran.", "unavailable"
                )
            else:
                lost = "The connection to the hub was lost. The call may or may not have taken effect."
                failure = wire.failure(lost, "interrupted")
            return wire.tool_result(context, failure)
        return wire.tool_result(context, _as_json(result))

    async def _listen(self, context: Context, params: types.SubscriptionsListenRequestParams) -> None:
        with self._changes() as changes:
            await wire.relay_changes(context, params, changes)

    async def _follow(self, context: Context, params: types.NotificationParams) -> None:
        with self._changes() as changes:
            async for _ in changes:
                await context.session.send_tool_list_changed()

    @contextmanager
    def _changes(self) -> Iterator[wire.Changes]:
        changes = wire.Changes()
        self._listeners.add(changes)
        try:
            yield changes
        finally:
            self._listeners.discard(changes)

    async def _watch_hub(self, tried: asyncio.Event) -> None:
        while True:
            with suppress(MCPError, SubscriptionLost):
                async with self._hub.listen(tools_list_changed=True) as events:
                    self._announce()  # anything may have changed while the stream was down
                    tried.set()
                    async for _ in events:
                        self._announce()
            tried.set()
            await asyncio.sleep(_RECONNECT_SECONDS)

    def _announce(self) -> None:
        for changes in self._listeners:
            changes.set()

    def _claims(self, context: Context) -> types.RequestParamsMeta:
        own = {name: value for name, value in (context.meta or {}).items() if name.startswith(_PASSED_ON)}
        return cast(types.RequestParamsMeta, self._defaults | own)


def _as_json(result: types.Result) -> Json:
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)
