"""Sessions for 2025 clients, with nothing kept on the server.

The SDK's own sessions live in one process. Here the id says all there is to know, `KEY.LIST.RANDOM`: whose
session it is, and the digest of the list that it began with. So any worker serves it, after a restart too.
"""

import secrets
from collections.abc import AsyncIterator

from mcp import types
from sse_starlette import EventSourceResponse
from starlette.types import Message, Receive, Scope, Send

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller
from toolhub.mcp.changes import Follower, ListChanges
from toolhub.mcp.claims import read_claims
from toolhub.mcp.entry import Headers
from toolhub.mcp.open_requests import McpRequest

_LIST_CHANGED = types.JSONRPCNotification(jsonrpc="2.0", method="notifications/tools/list_changed")


def check_owner(caller: Caller, headers: Headers) -> None:
    if (session_id := headers.get(b"mcp-session-id")) and not session_id.startswith(f"{caller.id}.".encode()):
        raise NotFoundError("This key has no such session. Initialize a new one.")


async def opening(request: McpRequest, changes: ListChanges, send: Send) -> Send:
    """`send`, with a new session's id added to the answer."""
    digest = await changes.digest(request.caller, read_claims(request.headers, None).context)
    session_id = f"{request.caller.id}.{digest}.{secrets.token_hex(16)}"

    async def send_with_id(message: Message) -> None:
        if message.get("status") == 200:
            message["headers"] = [*message["headers"], (b"mcp-session-id", session_id.encode())]
        await send(message)

    return send_with_id


async def stream(
    request: McpRequest, changes: ListChanges, scope: Scope, receive: Receive, send: Send
) -> None:
    """The GET stream. Each event's id is a digest, so a client that reconnects hears what it missed."""
    at_first = (request.session_id or "").partition(".")[2].partition(".")[0]
    known = request.headers.get(b"last-event-id", b"").decode("latin-1") or at_first
    context = read_claims(request.headers, None).context
    async with changes.following(request.caller, context, known) as follower:
        await EventSourceResponse(_events(request, follower))(scope, receive, send)


async def _events(request: McpRequest, follower: Follower) -> AsyncIterator[dict[str, str | None]]:
    data = _LIST_CHANGED.model_dump_json(exclude_none=True)
    while True:
        with request.interruptible() as wait:
            await anext(follower)
        if wait.cancelled_caught:
            return
        yield {"event": "message", "id": follower.known, "data": data}
