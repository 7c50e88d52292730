"""Reading a request's body from ASGI, for the doors that bypass Django's handler."""

import asyncio
from contextlib import suppress
from typing import Any

from toolhub.core import limits
from toolhub.runtime.turns import Turn

_LARGE_BYTES = 64 * 1024
_UPLOAD_SECONDS = 1.0  # a slower one no longer holds up its caller's next
_LOOK_SECONDS = 0.002


async def read_body(
    headers: dict[bytes, bytes], receive: Any, turn: Turn, most: int = limits.REQUEST_BYTES
) -> bytes | None:
    """None when the client has left. A body past the limit is refused as soon as that is known.

    A large one is left in the socket until its turn, so that a flood of them takes no memory.
    """
    length = int(headers.get(b"content-length", 0))
    limits.check_size("The request", length, most)
    body = bytearray()
    if is_large := length > _LARGE_BYTES:
        await turn.take(_UPLOAD_SECONDS)
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        limits.check_size("The request", len(body), most)
        if not message.get("more_body"):
            if turn.is_due or len(body) > _LARGE_BYTES:
                await turn.begin_work()
            # A client that times out and retries would otherwise lengthen its line without end.
            return None if turn.has_waited and await _has_left(receive) else bytes(body)
        if not is_large and (is_large := len(body) > _LARGE_BYTES):
            await turn.take(_UPLOAD_SECONDS)
    return None


async def _has_left(receive: Any) -> bool:
    """A server hears of it only once the body has been read and it looks at the socket again."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOOK_SECONDS):
            return bool((await receive())["type"] == "http.disconnect")
    return False
