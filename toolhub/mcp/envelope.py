"""A first look at a POST's body, to choose how to answer it. The SDK still checks all of it."""

from typing import Any

from pydantic_core import from_json
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from toolhub.mcp.entry import Headers
from toolhub.runtime.bodies import read_body


class Envelope:
    def __init__(self, body: bytes, receive: Receive) -> None:
        self._unread: bytes | None = body
        self._receive = receive
        try:
            message = _object(from_json(body))
        except ValueError:
            message = {}
        self.id, self.method = message.get("id"), message.get("method")
        self.params = _object(message.get("params"))

    @classmethod
    async def read(cls, headers: Headers, receive: Receive) -> "Envelope":
        if (body := await read_body(headers, receive)) is None:
            raise ClientDisconnect
        return cls(body, receive)

    @property
    def wants_progress(self) -> bool:
        return "progressToken" in _object(self.params.get("_meta"))

    async def receive(self) -> Message:
        """The request's messages again, from the start."""
        if self._unread is None:
            return await self._receive()
        body, self._unread = self._unread, None
        return {"type": "http.request", "body": body}


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
