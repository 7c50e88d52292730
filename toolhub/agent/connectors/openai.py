"""OpenAI's Chat Completions API, which Ollama, llama.cpp and many others also speak."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from toolhub.agent.connectors.base import Ending, Outcome, Reply
from toolhub.agent.connectors.openai_common import OpenAISdkConversation, read_call, text_and_refusal
from toolhub.core.schemas.plain import Json

# Compatible servers have words of their own for every end. A reason with none of these is a normal one.
_ENDINGS = {
    Ending.REFUSED: "content.?filter|refus|sensitive|safety|prohibited|blocked|blocklist|recitation|spii"
    "|guardrail|moderat|toxic",
    Ending.BROKEN: "error|fail|abort|cancel|interrupt|insufficient|overload|time.?(out|limit)|malformed"
    "|unexpected|incomplete|not.?finished|pause|repetition",
    Ending.CUT_OFF: "length|max.*tokens|token.?limit|context.?window|truncat",
}


class NeedsResponsesApiError(Exception):
    """The server turned a run's first request away, and named the Responses API."""


class OpenAIConversation(OpenAISdkConversation):
    def tell(self, outcomes: Sequence[Outcome]) -> None:
        self.messages += [
            {"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in outcomes
        ]

    async def _create(self, request: Json) -> Any:
        system = [{"role": "system", "content": self.model.instructions}] if self.model.instructions else []
        try:
            return await self.client.chat.completions.create(**request, messages=[*system, *self.messages])
        except (self._sdk.BadRequestError, self._sdk.NotFoundError) as error:
            # A model's name cannot tell: gateways and deployments rename models, and some translate.
            if len(self.messages) == 1 and "v1/responses" in error.message:
                raise NeedsResponsesApiError from error
            raise

    def _read(self, response: Any) -> Reply:
        choice = response.choices[0]
        # As it came, with the fields of other providers: some want their reasoning back.
        message = choice.message.to_dict(exclude_none=True, warnings=False)
        message.pop("annotations", None)
        self.messages.append({"content": None} | message | {"role": "assistant"})
        text, refusal = text_and_refusal(message.get("content", ""))
        if refusal := message.get("refusal") or refusal:
            return Reply(text, [], Ending.REFUSED, refusal)
        calls = []
        for sent in message.get("tool_calls", ()):
            sent["id"] = sent.get("id") or f"call_{uuid4().hex[:24]}"
            calls.append(read_call(sent["id"], sent["function"]))
        reason = str(choice.finish_reason).lower()
        ending = next((each for each, words in _ENDINGS.items() if re.search(words, reason)), Ending.COMPLETE)
        if ending is Ending.CUT_OFF and calls:
            calls[-1] = calls[-1].cut_off()
        return Reply(text, calls, ending, choice.finish_reason)
