"""The usable parts of an upstream's answer to a call. The work is done by now, so none is thrown away."""

from typing import Any

from mcp.types import ContentBlock
from pydantic import TypeAdapter, ValidationError

from toolhub.core.tools.results import ToolResult, as_text
from toolhub.core.upstreams.definitions import Json
from toolhub.core.values.jsonvalues import shorten

_BLOCK: TypeAdapter[ContentBlock] = TypeAdapter(ContentBlock)
_OWN_META = ("io.modelcontextprotocol/", "dev.toolhub/")


def error_answer(text: str) -> ToolResult:
    return ToolResult([_text(text)], is_error=True)


def read_answer(result: Json) -> ToolResult | None:
    """None when it does not say how the call went."""
    if result.get("resultType") == "input_required":
        return error_answer("The tool asked its caller for more input, which Toolhub does not pass on.")
    content, is_error = result.get("content"), result.get("isError") in (True, "true")
    if isinstance(content, str | dict):
        content = [content]
    elif content is None and (is_error or result.keys() & {"content", "structuredContent"}):
        content = []
    if not isinstance(content, list):
        return None
    meta = result["_meta"] if isinstance(result.get("_meta"), dict) else {}
    return ToolResult(
        map(_block, content),
        structured=result.get("structuredContent"),
        is_error=is_error,
        meta={name: value for name, value in meta.items() if not name.startswith(_OWN_META)},
    )


def _block(block: Any) -> Json:
    if not isinstance(block, dict):
        return _text(as_text(block))
    bare = {name: value for name, value in block.items() if name not in ("annotations", "_meta")}
    for candidate in (block, bare):
        try:
            valid = _BLOCK.validate_python(candidate, by_name=False)
        except ValidationError:
            continue
        return valid.model_dump(by_alias=True, mode="json", exclude_none=True)
    if "text" in block:
        return _text(as_text(block["text"]))
    return _text(
        f"The call ran, but this part of its answer is not valid MCP: {shorten(as_text(block), 500)}"
    )


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
