"""Anthropic's Messages API."""

from collections.abc import Sequence
from typing import Any

from toolhub.agent.connectors.base import Conversation, Ending, Outcome, Reply, ToolCall
from toolhub.core.schemas.plain import Json

_MAX_TOKENS = 8192  # the API has no default
_THINKING = ("thinking", "redacted_thinking")
_ENDINGS = {
    "max_tokens": Ending.CUT_OFF,
    "model_context_window_exceeded": Ending.CUT_OFF,
    "refusal": Ending.REFUSED,
    "schema_enforcement_failed": Ending.BROKEN,
    "pause_turn": Ending.BROKEN,
}


class AnthropicConversation(Conversation):
    package, client_class = "anthropic", "AsyncAnthropic"
    key_variables = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
    _last_tools: list[Json] | None = None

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
        self._drop_outdated_thinking(request)
        system = {"system": self.model.instructions} if self.model.instructions else {}
        request = {"max_tokens": _MAX_TOKENS} | system | request | {"messages": self.messages}
        if request["max_tokens"] <= _MAX_TOKENS:  # for more, the SDK insists on a stream with some models
            return await self.client.messages.create(**request)
        async with self.client.messages.stream(**request) as stream:
            # The SDK takes a stream that breaks off for a whole message, with half a call's arguments.
            if "message_stop" not in {event.type async for event in stream}:
                raise ValueError("the stream ended before the answer did.")
            return await stream.get_final_message()

    def _drop_outdated_thinking(self, request: Json) -> None:
        """Thinking is signed together with the tool list, and is refused beside any other list."""
        earlier, self._last_tools = self._last_tools, request.get("tools")
        # Models that think on a budget sign no list, and do need their thinking back.
        if earlier == self._last_tools or "budget_tokens" in (request.get("thinking") or ()):
            return
        for message in self.messages:
            if message["role"] == "assistant":
                message["content"] = [each for each in message["content"] if each["type"] not in _THINKING]

    def _read(self, response: Any) -> Reply:
        # Thinking blocks must go back as they came; an empty text block is refused.
        blocks = [
            block.to_dict(warnings=False) for block in response.content if getattr(block, "text", None) != ""
        ]
        self.messages.append({"role": "assistant", "content": blocks})
        calls = [
            ToolCall(each["id"], each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"
        ]
        ending = _ENDINGS.get(response.stop_reason, Ending.COMPLETE)
        if ending is Ending.CUT_OFF and calls and blocks[-1]["type"] == "tool_use":
            calls[-1] = calls[-1].cut_off()
        text = "".join(each["text"] for each in blocks if each["type"] == "text")
        reason = getattr(response.stop_details, "explanation", None) or response.stop_reason
        return Reply(text, calls, ending, reason)
