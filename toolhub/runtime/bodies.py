"""Reading a request's body from ASGI, for the doors that bypass Django's handler."""

from typing import Any

from toolhub.core import limits


async def read_body(
    headers: dict[bytes, bytes], receive: Any, most: int = limits.REQUEST_BYTES
) -> bytes | None:
    """None when the client has left. A body past the limit is refused as soon as that is known."""
    limits.check_size("The request", int(headers.get(b"content-length", 0)), most)
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        limits.check_size("The request", len(body), most)
        if not message.get("more_body"):
            return bytes(body)
    return None
