"""Cutting an upstream's stream into lines or events, without ever holding more than the limit of one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from toolhub.core import limits

LINE_END = re.compile(rb"\n")
EVENT_END = re.compile(rb"\n\n|\n\r|\r\r")
END_BYTES = 1024


class Oversized(NamedTuple):
    """What is kept of a piece past the limit. Its two ends say which request it answers."""

    head: bytes
    tail: bytes


class Splitter:
    def __init__(self, separator: re.Pattern[bytes]) -> None:
        self._separator = separator
        self._unfinished = bytearray()
        self._dropped_head: bytes | None = None

    @property
    def is_dropping(self) -> bool:
        return self._dropped_head is not None

    def feed(self, chunk: bytes) -> Iterator[bytearray | Oversized]:
        """The pieces that this chunk completes."""
        searched = max(len(self._unfinished) - 1, 0)  # a separator may lie across two chunks
        self._unfinished += chunk
        while end := self._separator.search(self._unfinished, searched):
            piece, searched = self._unfinished[: end.start()], 0
            del self._unfinished[: end.end()]
            if self._dropped_head is None and len(piece) <= limits.UPSTREAM_MESSAGE_BYTES:
                yield piece
            else:
                head, self._dropped_head = self._dropped_head or bytes(piece[:END_BYTES]), None
                yield Oversized(head, bytes(piece[-END_BYTES:]))
        if self.is_dropping or len(self._unfinished) > limits.UPSTREAM_MESSAGE_BYTES:
            self._dropped_head = self._dropped_head or bytes(self._unfinished[:END_BYTES])
            self._unfinished = self._unfinished[-END_BYTES:]
