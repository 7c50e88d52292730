from typing import Any

from toolhub.core.hooks.event import ToolEvent
from toolhub.core.hooks.format import Go, HookFormat, Json


class ClaudeCode(HookFormat):
    name = "claude-code"
    title = "Claude Code"
    settings_file = ".claude/settings.json"
    before = "PreToolUse"
    after = ("PostToolUse", "PostToolUseFailure")

    def deny(self, reason: str) -> Json:
        return self._specific(self.before, permissionDecision="deny", permissionDecisionReason=reason)

    def allow(self, go: Go) -> Json:
        return self._specific(
            self.before,
            permissionDecision="allow" if go.is_approved else None,  # it skips the agent's own prompt
            updatedInput=go.edit,
            additionalContext=go.note or None,
        )

    def can_run(self, event: ToolEvent, edit: Json) -> bool:
        return True

    def conclude(self, event: ToolEvent, replacement: Any, note: str) -> Json:
        if event.hook_event_name == "PostToolUseFailure":  # its text cannot be replaced
            return {}
        return self._specific(event.hook_event_name, updatedToolOutput=replacement)
