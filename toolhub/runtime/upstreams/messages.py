"""Mending an upstream's messages before the SDK reads them.

The SDK drops a message that is slightly off. Its call has run by then, and would hang or lose its result.
"""

import json
import logging
import re
from contextlib import suppress
from typing import Any

from mcp.shared.exceptions import MCPError
from mcp.types import INTERNAL_ERROR, PARSE_ERROR, JSONRPCNotification, jsonrpc_message_adapter
from mcp.types.methods import parse_server_notification
from mcp.types.version import LATEST_HANDSHAKE_VERSION

from toolhub.core import limits
from toolhub.core.tools.results import as_text
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.logs import current_secrets, current_upstream
from toolhub.runtime.upstreams.splitting import END_BYTES, Oversized

logger = logging.getLogger(__name__)

# The SDK makes up errors of its own, with the same codes, when an answer is lost.
_OWN_ERROR = "dev.toolhub/answered"
_TOO_LARGE = "dev.toolhub/too-large"
# An answer's id comes before its result or after it. Nothing nested can stand at these two places.
_ID = r'"id":(0|[1-9][0-9]{0,19}|"[\w:.-]*")'
_VERSION = r'(?:"jsonrpc":"2\.0",)?'
_ANSWER_START = re.compile(rf'\{{{_VERSION}(?:{_ID},)?{_VERSION}"(?:result|error)":')
_ID_AT_END = re.compile(rf',{_ID}(?:,"jsonrpc":"2\.0")?\}}$')


def is_upstreams_own(error: BaseException) -> bool:
    return isinstance(error, MCPError) and isinstance(error.data, dict) and _OWN_ERROR in error.data


def is_about_the_request(error: MCPError) -> bool:
    """An error that names no request may come from anywhere, and at any time."""
    return is_upstreams_own(error) and bool(error.data[_OWN_ERROR])


def is_too_large(error: BaseException) -> bool:
    return isinstance(error, MCPError) and error.data == _TOO_LARGE


def too_large(request_id: Any) -> str:
    """The message that takes the place of an answer past the limit."""
    cause = f"Its answer is larger than the limit of {limits.UPSTREAM_MESSAGE_BYTES // limits.MIB} MiB."
    return _failure(request_id, cause, data=_TOO_LARGE)


class SharedStream:
    """Output that carries the answers to all requests. The SDK would log a traceback for each stray line."""

    def __init__(self) -> None:
        self._skipped = 0
        self._next_warning = 1

    def messages_in(self, text: str) -> list[str]:
        if "jsonrpc" not in text:
            return self._skip(text)
        if messages := _valid_messages(text):
            return messages
        if (request_id := _answered_id(text[:END_BYTES], text[-END_BYTES:])) is None:
            return self._skip(text)
        return [_failure(request_id, "It is not JSON")]

    def in_place_of(self, oversized: Oversized) -> list[str]:
        head, tail = (end.decode("utf-8-sig", "replace") for end in oversized)
        request_id = _answered_id(head, tail)
        return self._skip(head) if request_id is None else [too_large(request_id)]

    def _skip(self, text: str) -> list[str]:
        self._skipped += bool(text.strip())
        if self._skipped == self._next_warning:
            self._next_warning *= 10
            secrets = current_secrets.get()
            logger.warning(
                "Upstream %r: output that is not MCP, or is too large, was skipped (%d so far): %r",
                current_upstream.get(),
                self._skipped,
                shorten(secrets.scrub(text) if secrets else text, 200),
            )
        return []


def _valid_messages(text: str) -> list[str]:
    return [text] if _is_sound(text) else [message for message in mend(text) if _is_message(message)]


def mend_for_one(text: str) -> list[str]:
    """On one request's own stream, what is unreadable ends that request. An odd notification must not."""
    return _valid_messages(text) or ([] if '"notifications/' in text[:END_BYTES] else mend(text))


def mend(text: str, *, turned_away: bool = False) -> list[str]:
    """The messages in one line, event or body. Revision 2025-03-26 lets it hold several."""
    if _is_sound(text):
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
    elif message.get("method") == "notifications/progress" and isinstance(message.get("params"), dict):
        message = message | {"params": _usable_progress(message["params"])}
    text = storable(as_text(message))
    return _failure(head["id"], "It holds no usable result") if is_answer and not _is_message(text) else text


def _is_sound(text: str) -> bool:
    return '"error"' not in text and _is_message(text)


def _is_message(text: str) -> bool:
    try:
        message = jsonrpc_message_adapter.validate_json(text, by_name=False)
        if isinstance(message, JSONRPCNotification):
            with suppress(KeyError):  # the SDK ignores a kind that it does not know
                parse_server_notification(message.method, LATEST_HANDSHAKE_VERSION, message.params)
    except ValueError:
        return False
    return True


def _failure(request_id: Any, cause: str, **more: Any) -> str:
    error = {"code": PARSE_ERROR, "message": cause, **more}
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error})


def _answered_id(head: str, tail: str) -> Any:
    """The id of an answer of which only the two ends can be read. None if they do not show one."""
    if not (start := _ANSWER_START.match("".join(head.split()))):
        return None
    found = start if start[1] else _ID_AT_END.search("".join(tail.split()))
    return json.loads(found[1]) if found else None


def _usable_progress(params: dict[str, Any]) -> dict[str, Any]:
    numbers = {name: params[name] for name in ("progress", "total") if type(params.get(name)) in (int, float)}
    return {"progressToken": params.get("progressToken")} | numbers


def _own_error(error: Any, is_certain: bool) -> dict[str, Any]:
    fields = error if isinstance(error, dict) else {"message": error}
    code, message, data = (fields.get(name) for name in ("code", "message", "data"))
    return {
        "code": code if type(code) is int else INTERNAL_ERROR,
        "message": as_text(message or data or "No reason was given"),
        "data": (data if isinstance(data, dict) else {}) | {_OWN_ERROR: is_certain},
    }
