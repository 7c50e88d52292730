import asyncio
from contextlib import suppress

import pytest

import toolhub
from tests.support.waiting import eventually
from toolhub import ToolContext, tool
from toolhub.core.policy.callers import local_caller
from toolhub.runtime.calls.request import CallRequest
from toolhub.store.models import Call

DIES_HALFWAY = """
import os, toolhub

def step():
    print("charged", flush=True)
    os._exit(9)

async def pay(context: toolhub.ToolContext):
    await context.idempotency_store.once("order-1", step)

hub = toolhub.open()
hub.tools.register(pay)
try:
    hub.tools.execute_sync("pay", {})
except toolhub.InterruptedError as error:
    print(error)
"""


def paying(step, name="pay", **options):
    async def pay(context: ToolContext, key: str = "order-1"):
        return await context.idempotency_store.once(key, step)

    return tool(pay, name=name, **options)


async def test_ten_calls_at_once_run_the_step_once(hub, runs):
    async def step():
        runs.append(1)
        await eventually(lambda: Call.objects.filter(status="running").count() == 10)
        return {"charge": len(runs)}

    hub.tools.register(paying(step))
    assert await asyncio.gather(*(hub.tools.execute("pay", {}) for _ in range(10))) == [{"charge": 1}] * 10
    assert runs == [1]


@pytest.mark.parametrize("value", ["text", [1], None, 0])
async def test_a_result_survives_a_restart(hub, value):
    hub.tools.register(paying(lambda: value))
    assert await hub.tools.execute("pay", {}) == value
    hub.close()
    tools = toolhub.open().tools
    tools.register(paying(lambda: "ran again"))
    assert await tools.execute("pay", {}) == value


async def test_a_key_belongs_to_one_tool_and_one_caller(hub, runs):
    for name in ("pay", "refund"):
        hub.tools.register(paying(lambda: runs.append(1) or len(runs), name))

    async def call(name, caller, key):
        ticket = await hub.calls.submit(
            CallRequest(name, {"key": key}, local_caller(f"cli:{caller}", caller))
        )
        return (await hub.calls.wait(ticket, None)).result

    asked = [
        ("pay", "a", "k"),
        ("refund", "a", "k"),
        ("pay", "b", "k"),
        ("pay", "a", "other"),
        ("pay", "a", "k"),
    ]
    assert [await call(*each) for each in asked] == [1, 2, 3, 4, 1]


async def test_a_step_that_raised_may_be_tried_again(hub):
    divisors = [1, 0]
    hub.tools.register(paying(lambda: 1 / divisors.pop()))
    with pytest.raises(toolhub.ToolFailedError):
        await hub.tools.execute("pay", {})
    assert await hub.tools.execute("pay", {}) == 1


@pytest.mark.parametrize(
    "error", [toolhub.InterruptedError("lost"), toolhub.TimedOutError("slow"), TimeoutError(), None]
)
async def test_a_step_that_may_have_taken_effect_never_runs_again(hub, runs, error):
    async def step():
        runs.append(1)
        if error:
            raise error
        await asyncio.Event().wait()

    async def pay(context: ToolContext):
        first = asyncio.create_task(context.idempotency_store.once("order-1", step))
        await eventually(lambda: runs)
        first.cancel()
        with suppress(Exception, asyncio.CancelledError):
            await first
        await context.idempotency_store.once("order-1", step)

    hub.tools.register(pay)
    with pytest.raises(toolhub.InterruptedError, match="never finished it"):
        await hub.tools.execute("pay", {})
    assert runs == [1]


@pytest.mark.slow
def test_a_step_whose_process_died_never_runs_again(project):
    assert project.script(DIES_HALFWAY, check=False).stdout == "charged\n"
    assert "may or may not have taken effect" in project.script(DIES_HALFWAY).stdout


async def test_passing_a_result_in_place_of_a_function_is_explained(hub):
    hub.tools.register(paying("result"))
    with pytest.raises(toolhub.ToolFailedError, match="takes a function"):
        await hub.tools.execute("pay", {})
