"""The ASGI application at /mcp: who may come in, and whether the shortcut or the SDK answers."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.inbound import x_mcp_header_map
from sse_starlette.sse import AppStatus
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from toolhub.core import limits
from toolhub.core.errors import ToolhubError, UnauthorizedError, UnavailableError
from toolhub.core.policy.callers import Caller
from toolhub.mcp import batches, entry, list_bytes, sessions
from toolhub.mcp.changes import ListChanges
from toolhub.mcp.envelope import Envelope
from toolhub.mcp.open_requests import McpRequest, OpenRequests
from toolhub.mcp.server import HubServer
from toolhub.mcp.shortcut import Shortcut
from toolhub.runtime.authentication import key_hash_of
from toolhub.runtime.bodies import read_body
from toolhub.runtime.hub import Hub
from toolhub.runtime.shutdown import hearing_shutdown

logger = logging.getLogger(__name__)
_SWEEP_SECONDS = 0.1
_door: "Door | None" = None


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        if _door is None:
            raise UnavailableError("This server is not ready.", retry_after=1)
        with suppress(ClientDisconnect):
            await _door.serve(scope, receive, send)
    except ToolhubError as error:
        await entry.refusal(error)(scope, receive, send)


@asynccontextmanager
async def lifespan(hub: Hub) -> AsyncIterator[None]:
    global _door
    # Left on, this cuts off the streamed answer to a running call at shutdown.
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
    door = Door(hub)
    async with door.plain.run(), door.streaming.run():
        sweeper = asyncio.create_task(door.sweep())
        _door = door
        try:
            with hearing_shutdown(door.requests.shut_down):
                yield
        finally:
            _door = None
            sweeper.cancel()


class Door:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._changes = ListChanges(hub)
        self.requests = OpenRequests()
        server = HubServer(hub, self._changes)
        self._shortcut = Shortcut(server)
        transport = partial(
            StreamableHTTPSessionManager, server, stateless=True, max_request_body_size=limits.REQUEST_BYTES
        )
        self.plain = transport(json_response=True)
        self.streaming = transport(json_response=False)

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: entry.Headers = dict(scope["headers"])
        entry.check_address(headers)
        try:
            await self._serve(headers, scope, receive, send)
        except UnauthorizedError as error:
            offers_oauth = (await self._hub.database.fresh()).oauth.enabled
            await entry.challenge(error, headers, offers_oauth=offers_oauth)(scope, receive, send)

    async def _serve(self, headers: entry.Headers, scope: Scope, receive: Receive, send: Send) -> None:
        key_hash = key_hash_of(headers.get(b"authorization", b""), takes_tokens=True)
        # A key that is off is refused method by method: after an HTTP error, a client gives up the server.
        caller = await self._hub.authenticator.authenticate(key_hash, fresh=False, even_if_off=True)
        with self._hub.turns.turn(caller.id, may_call=scope["method"] == "POST") as turn:
            if (body := await read_body(headers, receive, turn)) is None:
                raise ClientDisconnect
            envelope = Envelope.parse(body, receive)
            if envelope.method != "tools/call":  # the pipeline checks a call's key again by itself
                caller = await self._hub.authenticator.authenticate(key_hash, even_if_off=True)
            if scope["method"] != "POST" or envelope.method == "subscriptions/listen":
                turn.end()  # a stream has no end
            await self._answer(caller, key_hash, headers, envelope, scope, receive, send)

    async def _answer(
        self,
        caller: Caller,
        key_hash: str,
        headers: entry.Headers,
        envelope: Envelope,
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        async def post(envelope: Envelope, send: Send, forms: entry.Forms) -> None:
            with McpRequest(self.requests, caller, key_hash, headers, envelope.id) as request:
                await self._post(request, envelope, forms, scope, send)

        sessions.check_owner(caller, headers)
        if scope["method"] == "GET" and headers.get(b"mcp-session-id"):
            with McpRequest(self.requests, caller, key_hash, headers, None) as request:
                await sessions.stream(request, self._changes, scope, receive, send)
        elif scope["method"] != "POST":
            await Response(status_code=405, headers={"Allow": "POST"})(scope, receive, send)
        elif envelope.batch and batches.are_allowed(headers):
            as_json = partial(post, forms=entry.Forms(json=True, events=False))
            await (await batches.answer_batch(envelope.batch, receive, as_json))(scope, receive, send)
        else:
            await post(envelope, send, entry.accepted_forms(headers.get(b"accept", b"")))

    async def sweep(self) -> None:
        """Keys and timed switches run out with no event to say so, hence a poll. It reads only memory."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            self.requests.check_keys(self._hub.catalog)
            try:
                await self._changes.announce()
            except Exception:
                logger.exception("Clients could not be told of a changed list of tools.")

    async def _post(
        self, request: McpRequest, envelope: Envelope, forms: entry.Forms, scope: Scope, send: Send
    ) -> None:
        if envelope.method == "initialize":
            send = await sessions.opening(request, self._changes, send)
        elif envelope.method == "tools/list":
            scope, send = list_bytes.splicing(scope, send)
        elif envelope.method == "notifications/cancelled":
            self.requests.cancel(request.session_id, envelope.params.get("requestId"))
        scope = {**scope, "toolhub.request": request}
        if forms.events and (not forms.json or _needs_stream(request, envelope)):
            await self._through_sdk(self.streaming, request, envelope, forms, scope, send)
            return
        with request.hearing_disconnect(envelope.later_messages):
            if forms.json and (call := self._shortcut.read(envelope, request.headers, scope)):
                await self._shortcut.answer(call, send)
            else:
                await self._through_sdk(self.plain, request, envelope, forms, scope, send)

    async def _through_sdk(
        self,
        transport: StreamableHTTPSessionManager,
        request: McpRequest,
        envelope: Envelope,
        forms: entry.Forms,
        scope: Scope,
        send: Send,
    ) -> None:
        if envelope.method == "tools/call" and envelope.params.get("arguments"):
            envelope = envelope.with_arguments(self._stand_in_arguments(request, envelope))
        # The SDK streams only to a client that takes JSON too, and takes a missing header for a refusal.
        accept = b"*/*" if forms.events else b"application/json" if forms.json else request.headers[b"accept"]
        headers = [*(request.headers | {b"accept": accept}).items()]
        await transport.handle_request({**scope, "headers": headers}, envelope.replay(), send)

    def _stand_in_arguments(self, request: McpRequest, envelope: Envelope) -> Any:
        """The SDK would parse the arguments again, and keep them. It needs only those that headers repeat."""
        name, arguments = envelope.params.get("name"), envelope.params["arguments"]
        if not isinstance(arguments, dict):
            return []  # as wrong, and small
        request.withhold(arguments)
        loaded = self._hub.registry.loaded.get(name) if isinstance(name, str) else None
        repeated = {path[0] for path in x_mcp_header_map(loaded.tool.parameters)} if loaded else set()
        return {key: arguments[key] for key in repeated if key in arguments}


def _needs_stream(request: McpRequest, envelope: Envelope) -> bool:
    """Plain JSON costs half as much. A stream carries notifications, and pings a proxy during a long wait."""
    if envelope.method == "tools/call":
        return envelope.wants_progress or request.caller.hold_seconds > limits.HOLD_SECONDS
    return bool(envelope.method == "subscriptions/listen")
