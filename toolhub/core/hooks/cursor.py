import json
from contextlib import suppress
from typing import Any

from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import Go, HookFormat, Json
from toolhub.core.hooks.tools import SHELLS


class Cursor(HookFormat):
    name = "cursor"
    title = "Cursor"
    settings_file = ".cursor/hooks.json"
    before = "preToolUse"
    after = ("postToolUse", "postToolUseFailure")
    mcp_prefix = None  # `MCP:refund` could be any server's

    def settings(self, before: str, after: str, seconds: int) -> Json:
        settings = super().settings(before, after, seconds)
        settings["hooks"][self.before][0]["failClosed"] = True
        return {"version": 1} | settings

    def _entry(self, command: str, seconds: int) -> Json:
        return {"command": command, "timeout": seconds}

    def deny(self, reason: str) -> Json:
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def allow(self, go: Go) -> Json:
        """It has no way to say "no opinion"."""
        return {"permission": "allow"} | ({} if go.edit is None else {"updated_input": go.edit})

    def result(self, event: ToolEvent) -> Any:
        output = super().result(event)
        if isinstance(output, str):
            with suppress(ValueError, RecursionError):
                output = json.loads(output)
        if event.tool_name in SHELLS and isinstance(output, dict) and output.get("exitCode"):
            return {"error": f"Exit code {output['exitCode']}"} | output
        return output

    def conclude(self, event: ToolEvent, replacement: Any, note: str) -> Json:
        answer: Json = {"additional_context": note} if note else {}
        can_replace = event.tool_name.startswith("MCP:") and event.hook_event_name == "postToolUse"
        if can_replace and replacement is not None:
            answer["updated_mcp_tool_output"] = replacement
        return answer
