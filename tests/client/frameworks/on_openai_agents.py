import asyncio
import itertools
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from agents import Agent, RunConfig, Runner, RunState, function_tool, handoff
from agents.mcp import MCPServerStdio
from agents.testing.model import ModelStep, ScriptedModel, assistant_message, function_call
from pydantic import BaseModel
from worker import serve

from toolhub_client.openai_agents import govern


class Balance(BaseModel):
    cents: int


def model_for(job):
    numbers = itertools.count()  # the SDK refuses an id that recurs within a run

    def respond(call):
        read = [item["output"] for item in call.input if "output" in item]
        turn = job.next_turn([each.name for each in call.tools], read)
        calls = [function_call(name, args, call_id=f"call_{next(numbers)}") for name, args in turn]
        return ModelStep(calls or [assistant_message("Done.")])

    return ScriptedModel([ModelStep.respond(respond)] * 20)


def tools_for(job):
    @function_tool(strict_mode=False)
    def refund(order: str, amount: int, notify: bool = True) -> str:
        """Refund an order."""
        return job.refund(order, amount, notify)

    @function_tool
    def log_in(password: str) -> str:
        return f"Tried {password}."

    async def always(context, arguments, call_id):
        return True

    @function_tool(needs_approval=always)
    def confirm() -> str:
        return "The user said yes."

    @function_tool(timeout=1)
    async def hurry(hang: bool) -> str:
        if hang:
            await asyncio.Event().wait()
        return "In time."

    @function_tool(output_type=Balance)
    def balance() -> Balance:
        return Balance(cents=5)

    return [refund, log_in, confirm, hurry, balance]


async def converse(job):
    model = model_for(job)
    agent = clerk = Agent("clerk", model=model, tools=tools_for(job))
    async with AsyncExitStack() as stack:
        if job.variant == "handoff":
            agent = Agent("desk", model=model, handoffs=[handoff(clerk)])
            clerk.handoffs.append(agent)
        elif job.variant == "as_tool":
            agent = Agent("desk", model=model, tools=[clerk.as_tool("ask_clerk", "Ask the clerk.")])
        elif job.variant == "mcp":
            command = {
                "command": sys.executable,
                "args": [str(Path(__file__).with_name("old_mcp_server.py"))],
            }
            server = MCPServerStdio(command, client_session_timeout_seconds=60)
            agent = Agent("desk", model=model, mcp_servers=[await stack.enter_async_context(server)])
        govern(job.hub, agent)
        if job.variant == "clone":
            agent = agent.clone(name="twin")

        config = RunConfig(group_id=job.conversation)
        result = await Runner.run(agent, "Go.", run_config=config)
        if result.interruptions:
            state = await RunState.from_json(agent, result.to_state().to_json())
            state.approve(*state.get_interruptions())
            await Runner.run(agent, state, run_config=config)


serve(lambda job: asyncio.run(converse(job)), model_for, tools_for)
