"""The steps that a tool's result passes before it is stored and delivered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from toolhub.core.secrets.scrubbing import Secrets
from toolhub.core.tools.options import Settings
from toolhub.core.tools.results import ToolResult, own_error, start_if_too_large, to_json
from toolhub.runtime.calls.redaction import WITHHELD, Redaction


@dataclass(slots=True)
class Result:
    value: Any
    settings: Settings
    secrets: Secrets
    redaction: Redaction
    rich: bool = False  # it is MCP content blocks
    truncated: bool = False
    error: str | None = None  # the message, when the value is the tool's own error answer
    withheld: bool = False


def make_json(result: Result) -> None:
    is_tool_result = isinstance(result.value, ToolResult)
    result.value = to_json(result.value)
    result.rich = is_tool_result and isinstance(result.value, dict)


def scrub_secrets(result: Result) -> None:
    value, secrets = result.value, result.secrets
    # An error may well quote a wrong password.
    is_error = isinstance(value, dict) and (value.get("error") or value.get("isError"))
    result.value = secrets.scrub(value) if is_error else secrets.scrub_result(value)


def find_own_error(result: Result) -> None:
    if result.rich:
        result.value = ToolResult.from_json(result.value)
    result.error = own_error(result.value)


def redact(result: Result) -> None:
    if not result.redaction:
        return
    try:
        hidden = result.redaction.result(result.value, rich=result.rich)
        result.value = ToolResult.from_json(hidden) if result.rich else hidden
    except Exception as error:
        result.redaction.note_failure(error)
        result.value = {"error": WITHHELD}
        result.rich = False
        result.withheld = True
    if result.error or result.withheld:
        result.error = own_error(result.value)


def cut_to_size(result: Result) -> None:
    if (start := start_if_too_large(result.value)) is not None:
        result.value = start
        result.rich = False
        result.truncated = True


RESULT_STEPS: list[Callable[[Result], None]] = [
    make_json,
    scrub_secrets,
    find_own_error,
    redact,
    cut_to_size,
]
