"""Reading a child's standard output. It passes through a codec, which is the SDK's only hook on it."""

import codecs
from typing import Any

from toolhub.runtime.upstreams.messages import SharedStream
from toolhub.runtime.upstreams.splitting import LINE_END, Oversized, Splitter

MENDING_CODEC = "toolhub_mcp"


class _MendingDecoder(codecs.IncrementalDecoder):
    def __init__(self, errors: str = "replace") -> None:
        super().__init__(errors)
        self._lines = Splitter(LINE_END)
        self._stream = SharedStream()

    def decode(self, input: Any, final: bool = False) -> str:
        messages = []
        for line in self._lines.feed(input):
            if isinstance(line, Oversized):
                messages += self._stream.in_place_of(line)
            else:
                messages += self._stream.messages_in(line.decode("utf-8-sig", "replace"))
        return "".join(f"{message}\n" for message in messages)


_UTF_8 = codecs.lookup("utf-8")
_CODEC = codecs.CodecInfo(_UTF_8.encode, _UTF_8.decode, incrementaldecoder=_MendingDecoder)
codecs.register({MENDING_CODEC: _CODEC}.get)
