"""What OpenAI's two APIs share: the SDK, the limit on tools, and how calls and text are written."""

import json
import logging
from abc import abstractmethod
from typing import Any

from toolhub.agent.connectors.base import Conversation, ToolCall
from toolhub.core.schemas.plain import Json
from toolhub.core.values.jsonvalues import compact, shorten

logger = logging.getLogger(__name__)

_MOST_TOOLS = 128


class OpenAISdkConversation(Conversation):
    package, client_class, key_variables = "openai", "AsyncOpenAI", ("OPENAI_API_KEY",)
    _limits_tools = False

    async def _send(self, request: Json) -> Any:
        """OpenAI refuses a long tool list, but compatible servers take one, so the whole list goes first."""
        tools = request.get("tools", ())
        if len(tools) <= _MOST_TOOLS:
            return await self._create(request)
        shorter = request | {"tools": tools[:_MOST_TOOLS]}
        if self._limits_tools:
            return await self._create(shorter)
        try:
            return await self._create(request)
        except self._sdk.BadRequestError:
            response = await self._create(shorter)
        self._limits_tools = True
        logger.warning(
            "The model %r refused %d tools, so it is offered the %d of highest priority. Left out: %s",
            self.model.model,
            len(tools),
            _MOST_TOOLS,
            shorten(", ".join(each.get("function", each)["name"] for each in tools[_MOST_TOOLS:]), 1000),
        )
        return response

    @abstractmethod
    async def _create(self, request: Json) -> Any: ...


def read_call(call_id: str, function: Json) -> ToolCall:
    """Read a call, and mend it in place: servers refuse a history that holds a malformed one."""
    text = function.get("arguments") or "{}"
    text = function["arguments"] = text if isinstance(text, str) else compact(text)
    try:
        return ToolCall(call_id, function["name"], json.loads(text))
    except (ValueError, RecursionError) as error:
        function["arguments"] = "{}"
        fault = f"The arguments are not valid JSON ({error}): {shorten(text, 300)}"
        return ToolCall(call_id, function["name"], text, fault)


def text_and_refusal(content: str | list[Json]) -> tuple[str, str]:
    """A list of parts may also hold the model's reasoning, which is neither."""
    if isinstance(content, str):
        return content, ""
    return (
        "".join(part["text"] for part in content if part["type"] in ("text", "output_text")),
        "".join(part["refusal"] for part in content if part["type"] == "refusal"),
    )
