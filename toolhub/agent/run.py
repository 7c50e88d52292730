"""One run: ask the model, make the calls that it wants, tell it what happened, and ask again."""

import asyncio
from dataclasses import dataclass
from typing import Any

from toolhub.agent.connectors.base import Conversation, Outcome, ToolCall
from toolhub.core.errors import StepLimitError, ToolhubError
from toolhub.core.tools.conditions import SelectionContext
from toolhub.core.tools.formats import Format, ToolDefinitions
from toolhub.core.tools.results import (
    CutResult,
    ToolResult,
    as_text,
    own_error,
    reason_as_text,
    start_if_too_large,
    to_json,
)
from toolhub.core.values.jsonvalues import digest, storable
from toolhub.runtime.manager import ToolManager


@dataclass(frozen=True)
class Run:
    tools: ToolManager
    format: Format
    context: SelectionContext
    id: str
    budget_id: str | None
    user: str

    async def converse(self, conversation: Conversation, max_steps: int) -> str:
        offered = ToolDefinitions()
        for step in range(1, max_steps + 1):
            earlier, offered = offered, self.tools.definitions(self.format, self.context)
            # The model may still call a tool that it has lost, and should hear why it is gone.
            offered.aliases = earlier.aliases | offered.aliases
            reply = await conversation.ask(offered)
            if not reply.calls:
                return reply.text
            if step < max_steps:  # after the last step nobody would read the results
                calls = [
                    self._call(offered, each, f"{step}:{place}") for place, each in enumerate(reply.calls)
                ]
                conversation.tell(await asyncio.gather(*calls))
        raise StepLimitError(
            f"The model gave no answer within the limit of {max_steps} steps (run {self.id})."
        )

    async def _call(self, offered: ToolDefinitions, call: ToolCall, position: str) -> Outcome:
        notes: list[str] = []
        try:
            value = await self.tools.execute(
                *offered.resolve(call.name, call.arguments),
                context=self.context,
                idempotency_key=self._key(position),
                run_id=self.id,
                budget_id=self.budget_id,
                user=self.user,
                on_edit=lambda edit: notes.append(f"An approver changed the arguments to {as_text(edit)}."),
                on_reason=lambda reason: notes.append(reason_as_text(reason)),
            )
        except ToolhubError as error:
            text, failed = f"Error ({error.code}): {call.fault or error.for_a_model}", True
        else:
            text, failed = _readable(value), own_error(value) is not None
        return Outcome(call.id, storable("\n\n".join([text, *notes])), failed)

    def _key(self, position: str) -> str:
        """Users may share a run id. A digest, since a name may be as long as a whole key."""
        return f"{self.id}:{position}" + (f":for-{digest(storable(self.user))}" if self.user else "")


def _readable(value: Any) -> str:
    plain = to_json(value)
    if isinstance(value, ToolResult) and isinstance(plain, dict):
        plain = "\n".join(map(_block_text, plain["content"])) or plain.get("structuredContent", "")
    if (start := value if isinstance(value, CutResult) else start_if_too_large(plain)) is None:
        return as_text(plain)
    return f"{start}\n\nThe result was cut, and this is only its start."


def _block_text(block: dict[str, Any]) -> str:
    """Images and sounds are named, not sent: as text they would only fill the model's context."""
    inner = block.get("resource", block)
    if "text" in inner:
        return str(inner["text"])
    return f"[{block.get('type')}: {inner.get('uri') or inner.get('mimeType')}]"
