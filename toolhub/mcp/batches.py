"""Several messages in one array, which a server of revision 2025-03-26 must take. The SDK takes one."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

from mcp.types import INVALID_REQUEST
from starlette.responses import Response
from starlette.types import Message, Receive, Send

from toolhub.core.errors import TooLargeError
from toolhub.mcp.entry import Headers, is_json
from toolhub.mcp.envelope import Envelope

MOST_MESSAGES = 100


def are_allowed(headers: Headers) -> bool:
    return is_json(headers) and headers.get(b"mcp-protocol-version") in (None, b"2025-03-26")


async def answer_batch(
    messages: list[Any], receive: Receive, answer_one: Callable[[Envelope, Send], Awaitable[None]]
) -> Response:
    """`answer_one` sends the whole HTTP answer to one message, as JSON."""
    if len(messages) > MOST_MESSAGES:
        raise TooLargeError(f"The batch holds more than the limit of {MOST_MESSAGES} messages.")
    disconnect = asyncio.ensure_future(receive())
    envelopes = [Envelope(message, lambda: asyncio.shield(disconnect)) for message in messages]
    lists = [envelope for envelope in envelopes if envelope.method == "tools/list"]

    async def reply_to(envelope: Envelope) -> bytes:
        parts: list[Message] = []
        if envelope.method == "initialize":
            return _refusal(envelope, "A batch must not hold `initialize`.")
        if envelope in lists[1:]:  # each may be megabytes long
            return _refusal(envelope, "A batch may hold `tools/list` only once.")

        async def keep(part: Message) -> None:
            parts.append(part)

        await answer_one(envelope, keep)
        body = b"".join(part.get("body", b"") for part in parts)
        if body and parts[0]["status"] != 200:  # the refusal of a malformed message may not name it
            return json.dumps(json.loads(body) | {"id": envelope.id}).encode()
        return body  # unparsed, since it may be megabytes long

    try:
        replies = [reply for reply in await asyncio.gather(*map(reply_to, envelopes)) if reply]
    finally:
        disconnect.cancel()
    if not replies:
        return Response(status_code=202)
    return Response(b"[%b]" % b",".join(replies), media_type="application/json")


def _refusal(envelope: Envelope, message: str) -> bytes:
    fault = {"code": INVALID_REQUEST, "message": message}
    return json.dumps({"jsonrpc": "2.0", "id": envelope.id, "error": fault}).encode()


async def one_to_a_line(lines: AsyncIterator[str]) -> AsyncIterator[str]:
    """Over stdio, each message of a batch is answered by itself."""
    async for line in lines:
        messages = []
        if line.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                messages = [json.dumps(message) for message in json.loads(line)]
        for each in messages or [line]:
            yield each
