import asyncio
from datetime import date
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, ModelRetry, RunContext, Tool
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import FunctionModel
from worker import serve

import toolhub_client


class Booking(BaseModel):
    day: date
    pin: SecretStr


class Door(BaseModel):
    name: str = Field("front", alias="Name")
    pin: SecretStr


def model_for(job):
    def respond(messages, info):
        read = [part.content for each in messages for part in each.parts if isinstance(part, ToolReturnPart)]
        turn = job.next_turn([each.name for each in info.function_tools], read)
        calls = [ToolCallPart(name, args, f"call_{at}") for at, (name, args) in enumerate(turn)]
        return ModelResponse(calls or [TextPart("Done.")])

    return FunctionModel(respond)


def tools_for(job):
    def refund(order: str, amount: int, notify: bool = True) -> str:
        """Refund an order."""
        return job.refund(order, amount, notify)

    def log_in(password: str) -> str:
        return f"Tried {password}."

    def confirm(ctx: RunContext) -> str:
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        return "The user said yes."

    def book(booking: Booking) -> str:
        if booking.day.year < 2030:
            raise ModelRetry("That day has passed.")
        return f"{booking.day!r} with {booking.pin.get_secret_value()[::-1]}"

    def unlock(doors: list[Door], floors: dict[int, str]) -> str:
        return f"{[(each.name, each.pin.get_secret_value()) for each in doors]} {floors}"

    # Its arguments are not validated, just as those of an MCP server's tool are not.
    schema = {"properties": {"depth": {"type": "integer"}, "force": {"type": "boolean", "default": True}}}
    erase = Tool.from_schema(job.note, "erase", "Erase.", {"type": "object"} | schema)
    return [refund, log_in, confirm, book, unlock, erase]


async def converse(job):
    capabilities = [toolhub_client.pydantic_ai.capability(job.hub)]
    outputs = [str, DeferredToolRequests]
    agent = Agent(model_for(job), tools=tools_for(job), capabilities=capabilities, output_type=outputs)
    stored = Path(f"{job.conversation}.json")
    if job.request.get("resume"):
        await agent.run(message_history=ModelMessagesTypeAdapter.validate_json(stored.read_bytes()))
        return
    async with agent.iter("Go.", conversation_id=job.conversation) as run:
        async for node in run:
            if job.variant == "stored" and Agent.is_call_tools_node(node):
                stored.write_bytes(run.all_messages_json())
    if isinstance(asked := run.result.output, DeferredToolRequests):
        approvals = asked.build_results(approve_all=True)
        await agent.run(message_history=run.result.all_messages(), deferred_tool_results=approvals)


serve(lambda job: asyncio.run(converse(job)), model_for, tools_for)
