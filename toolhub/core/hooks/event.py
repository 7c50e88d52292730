"""A tool's use, as any of the agents reports it before and after."""

from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from toolhub.core.hooks.tools import remarks_of
from toolhub.core.secrets.masking import holds_mask
from toolhub.core.values.fields import Label
from toolhub.core.values.jsonvalues import digest


class McpServer(BaseModel):
    name: str = Field(validation_alias=AliasChoices("name", "server_name"))
    url: str | None = None
    command: str | None = None


class ToolEvent(BaseModel):
    model_config = ConfigDict(extra="ignore")  # each release of an agent adds fields

    hook_event_name: str
    session_id: str = Field(validation_alias=AliasChoices("conversation_id", "session_id"))
    tool_name: Label
    tool_input: dict[str, Any]
    tool_use_id: str | None = None
    mcp_server: McpServer | None = Field(None, validation_alias=AliasChoices("mcp_server", "mcp_context"))
    tool_response: Any = Field(None, validation_alias=AliasChoices("tool_response", "tool_output"))
    error: Any = Field(None, validation_alias=AliasChoices("error", "error_message"))

    @property
    def key(self) -> str | None:
        """The same for every hook that fires for this use of a tool. Gemini CLI gives a use no id."""
        return digest([self.session_id, self.tool_name, self.tool_use_id]) if self.tool_use_id else None

    @property
    def remarks(self) -> tuple[str, ...]:
        return remarks_of(self.tool_name)

    def has_arguments(self, stored: dict[str, Any] | None) -> bool:
        """Whether a call's stored arguments are these, as far as their masks let anyone tell."""
        if stored is None:
            return False
        names = stored.keys() - self.remarks
        return names == self.tool_input.keys() - self.remarks and all(
            stored[name] == self.tool_input[name] or holds_mask(stored[name]) for name in names
        )
