"""Tool lists as the OpenAI and Anthropic APIs take them. One odd tool makes these refuse a whole request."""

import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from toolhub.core.errors import InvalidInputError
from toolhub.core.schemas.plain import Json, plain_schema
from toolhub.core.tools.tool import Tool
from toolhub.core.values.jsonvalues import digest

Format = Literal["openai", "openai-responses", "anthropic"]

_LONGEST_NAME = 64
_NOT_IN_TOOL_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_NOT_IN_ARGUMENT_NAMES = re.compile(r"[^A-Za-z0-9_.-]")


@dataclass(frozen=True)
class Alias:
    """What a name in a list stands for. `arguments` has only those that were renamed."""

    tool: str
    arguments: dict[str, str]


class ToolDefinitions(list[Json]):
    """The `tools` parameter of a request. `resolve` undoes any renaming in the model's calls."""

    def __init__(self) -> None:
        self.aliases: dict[str, Alias] = {}

    def resolve(self, name: str, arguments: Any) -> tuple[str, Any]:
        """A model's call, with the tool's and the arguments' own names."""
        alias = self.aliases.get(name)
        if alias is None:
            return name, arguments
        if isinstance(arguments, dict):
            arguments = {alias.arguments.get(key, key): value for key, value in arguments.items()}
        return alias.tool, arguments


def definitions(tools: Iterable[Tool], format: Format) -> ToolDefinitions:
    if format not in _SHAPES:
        raise InvalidInputError(
            f"A tool list's format is openai-responses, openai or anthropic, not {format!r}."
        )
    by_name, listed = {tool.name: tool for tool in tools}, ToolDefinitions()
    for tool in by_name.values():
        name, schema = _fitted(tool.name, _NOT_IN_TOOL_NAMES, by_name), plain_schema(tool.parameters)
        renamed = _rename_arguments(schema) if format == "anthropic" else {}
        if renamed or name != tool.name:
            listed.aliases[name] = Alias(tool.name, renamed)
        listed.append(_SHAPES[format](name, tool.description, schema))
    return listed


def portable_name(name: str, taken: Container[str] = (), longest: int = _LONGEST_NAME) -> str:
    """A tool name that every client accepts. The same name always gives the same one, unless it is taken."""
    return _fitted(name, _NOT_IN_TOOL_NAMES, taken, longest)


def _fitted(name: str, refused: re.Pattern[str], taken: Container[str], longest: int = _LONGEST_NAME) -> str:
    if 0 < len(name) <= longest and not refused.search(name):
        return name
    stem, mark = refused.sub("_", name)[: longest - 9], digest(name)
    while (alias := f"{stem}_{mark[:8]}") in taken:
        mark = digest(mark)
    return alias


def _rename_arguments(schema: Json) -> dict[str, str]:
    properties = schema["properties"]
    aliases = {name: _fitted(name, _NOT_IN_ARGUMENT_NAMES, properties) for name in properties}
    schema["properties"] = {aliases[name]: part for name, part in properties.items()}
    if "required" in schema:
        schema["required"] = [aliases.get(name, name) for name in schema["required"]]
    return {alias: name for name, alias in aliases.items() if alias != name}


def _for_openai(name: str, description: str, schema: Json) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def _for_responses(name: str, description: str, schema: Json) -> Json:
    # Strict mode, this API's default, would have the model fill in every optional argument.
    return {
        "type": "function",
        "name": name,
        "description": description,
        "parameters": schema,
        "strict": False,
    }


def _for_anthropic(name: str, description: str, schema: Json) -> Json:
    return {"name": name, "description": description, "input_schema": schema}


_SHAPES: dict[str, Callable[[str, str, Json], Json]] = {
    "openai": _for_openai,
    "openai-responses": _for_responses,
    "anthropic": _for_anthropic,
}
