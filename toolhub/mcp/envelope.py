"""A POST's body, parsed once, and what the door needs of it to choose how to answer."""

import json
from itertools import islice
from typing import Any, Self

from pydantic_core import from_json
from starlette.types import Message, Receive

from toolhub.core import limits
from toolhub.core.errors import TooLargeError


class Envelope:
    def __init__(self, sent: Any, receive: Receive, body: bytes | None = None) -> None:
        self._sent = sent
        self._body = body
        self.later_messages = receive
        self.batch: list[Any] = sent if isinstance(sent, list) else []
        self.message = _object(sent)
        self.id = self.message.get("id")
        self.method = self.message.get("method")
        self.params = _object(self.message.get("params"))

    @classmethod
    def parse(cls, body: bytes, receive: Receive) -> Self:
        try:
            sent = from_json(body)
        except ValueError:
            return cls(None, receive, body)  # the SDK says what is wrong with it
        if len(body) > limits.MCP_ENVELOPE_VALUES:
            _check_count(sent)
        return cls(sent, receive, body)

    @property
    def wants_progress(self) -> bool:
        return "progressToken" in _object(self.params.get("_meta"))

    def with_arguments(self, arguments: Any) -> "Envelope":
        return Envelope(
            self.message | {"params": self.params | {"arguments": arguments}}, self.later_messages
        )

    def replay(self) -> Receive:
        """The request's messages from the start. The SDK keeps this in a cycle, so it holds no envelope."""
        unread = [json.dumps(self._sent).encode() if self._body is None else self._body]
        later_messages = self.later_messages

        async def receive() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await later_messages()

        return receive


def _check_count(sent: Any) -> None:
    """All but a call's arguments is checked and copied several times, on the loop."""
    most = limits.MCP_ENVELOPE_VALUES
    values = [_without_arguments(each) for each in (sent[: most + 1] if isinstance(sent, list) else [sent])]
    for value in values:
        if isinstance(value, dict | list):
            values += islice(value.values() if isinstance(value, dict) else value, most)
        if len(values) > most:
            raise TooLargeError(
                f"Besides its arguments, the request has more than the limit of {most:,} values."
            )


def _without_arguments(message: Any) -> Any:
    match message:
        case {"method": "tools/call", "params": dict(params)}:
            return message | {"params": params | {"arguments": None}}
    return message


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
