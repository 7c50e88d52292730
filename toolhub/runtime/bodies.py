"""Reading a request's body from ASGI, for the doors that bypass Django's handler."""

from typing import Any

from toolhub.core import limits
from toolhub.runtime.turns import Turn

_LARGE_BYTES = 64 * 1024
_UPLOAD_SECONDS = 1.0  # a slower one no longer holds up its caller's next


async def read_body(
    headers: dict[bytes, bytes], receive: Any, turn: Turn, most: int = limits.REQUEST_BYTES
) -> bytes | None:
    """None when the client has left. A body past the limit is refused as soon as that is known.

    A large one is left in the socket until its turn, so that a flood of them takes no memory.
    """
    limits.check_size("The request", int(headers.get(b"content-length", 0)), most)
    body = bytearray()
    is_large = False
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        limits.check_size("The request", len(body), most)
        if not message.get("more_body"):
            if turn.is_due or len(body) > _LARGE_BYTES:
                await turn.begin_work()
            return bytes(body)
        if not is_large and (is_large := len(body) > _LARGE_BYTES):
            await turn.take(_UPLOAD_SECONDS)
    return None
