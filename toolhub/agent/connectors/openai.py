"""OpenAI's Chat Completions API, which Ollama, llama.cpp and many others also speak."""

import json
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from toolhub.agent.connectors.base import Conversation, Outcome, Reply, ToolCall
from toolhub.core.jsonvalues import compact, shorten
from toolhub.core.plain_schemas import Json


class OpenAIConversation(Conversation):
    package, client_class, key_variables = "openai", "AsyncOpenAI", ("OPENAI_API_KEY",)

    def tell(self, outcomes: Sequence[Outcome]) -> None:
        self.messages += [
            {"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in outcomes
        ]

    async def _send(self, request: Json) -> Any:
        system = [{"role": "system", "content": self.model.instructions}] if self.model.instructions else []
        return await self.client.chat.completions.create(**request, messages=[*system, *self.messages])

    def _read(self, response: Any) -> Reply:
        # As it came, with the fields of other providers: some want their reasoning back.
        message = response.choices[0].message.to_dict(exclude_none=True, warnings=False)
        message.pop("annotations", None)
        self.messages.append({"content": None} | message | {"role": "assistant"})
        calls = [_call(each) for each in message.get("tool_calls", ())]
        if calls and response.choices[0].finish_reason == "length":
            calls[-1] = calls[-1].cut_off()
        return Reply(message.get("content") or message.get("refusal") or "", calls)


def _call(sent: Json) -> ToolCall:
    """Read a call, and mend it in place: servers refuse a history that holds a malformed one."""
    sent["id"] = sent.get("id") or f"call_{uuid4().hex[:24]}"
    function = sent["function"]
    text = function.get("arguments") or "{}"
    text = function["arguments"] = text if isinstance(text, str) else compact(text)
    try:
        return ToolCall(sent["id"], function["name"], json.loads(text))
    except (ValueError, RecursionError) as error:
        function["arguments"] = "{}"
        fault = f"The arguments are not valid JSON ({error}): {shorten(text, 300)}"
        return ToolCall(sent["id"], function["name"], text, fault)
