"""Mending an upstream's messages before the SDK reads them.

The SDK drops a message that is slightly off. Its call has run by then, and would hang or lose its result.
"""

import codecs
import json
from contextlib import suppress
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, PARSE_ERROR, jsonrpc_message_adapter

from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import storable

# A child's output passes through a codec, which is the SDK's only hook on it.
MENDING_CODEC = "toolhub_mcp"
# The SDK makes up errors of its own, with the same codes, when an answer is lost.
_OWN_ERROR = "dev.toolhub/answered"


def is_upstreams_own(error: BaseException) -> bool:
    return isinstance(error, MCPError) and isinstance(error.data, dict) and _OWN_ERROR in error.data


def is_about_the_request(error: MCPError) -> bool:
    """An error that names no request may come from anywhere, and at any time."""
    return is_upstreams_own(error) and bool(error.data[_OWN_ERROR])


def mend(text: str, *, turned_away: bool = False) -> list[str]:
    """The messages in one line, event or body. Revision 2025-03-26 lets it hold several."""
    with suppress(ValueError):
        if '"error"' not in text and jsonrpc_message_adapter.validate_json(text, by_name=False):
            return [text]
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return [text]
    batch = value if isinstance(value, list) else [value]
    return [_mended(message, turned_away) for message in batch if isinstance(message, dict)] or [text]


def _mended(message: dict[str, Any], turned_away: bool) -> str:
    is_answer = "jsonrpc" in message and "method" not in message  # a child's log lines may be JSON too
    head = {"jsonrpc": "2.0", "id": message.get("id")}
    error, result = message.get("error"), message.get("result")
    has_error = any(error.values()) if isinstance(error, dict) and result else error is not None
    if is_answer and has_error:
        is_certain = (head["id"] is not None or turned_away) and not result
        message = head | {"error": _own_error(error, is_certain)}
    elif is_answer:
        message = head | {"result": result}
    text = storable(as_text(message))
    try:
        jsonrpc_message_adapter.validate_json(text, by_name=False)
    except ValueError:
        if is_answer:
            return json.dumps(head | {"error": {"code": PARSE_ERROR, "message": "It holds no usable result"}})
    return text


def _own_error(error: Any, is_certain: bool) -> dict[str, Any]:
    fields = error if isinstance(error, dict) else {"message": error}
    code, message, data = (fields.get(name) for name in ("code", "message", "data"))
    return {
        "code": code if type(code) is int else INTERNAL_ERROR,
        "message": as_text(message or data or "No reason was given"),
        "data": (data if isinstance(data, dict) else {}) | {_OWN_ERROR: is_certain},
    }


class _MendingDecoder(codecs.IncrementalDecoder):
    def __init__(self, errors: str = "replace") -> None:
        super().__init__(errors)
        self._unfinished = bytearray()

    def decode(self, input: Any, final: bool = False) -> str:
        self._unfinished += input
        if b"\n" not in input:
            return ""
        *lines, self._unfinished = self._unfinished.split(b"\n")
        return "".join(f"{each}\n" for line in lines for each in mend(line.decode("utf-8-sig", "replace")))


_UTF_8 = codecs.lookup("utf-8")
_CODEC = codecs.CodecInfo(_UTF_8.encode, _UTF_8.decode, incrementaldecoder=_MendingDecoder)
codecs.register({MENDING_CODEC: _CODEC}.get)
