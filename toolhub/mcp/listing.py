"""The tools that a key is listed, described so that no one tool makes a client reject the list.

A list is built once for each audience and revision. That may take long, so never on the event loop.
"""

import json
import logging
from dataclasses import dataclass

from mcp.types import ToolAnnotations
from mcp.types.methods import serialize_server_result
from pydantic import ValidationError

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.schemas.schema import schema_for
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.tool import Tool
from toolhub.core.values.fields import describe
from toolhub.mcp.aliases import names_by_alias
from toolhub.mcp.own_tools import CALL_TOOL, SEARCH_TOOL, WAIT_TOOL
from toolhub.mcp.wire import Json, tool_list
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.memo import Memo
from toolhub.runtime.offers.offer import Offer
from toolhub.runtime.offers.pacing import paced
from toolhub.runtime.offers.service import offers_of

logger = logging.getLogger(__name__)

# So that a switch on one tool does not have all the others encoded again.
_encoded_tools = Memo[bytes](24 * limits.MIB, len)


@dataclass(frozen=True)
class _Listing:
    offer: Offer
    own_tools: tuple[Tool, ...]

    @property
    def digest(self) -> str:
        return f"{self.offer.digest}{len(self.own_tools)}"

    @property
    def tools(self) -> list[Tool]:
        taken = {WAIT_TOOL.name, *(tool.name for tool in self.own_tools)}
        return [*(tool for tool in self.offer.tools if tool.name not in taken), *self.own_tools]


def _listing(hub: Hub, caller: Caller, context: SelectionContext | None) -> _Listing:
    if not caller.may(Permission.CALL):
        return _Listing(Offer([], 0), ())
    offer = offers_of(hub).offer(caller, context)
    if caller.search:
        return _Listing(offer.favoured, (SEARCH_TOOL, CALL_TOOL, WAIT_TOOL))
    return _Listing(offer, (WAIT_TOOL,) if offer.governed else ())


def list_digest(hub: Hub, caller: Caller, context: SelectionContext | None) -> str:
    return _listing(hub, caller, context).digest


def encoded_list(
    hub: Hub, caller: Caller, context: SelectionContext | None, longest_name: int | None, revision: str
) -> bytes:
    """The items of `tools`, as a client of that revision takes them."""
    listing = _listing(hub, caller, context)
    longest = min(longest_name or limits.LABEL_LENGTH, limits.LABEL_LENGTH)

    def build() -> bytes:
        aliases = {name: alias for alias, name in names_by_alias(hub, longest).items()}
        each = (_encoded(tool, aliases.get(tool.name, tool.name), revision) for tool in paced(listing.tools))
        return b",".join(filter(None, each))

    # Any new tool may take an alias's place.
    return offers_of(hub).bodies.get(("mcp", listing.digest, longest, revision), hub.registry.version, build)


def _encoded(tool: Tool, name: str, revision: str) -> bytes:
    def build() -> bytes:
        listed = tool_list(revision, [_describe(tool) | {"name": name}])
        try:
            (checked,) = serialize_server_result("tools/list", revision, listed)["tools"]
        except ValidationError as error:
            logger.warning("Tool %r cannot be listed: %s", tool.name, describe(error))
            return b""
        return json.dumps(checked, separators=(",", ":")).encode()

    key, version = (name, revision), tool.definition_digest
    return _encoded_tools.peek(key, version) or _encoded_tools.get(key, version, build)


def input_schema(tool: Tool) -> Json:
    # Arguments are always an object, and the protocol wants that said.
    return _without_boolean_properties(tool.parameters) | {"type": "object"}


def _describe(tool: Tool) -> Json:
    description: Json = {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": input_schema(tool),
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
