import re
from typing import Any

from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import Go, HookFormat, Json
from toolhub.core.hooks.tools import SHELLS
from toolhub.core.tools.results import as_text

# It follows the output, and is there only when it is not 0.
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)


class Gemini(HookFormat):
    name = "gemini"
    title = "Gemini CLI"
    settings_file = ".gemini/settings.json"
    before = "BeforeTool"
    after = ("AfterTool",)
    mcp_prefix = "mcp_{}_"

    def _entry(self, command: str, seconds: int) -> Json:
        entry = super()._entry(command, 1000 * seconds)
        entry["hooks"][0]["name"] = "toolhub"  # or it shows the whole command while the hook runs
        return entry

    def deny(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def allow(self, go: Go) -> Json:
        decision = {"decision": "allow"} if go.is_approved else {}
        return decision | self._specific(self.before, tool_input=go.edit)

    def result(self, event: ToolEvent) -> Any:
        """The part that the model reads. The rest is for the terminal."""
        response = event.tool_response
        if not isinstance(response, dict):
            return response
        if error := response.get("error"):
            return {"error": (isinstance(error, dict) and error.get("message")) or error}
        content = response.get("llmContent", response)
        has_failed = event.tool_name in SHELLS and _EXIT_CODE.search(str(content)[-300:])
        return {"error": content} if has_failed else content

    def conclude(self, event: ToolEvent, replacement: Any, note: str) -> Json:
        if replacement is None:
            return self._specific(event.hook_event_name, additionalContext=note or None)
        # Its only way to replace a result: the model reads the reason instead.
        return self.deny(f"{as_text(replacement)}\n\n{note}".strip())
