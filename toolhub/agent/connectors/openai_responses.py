"""OpenAI's Responses API, the only one on which its newer models call tools."""

from collections.abc import Sequence
from typing import Any

from toolhub.agent.connectors.base import Ending, Outcome, Reply
from toolhub.agent.connectors.openai_common import OpenAISdkConversation, read_call, text_and_refusal
from toolhub.core.schemas.plain import Json

_ENDINGS = {
    "completed": Ending.COMPLETE,
    "max_output_tokens": Ending.CUT_OFF,
    "content_filter": Ending.REFUSED,
}
# Options of Chat Completions, and the object and the field in which this API takes each.
_NESTED_OPTIONS = {
    "reasoning_effort": ("reasoning", "effort"),
    "response_format": ("text", "format"),
    "verbosity": ("text", "verbosity"),
}


class ResponsesConversation(OpenAISdkConversation):
    def tell(self, outcomes: Sequence[Outcome]) -> None:
        self.messages += [
            {"type": "function_call_output", "call_id": each.call_id, "output": each.text}
            for each in outcomes
        ]

    async def _create(self, request: Json) -> Any:
        system = {"instructions": self.model.instructions} if self.model.instructions else {}
        # Unlike Chat Completions, this API stores conversations unless it is told not to.
        return await self.client.responses.create(
            **{"store": False} | system | _translated(request), input=self.messages
        )

    def _read(self, response: Any) -> Reply:
        if response.error:
            return Reply("", [], Ending.BROKEN, response.error.message)
        items = [item.to_dict(exclude_none=True, warnings=False) for item in response.output]
        answers = [each for each in items if each["type"] == "message" and each.get("phase") != "commentary"]
        text, refusal = text_and_refusal([part for each in answers for part in each["content"]])
        if refusal:
            return Reply(text, [], Ending.REFUSED, refusal)
        reason = getattr(response.incomplete_details, "reason", None) or response.status or "completed"
        ending = _ENDINGS.get(reason, Ending.BROKEN)
        calls = [read_call(each["call_id"], each) for each in items if each["type"] == "function_call"]
        if ending is Ending.CUT_OFF and calls and items[-1]["type"] == "function_call":
            calls[-1] = calls[-1].cut_off()
        # Reasoning goes back as it came, but is refused without the item that it led to.
        while items and items[-1]["type"] == "reasoning":
            items.pop()
        self.messages += items
        return Reply(text, calls, ending, reason)


def _translated(request: Json) -> Json:
    """An agent that came here from Chat Completions has its options in that API's words."""
    translated = dict(request)
    for name in ("max_tokens", "max_completion_tokens"):
        if name in translated:
            translated["max_output_tokens"] = translated.pop(name)
    for name in translated.keys() & {"tool_choice", "response_format"}:
        translated[name] = _flattened(translated[name])
    for name, (parent, field) in _NESTED_OPTIONS.items():
        if name in translated:
            translated[parent] = translated.get(parent, {}) | {field: translated.pop(name)}
    return translated


def _flattened(option: Any) -> Any:
    """`{"type": "function", "function": {"name": "a"}}` becomes `{"type": "function", "name": "a"}`."""
    if isinstance(option, dict) and (kind := option.get("type")) in option:
        return {"type": kind} | option[kind]
    return option
