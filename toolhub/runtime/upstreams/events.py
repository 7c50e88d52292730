"""An upstream's event stream, with each message mended and held to the limit on size."""

import re
from collections.abc import AsyncIterator, Iterator

import httpx2

from toolhub.runtime.upstreams.messages import SharedStream, mend_for_one, too_large
from toolhub.runtime.upstreams.splitting import EVENT_END, Oversized, Splitter

_FIELD_NAMES = re.compile(rb"(?m)^(?:data: ?|(?:event|id|retry)?:.*)")


class OnlySseError(httpx2.RequestError):
    def __init__(self) -> None:
        super().__init__(
            "It speaks only the older SSE transport. Add it with --sse, or choose that transport."
        )


class MendedEvents(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response) -> None:
        self._response = response
        # The stream of a POST answers that request alone. That of a GET may answer any.
        self._shared = None if response.request.method == "POST" else SharedStream()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        events = Splitter(EVENT_END)
        async for chunk in self._response.aiter_bytes():
            for event in events.feed(chunk):
                for mended in self._mended(event):
                    yield mended
            if events.is_dropping and not self._shared:
                yield _event([], too_large(None))
                return

    async def aclose(self) -> None:
        await self._response.aclose()

    def _mended(self, event: bytearray | Oversized) -> Iterator[bytes]:
        if isinstance(event, Oversized):
            ends = Oversized(*(_FIELD_NAMES.sub(b"", end) for end in event))
            for message in self._shared.in_place_of(ends) if self._shared else [too_large(None)]:
                yield _event([], message)
            return
        kind, data, resuming = fields_of(event)
        if kind == "endpoint":
            if not self._shared:
                raise OnlySseError
            yield _event(["event: endpoint"], data)
            return
        messages = []
        if kind == "message" and data:
            messages = self._shared.messages_in(data) if self._shared else mend_for_one(data)
        for message in messages or ([""] if resuming else []):
            yield _event(resuming, message)


def fields_of(event: bytearray) -> tuple[str, str, list[str]]:
    """Its kind, its data, and the lines that say how to resume the stream."""
    kind, data, resuming = "", [], []
    for line in (each.decode("utf-8-sig", "replace") for each in event.splitlines()):
        name, _, value = line.partition(":")
        if name == "data":
            data.append(value.removeprefix(" "))
        elif name == "event":
            kind = value.removeprefix(" ")
        elif name in ("id", "retry"):
            resuming.append(line)
    return kind or "message", "\n".join(data), resuming


def _event(lines: list[str], data: str) -> bytes:
    return "\n".join([*lines, "data: " + data.replace("\n", "\ndata: "), "\n"]).encode()
