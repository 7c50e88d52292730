"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from toolhub.agent.connectors.base import Conversation, Outcome, Reply, ToolCall
from toolhub.core.plain_schemas import Json

_MAX_TOKENS = 8192  # the API has no default
_CUT_SHORT = ("max_tokens", "model_context_window_exceeded")


class AnthropicConversation(Conversation):
    package, client_class = "anthropic", "AsyncAnthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    def tell(self, outcomes: Sequence[Outcome]) -> None:
        results = [
            {
                "type": "tool_result",
                "tool_use_id": each.call_id,
                "content": each.text,
                "is_error": each.failed,
            }
            for each in outcomes
        ]
        self.messages.append({"role": "user", "content": results})

    async def _send(self, request: Json) -> Any:
        system = {"system": self.model.instructions} if self.model.instructions else {}
        return await self.client.messages.create(
            **{"max_tokens": _MAX_TOKENS} | system | request, messages=self.messages
        )

    def _read(self, response: Any) -> Reply:
        # Thinking blocks must go back as they came; an empty text block is refused.
        blocks = [
            block.to_dict(warnings=False) for block in response.content if getattr(block, "text", None) != ""
        ]
        self.messages.append({"role": "assistant", "content": blocks})
        calls = [
            ToolCall(each["id"], each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"
        ]
        if response.stop_reason in _CUT_SHORT and calls and blocks[-1]["type"] == "tool_use":
            calls[-1] = calls[-1].cut_off()
        return Reply("".join(each["text"] for each in blocks if each["type"] == "text"), calls)
