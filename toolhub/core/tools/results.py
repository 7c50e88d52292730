"""What a function returned, made ready to store and send."""

import json
import reprlib
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from toolhub.core import limits
from toolhub.core.errors import RefusalError
from toolhub.core.values.jsonvalues import checked_copy, storable, without_surrogates

_SKETCH = reprlib.Repr()
_SKETCH.maxstring = _SKETCH.maxother = 100_000
_SKETCH.maxdict = _SKETCH.maxlist = 1000


class ToolResult(dict[str, Any]):
    """A result made of MCP content blocks (text, image, audio, resource), passed on as it is."""

    def __init__(
        self,
        content: Iterable[dict[str, Any]] = (),
        *,
        structured: Any = None,
        is_error: bool = False,
        meta: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(content=list(content), isError=is_error)
        if structured is not None:
            self["structuredContent"] = structured
        if meta:
            self["_meta"] = meta

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "ToolResult":
        """The work is done by now, so an item that is no block is kept as text."""
        content = value.get("content", [])
        return cls(
            [
                block if isinstance(block, dict) else {"type": "text", "text": as_text(block)}
                for block in (content if isinstance(content, list) else [content])
            ],
            structured=value.get("structuredContent"),
            is_error=bool(value.get("isError")),
            meta=value.get("_meta"),
        )


@dataclass(frozen=True)
class StoredResult:
    value: Any = None
    rich: bool = False
    truncated: bool = False


class CutResult(str):
    """What a retry from Python gets when only the start of a result's text was stored."""


def own_error(value: Any) -> str | None:
    """The message, when a returned value is the tool's own error answer."""
    if isinstance(value, ToolResult):
        if not value["isError"]:
            return None
        texts = [str(block.get("text", "")) for block in value["content"] if block.get("type") == "text"]
        return "\n".join(texts) or "The tool answered with an error."
    if isinstance(value, dict) and value.get("error"):
        return str(value["error"])
    return None


def to_json(value: Any) -> Any:
    """Any value as JSON. The work is done by now, so a strange value must not fail the call."""
    try:
        return checked_copy(value)
    except RefusalError:
        pass
    try:
        plain = to_jsonable_python(
            _encodable(value), bytes_mode="base64", inf_nan_mode="null", serialize_unknown=True
        )
        return checked_copy(plain)
    except Exception:
        return storable(_SKETCH.repr(value))


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_whole(name): _encodable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    # Pydantic would write the URL-safe alphabet, which most decoders reject or misread.
    return b64encode(value).decode() if isinstance(value, bytes | bytearray | memoryview) else _whole(value)


def _whole(value: Any) -> Any:
    """JavaScript leaves half an emoji where it cuts a text, which must not cost a result its shape."""
    return without_surrogates(value) if type(value) is str else value


def start_if_too_large(value: Any) -> str | None:
    """The start of a JSON value's text, if the whole is past the size limit."""
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    data = text.encode()
    return data[: limits.RESULT_BYTES].decode(errors="ignore") if len(data) > limits.RESULT_BYTES else None


def reason_as_text(reason: str) -> str:
    """An approval's reason, as every door puts it beside the result."""
    return f"The approver wrote: {reason}"


def edit_as_text(sent: Any, approved: Any) -> str:
    """An approver's edit, as every door tells the model of it."""
    return f"An approver changed the arguments from {as_text(sent)} to {as_text(approved)}."


def approvals_as_text(given: int, needed: int) -> str:
    """How far a sign-off has got, as every door says it of a pending call."""
    return f"Approvals so far: {given} of {needed}."


def as_text(value: Any) -> str:
    """A JSON result as a model reads it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
