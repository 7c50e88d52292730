"""The tools that a key is offered, described so that no one tool makes a client reject the list."""

import logging

from django.utils import timezone
from mcp.types import ToolAnnotations
from pydantic import ValidationError

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.selection import select
from toolhub.core.schemas.schema import schema_for
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.formats import portable_name
from toolhub.core.tools.mcp_names import WAIT_TOOL_NAME
from toolhub.core.tools.tool import Tool
from toolhub.core.values.fields import describe
from toolhub.mcp.wire import Json
from toolhub.runtime.hub import Hub

logger = logging.getLogger(__name__)

WAIT_TOOL = Tool(
    WAIT_TOOL_NAME,
    "Wait for the result of an earlier call that was answered as pending or still running. "
    "This never starts a call, so it is safe to repeat.",
    {
        "type": "object",
        "properties": {"call_id": {"type": "string", "description": "The id that the earlier answer gave."}},
        "required": ["call_id"],
    },
    execute=lambda arguments: None,  # the server answers it, outside the pipeline
    title="Wait for a call",
    annotations={"readOnlyHint": True, "idempotentHint": True, "openWorldHint": False},
)

_descriptions: dict[str, tuple[str, Json]] = {}


def offered(hub: Hub, caller: Caller, context: SelectionContext | None) -> list[Tool]:
    if not caller.may(Permission.CALL):
        return []
    selected = select(hub.registry.all(hub.catalog), caller, context, timezone.now())
    chosen = [each.tool for each in selected if each.tool and each.name != WAIT_TOOL.name]
    return [*chosen, WAIT_TOOL] if chosen else []


def listed(hub: Hub, tools: list[Tool], longest_name: int | None) -> list[Json]:
    aliases = _aliases(hub, longest_name)
    return [described(tool) | {"name": aliases.get(tool.name, tool.name)} for tool in tools]


def own_name(hub: Hub, name: str, longest_name: int | None) -> str:
    """The name of the tool that a client was shown as `name`."""
    if name in hub.registry.loaded:
        return name
    return next((own for own, alias in _aliases(hub, longest_name).items() if alias == name), name)


def _aliases(hub: Hub, longest_name: int | None) -> dict[str, str]:
    """Shorter names, for a client that would drop the tools whose names are too long."""
    if longest_name is None:
        return {}
    aliases, taken = {}, set(hub.registry.names())
    for name in sorted(name for name in taken if len(name) > longest_name):
        aliases[name] = portable_name(name, taken, longest_name)
        taken.add(aliases[name])
    return aliases


def described(tool: Tool) -> Json:
    known = _descriptions.get(tool.name)
    if known is None or known[0] != tool.definition_digest:
        known = _descriptions[tool.name] = (tool.definition_digest, _describe(tool))
    return known[1]


def _describe(tool: Tool) -> Json:
    description: Json = {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        # Arguments are always an object, and the protocol wants that said.
        "inputSchema": _without_boolean_properties(tool.parameters) | {"type": "object"},
    }
    try:
        if tool.output_schema is not None:
            valid = schema_for(tool.output_schema).respelled or tool.output_schema
            description["outputSchema"] = _without_boolean_properties(valid)
    except InvalidInputError as error:
        logger.warning("Tool %r is listed without its output schema: %s", tool.name, error)
    try:
        if tool.annotations:
            description["annotations"] = ToolAnnotations.model_validate(tool.annotations).model_dump(
                by_alias=True
            )
    except ValidationError as error:
        logger.warning("Tool %r is listed without its annotations: %s", tool.name, describe(error))
    return description


def _without_boolean_properties(schema: Json) -> Json:
    """The same schema in the form that the TypeScript SDK accepts."""
    if "properties" not in schema:
        return schema
    spelled_out: dict[bool, Json] = {True: {}, False: {"not": {}}}
    properties = schema["properties"].items()
    return schema | {
        "properties": {
            name: spelled_out[part] if isinstance(part, bool) else part for name, part in properties
        }
    }
