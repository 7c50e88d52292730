from typing import Any

from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import Go, HookFormat, Json
from toolhub.core.hooks.tools import PATCH, SHELLS
from toolhub.core.tools.results import as_text


class Codex(HookFormat):
    """It takes an unknown field, or an "allow" with no edit, for a broken hook, and runs the tool."""

    name = "codex"
    title = "Codex"
    settings_file = ".codex/hooks.json"
    before = "PreToolUse"
    after = ("PostToolUse",)

    def deny(self, reason: str) -> Json:
        return self._specific(self.before, permissionDecision="deny", permissionDecisionReason=reason)

    def allow(self, go: Go) -> Json:
        return self._specific(
            self.before,
            permissionDecision=None if go.edit is None else "allow",
            updatedInput=go.edit,
            additionalContext=go.note or None,
        )

    def can_run(self, event: ToolEvent, edit: Json) -> bool:
        """Of an edit to its shell or to a patch it reads `command` alone."""
        if event.tool_name not in (*SHELLS, PATCH):
            return True
        return isinstance(edit.get("command"), str) and edit == event.tool_input | {
            "command": edit["command"]
        }

    def conclude(self, event: ToolEvent, replacement: Any, note: str) -> Json:
        # Its only way to replace a result: the model reads the reason instead.
        return {} if replacement is None else {"decision": "block", "reason": as_text(replacement)}
