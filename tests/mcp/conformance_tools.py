"""The plugin with the tools that the conformance scenarios ask for by name."""

import asyncio
import base64
import io
import wave

import toolhub
from toolhub import Plugin, Tool, ToolContext
from toolhub.core.tools.results import ToolResult

plugin = Plugin("conformance")


def silence():
    with wave.open(sound := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 1, 8000, 0, "NONE", ""))
    return base64.b64encode(sound.getvalue()).decode()


TEXT = {"type": "text", "text": "Some text."}
IMAGE = {"type": "image", "mimeType": "image/svg+xml", "data": base64.b64encode(b"<svg/>").decode()}
AUDIO = {"type": "audio", "mimeType": "audio/wav", "data": silence()}
RESOURCE = {
    "type": "resource",
    "resource": {"uri": "test://note", "mimeType": "text/plain", "text": "A note."},
}
STRING = {"type": "string"}
CONTACT = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": STRING, "email": STRING},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
ROUTED = {"type": "object", "properties": {"region": STRING | {"x-mcp-header": "Region"}}}


def answering(name, *blocks, parameters=None):
    async def execute(arguments):
        return ToolResult(blocks)

    plugin.add(Tool(name, "Gives a fixed answer.", parameters or {"type": "object"}, execute=execute))


answering("test_simple_text", TEXT)
answering("test_image_content", IMAGE)
answering("test_audio_content", AUDIO)
answering("test_embedded_resource", RESOURCE)
answering("test_multiple_content_types", TEXT, IMAGE, RESOURCE)
answering("test_streaming_elicitation", TEXT)
answering("test_logging_tool", TEXT)
answering("json_schema_2020_12_tool", TEXT, parameters=CONTACT)
answering("test_custom_headers", TEXT, parameters=ROUTED)
answering("test_lamp", TEXT)


@plugin.tool
async def test_error_handling() -> None:
    """Always raises."""
    raise RuntimeError("This tool always fails.")


@plugin.tool
async def test_tool_with_progress(context: ToolContext) -> str:
    """Reports three steps."""
    for done in (0, 50, 100):
        await context.progress(done, 100)
        await asyncio.sleep(0.05)
    return "Done."


@plugin.tool
def test_trigger_tool_change() -> None:
    """Switches another tool."""
    tools = toolhub.open().tools
    (tools.disable if tools.is_enabled("test_lamp") else tools.enable)("test_lamp")
