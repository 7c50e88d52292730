"""The hub's own tools, which the server answers outside the pipeline."""

from typing import Any

from toolhub.core.tools.mcp_names import CALL_TOOL_NAME, SEARCH_TOOL_NAME, WAIT_TOOL_NAME
from toolhub.core.tools.tool import Tool

USUAL_RESULTS = 5
MOST_RESULTS = 50
_HARMLESS = {"readOnlyHint": True, "idempotentHint": True, "openWorldHint": False}


def _never_run(arguments: Any) -> None: ...


SEARCH_TOOL = Tool(
    SEARCH_TOOL_NAME,
    "Find tools by words. Most tools are not listed, so search before you decide that something cannot be "
    f"done. Each result has a name, a description and an input schema: run it with {CALL_TOOL_NAME}.",
    {
        "type": "object",
        "properties": {
            "query": {
                "type": "string",
                "description": "A few words for the action and its object, such as 'create calendar event', "
                "or a tool's name.",
            },
            "limit": {
                "type": "integer",
                "minimum": 1,
                "default": USUAL_RESULTS,
                "description": f"How many tools to give, at most {MOST_RESULTS}.",
            },
        },
        "required": ["query"],
    },
    execute=_never_run,
    title="Search for tools",
    annotations=_HARMLESS,
)
CALL_TOOL = Tool(
    CALL_TOOL_NAME,
    f"Run a tool that {SEARCH_TOOL_NAME} found, and give its result.",
    {
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The tool's name, exactly as the search gave it."},
            "arguments": {
                "type": "object",
                # Unless it is said, some clients let their model send only an empty object.
                "additionalProperties": True,
                "description": "The tool's arguments, as its input schema describes them.",
            },
        },
        "required": ["name"],
    },
    execute=_never_run,
    title="Call a tool",
)
WAIT_TOOL = Tool(
    WAIT_TOOL_NAME,
    "Wait for the result of an earlier call that was answered as pending or still running. "
    "This never starts a call, so it is safe to repeat.",
    {
        "type": "object",
        "properties": {"call_id": {"type": "string", "description": "The id that the earlier answer gave."}},
        "required": ["call_id"],
    },
    execute=_never_run,
    title="Wait for a call",
    annotations=_HARMLESS,
)
