"""Answering `toolhub_search`, and reading what a `toolhub_call` names."""

import json
from contextlib import suppress
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InvalidArgumentsError, ToolhubError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.mcp_names import CALL_TOOL_NAME, WAIT_TOOL_NAME
from toolhub.core.values.jsonvalues import checked_copy, parse
from toolhub.mcp.listing import input_schema
from toolhub.mcp.own_tools import MOST_RESULTS, SEARCH_TOOL, USUAL_RESULTS
from toolhub.mcp.wire import Json, text_block
from toolhub.runtime.hub import Hub
from toolhub.runtime.offers.service import offers_of

_NOTHING = "No tool matches. Try other words for the action or its object, or fewer of them."
_HOW_TO_CALL = f'{CALL_TOOL_NAME} takes {{"name": "the tool\'s name", "arguments": {{...}}}}.'


async def search(hub: Hub, caller: Caller, context: SelectionContext | None, arguments: Any) -> Json:
    caller.require(Permission.CALL)
    query, limit = _wanted(arguments)
    offers = offers_of(hub)

    def answer() -> Json:
        tools: list[Json] = []
        room = limits.DEFINITION_BYTES // 4  # in tokens; the best match comes whatever its size
        # A tool that has the name of the hub's own for waiting cannot be called over MCP.
        for each in offers.found(caller, context, query, limit + 1):
            if (tool := each.tool) and tool.name != WAIT_TOOL_NAME and len(tools) < limit and room > 0:
                room -= tool.token_cost
                tools.append(
                    {"name": tool.name, "description": tool.description, "inputSchema": input_schema(tool)}
                )
        found: Json = {"tools": tools} if tools else {"tools": [], "note": _NOTHING}
        text = json.dumps(found, ensure_ascii=False, separators=(",", ":"))
        return {"content": [text_block(text)], "structuredContent": found, "isError": False}

    return await offers.in_turn(caller, answer, searches=True)


def _wanted(arguments: Any) -> tuple[str, int]:
    given = arguments if isinstance(arguments, dict) else {}
    query, limit = given.get("query"), given.get("limit")
    if not (isinstance(query, str) and query.strip()):
        raise InvalidArgumentsError(f"{SEARCH_TOOL.name} needs a `query`: a text of a few words.")
    schema = SEARCH_TOOL.argument_schema
    checked = schema.repaired(checked_copy({"query": "", "limit": USUAL_RESULTS if limit is None else limit}))
    schema.validate(checked)
    return query, min(int(checked["limit"]), MOST_RESULTS)


def named_call(given: Any) -> tuple[str, Any]:
    """The tool and the arguments in a `toolhub_call`. The gates judge them as they would a direct call's."""
    name = given.get("name") if isinstance(given, dict) else None
    if not (isinstance(name, str) and name.strip()):
        raise InvalidArgumentsError(f"The tool's name is missing. {_HOW_TO_CALL}")
    # Dropping them would run the tool without arguments that the model meant it to have.
    if stray := given.keys() - {"name", "arguments"}:
        raise InvalidArgumentsError(f"{min(stray)[:100]!r} belongs inside `arguments`. {_HOW_TO_CALL}")
    arguments = given.get("arguments")
    if isinstance(arguments, str):
        with suppress(ToolhubError):
            arguments = parse(arguments.strip() or "{}", "The arguments' text")
    return name.strip(), {} if arguments is None else arguments
