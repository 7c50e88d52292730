"""Sending a list of tools that is JSON already.

The SDK would check and encode every tool again for each request, on the event loop. So it is given an empty
list to answer with, and the tools are put in on the way out.
"""

from starlette.datastructures import MutableHeaders
from starlette.types import Message, Scope, Send

_IN_SCOPE = "toolhub.list"
# No request's id can hold this, since the quotes inside a JSON text are escaped.
_OPENING = b'"tools":['
_CHUNK_BYTES = 256 * 1024


class _Splice:
    def __init__(self, send: Send) -> None:
        self.tools = b""
        self._send = send

    async def send(self, message: Message) -> None:
        if self.tools and message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            if length := headers.get("content-length"):
                headers["content-length"] = str(int(length) + len(self.tools))
        elif self.tools and _OPENING in message.get("body", b""):
            before, _, after = message["body"].partition(_OPENING)
            # In pieces, so that a client that reads slowly does not have a whole copy buffered for it.
            for start in range(0, len(self.tools), _CHUNK_BYTES):
                piece = self.tools[start : start + _CHUNK_BYTES]
                body = piece if start else before + _OPENING + piece
                await self._send({"type": "http.response.body", "body": body, "more_body": True})
            message = {**message, "body": after}
        await self._send(message)


def splicing(scope: Scope, send: Send) -> tuple[Scope, Send]:
    """For a `tools/list` request, whose handler then calls `put_in`."""
    splice = _Splice(send)
    return {**scope, _IN_SCOPE: splice}, splice.send


def put_in(scope: Scope, tools: bytes) -> None:
    """`tools` is the items of the array, with commas between them."""
    scope[_IN_SCOPE].tools = tools
