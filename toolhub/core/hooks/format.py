"""What each agent's format has to say."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from toolhub.core.hooks.event import ToolEvent

Json = dict[str, Any]


@dataclass(frozen=True)
class Go:
    """The tool may run."""

    is_approved: bool  # by a person
    edit: Json | None  # the arguments that must run in place of the model's
    note: str  # for the model


class HookFormat(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    settings_file: ClassVar[str]
    before: ClassVar[str]  # the names of its events
    after: ClassVar[tuple[str, ...]]
    mcp_prefix: ClassVar[str | None] = "mcp__{}__"  # how its name for an MCP server's tool starts

    def settings(self, before: str, after: str, seconds: int) -> Json:
        """Settings that run these two commands around every tool, and give each this long."""
        commands = {self.before: before} | dict.fromkeys(self.after, after)
        return {"hooks": {event: [self._entry(command, seconds)] for event, command in commands.items()}}

    def _entry(self, command: str, seconds: int) -> Json:
        return {"matcher": "*", "hooks": [{"type": "command", "command": command, "timeout": seconds}]}

    @abstractmethod
    def deny(self, reason: str) -> Json: ...

    @abstractmethod
    def allow(self, go: Go) -> Json: ...

    def can_run(self, event: ToolEvent, edit: Json) -> bool:
        """Whether the agent would run exactly this edit. By default it lays one over the original."""
        return event.tool_input.keys() - event.remarks <= edit.keys()

    def result(self, event: ToolEvent) -> Any:
        """What to record. A failure is the tool's own answer: one laptop's must not trip a breaker."""
        if event.hook_event_name.endswith("Failure"):
            return {"error": event.error or "The tool failed."}
        return event.tool_response

    @abstractmethod
    def conclude(self, event: ToolEvent, replacement: Any, note: str) -> Json:
        """The answer after a tool. `replacement` is the hub's result if the hub changed it, or else None."""

    def _specific(self, event_name: str, **fields: Any) -> Json:
        """The envelope that three of the agents share, without the fields that have no value."""
        given = {name: value for name, value in fields.items() if value is not None}
        return {"hookSpecificOutput": {"hookEventName": event_name, **given}} if given else {}
