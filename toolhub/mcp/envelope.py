"""A first look at a POST's body, to choose how to answer it. The SDK still checks all of it."""

from typing import Any

from pydantic_core import from_json
from starlette.types import Message, Receive


class Envelope:
    def __init__(self, body: bytes, receive: Receive) -> None:
        self._unread: bytes | None = body
        self.later_messages = receive
        try:
            sent = from_json(body)
        except ValueError:
            sent = None
        message = _object(sent)
        self.batch: list[Any] = sent if isinstance(sent, list) else []
        self.id = message.get("id")
        self.method = message.get("method")
        self.params = _object(message.get("params"))

    @property
    def wants_progress(self) -> bool:
        return "progressToken" in _object(self.params.get("_meta"))

    async def receive(self) -> Message:
        """The request's messages again, from the start."""
        if self._unread is None:
            return await self.later_messages()
        body, self._unread = self._unread, None
        return {"type": "http.request", "body": body}


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
