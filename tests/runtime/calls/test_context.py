import asyncio

import pytest

import toolhub
from tests.support.waiting import eventually
from toolhub import ToolContext, tool
from toolhub.core import limits
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import keys
from toolhub.store.models import Call


@tool
async def wipe(context: ToolContext, password: str = "hunter2-hunter2") -> bool:
    return await context.approval_gate.request("Wipe the disk", {"disk": "sda", "password": password})


@tool
async def relay(name: str, context: ToolContext, arguments: dict | None = None):
    return await context.call(name, arguments)


async def outlast_a_timeout(hub, seconds):
    """Returns once a call that started later, with the same limit, has timed out."""

    async def hang():
        await asyncio.Event().wait()

    hub.tools.register(hang, timeout=seconds)
    with pytest.raises(toolhub.TimedOutError):
        await hub.tools.execute("hang", {})


async def test_the_context_names_its_call(hub, rows):
    def facts(context: ToolContext):
        return [context.call_id, context.run_id, context.budget_id, context.caller]

    hub.tools.register(facts)
    told = await hub.tools.execute("facts", {}, run_id="run", budget_id="budget")
    assert told == [rows()[0].id, "run", "budget", rows()[0].caller]


async def test_a_nested_request_waits_under_its_parent_with_the_timeout_paused(hub, held, rows, operator):
    hub.tools.register(wipe, timeout=1)
    task, card = await held("wipe")
    assert (card.parent_id, card.action) == (rows(status="running")[0].id, "Wipe the disk")
    assert card.arguments["disk"] == "sda"
    assert "hunter2" not in str(card.arguments)
    await outlast_a_timeout(hub, 1)
    hub.approvals.approve(operator, card.id)
    assert await task is True


async def test_a_nested_request_pauses_every_call_above_it(hub, held, operator):
    hub.tools.register(wipe)
    hub.tools.register(relay, timeout=1)
    task, card = await held("relay", {"name": "wipe"})
    await outlast_a_timeout(hub, 1)
    hub.approvals.approve(operator, card.id)
    assert await task is True


async def test_the_timeout_runs_on_after_an_approval(hub, held, operator):
    async def ask_and_hang(context: ToolContext):
        await context.approval_gate.request("Go on")
        await asyncio.Event().wait()

    hub.tools.register(ask_and_hang, timeout=0.3)
    task, card = await held("ask_and_hang")
    hub.approvals.approve(operator, card.id)
    with pytest.raises(toolhub.TimedOutError):
        await task


async def test_a_denied_request_raises_in_the_tool_and_spares_its_breaker(hub, held, operator):
    hub.tools.register(wipe)
    task, card = await held("wipe")
    hub.approvals.deny(operator, card.id, reason="wrong disk")
    with pytest.raises(toolhub.DeniedError, match="wrong disk"):
        await task
    assert hub.tools.get_tool_circuit_breaker_metrics("wipe").failure_count == 0


async def test_a_request_that_nobody_decides_expires(hub):
    hub.tools.register(wipe, approval_timeout=0.1)
    with pytest.raises(toolhub.ExpiredError):
        await hub.tools.execute("wipe", {})


async def test_an_approved_request_is_refused_once_its_tool_is_off(hub, held, operator):
    hub.tools.register(wipe)
    task, card = await held("wipe")
    hub.tools.disable("wipe")
    hub.approvals.approve(operator, card.id)
    with pytest.raises(toolhub.ToolFailedError) as raised:
        await task
    assert isinstance(raised.value.__cause__, toolhub.DisabledError)


@pytest.mark.parametrize("gives_up", [True, False])
async def test_a_request_is_withdrawn_when_its_tool_gives_up_or_ends(hub, held, gives_up):
    asking, finish = [], asyncio.Event()

    async def impatient(context: ToolContext):
        asking.append(asyncio.create_task(context.approval_gate.request("Go on")))
        await finish.wait()

    hub.tools.register(impatient)
    task, card = await held("impatient")
    asking[0].cancel() if gives_up else finish.set()
    await eventually(Call.objects.filter(id=card.id, status="cancelled").exists)
    finish.set()
    await asyncio.gather(task, *asking, return_exceptions=True)


async def test_a_plain_function_can_use_its_context(hub, held, operator):
    def plain(context: ToolContext):
        return asyncio.run(context.approval_gate.request("Go on"))

    hub.tools.register(plain)
    task, card = await held("plain")
    hub.approvals.approve(operator, card.id)
    assert await task is True


async def test_an_inner_call_is_recorded_under_its_parent_in_the_same_run(hub, register, rows):
    register()
    hub.tools.register(relay)
    assert await hub.tools.execute("relay", {"name": "work", "arguments": {"answer": 4}}, run_id="run") == 4
    [outer], [inner] = rows(tool="relay"), rows(tool="work")
    assert (inner.parent_id, inner.caller_id, inner.run_id) == (outer.id, outer.caller_id, "run")


async def test_an_inner_call_cannot_leave_its_callers_scope(hub, register, runs, rows, operator):
    register(namespace="private")
    hub.tools.register(relay, namespace="public")
    keys.create_key(hub.database, operator, {"name": "bot", "role": "agent", "namespaces": ["public"]})
    [bot] = hub.catalog.keys_by_id.values()
    await hub.calls.wait(await hub.calls.submit(CallRequest("relay", {"name": "work"}, bot)), None)
    assert [(call.caller, call.error_code) for call in rows(tool="work")] == [("bot", "forbidden")]
    assert runs == []


async def test_an_inner_call_that_needs_approval_pauses_its_parent(hub, register, held, operator):
    register(requires_approval=True)
    hub.tools.register(relay, timeout=1)
    task, card = await held("relay", {"name": "work", "arguments": {"answer": 4}})
    await outlast_a_timeout(hub, 1)
    hub.approvals.approve(operator, card.id)
    assert await task == 4


async def test_a_tool_that_calls_itself_is_stopped_at_the_depth_limit(hub, rows):
    async def loop(context: ToolContext):
        return await context.call("loop")

    hub.tools.register(loop)
    with pytest.raises(toolhub.ToolFailedError, match=f"limit of {limits.CALL_DEPTH} levels"):
        await hub.tools.execute("loop", {})
    assert len(rows(status="failed")) == limits.CALL_DEPTH + 1


async def test_a_context_is_of_no_use_once_its_call_has_ended(hub, register, runs):
    kept = []
    register()
    hub.tools.register(tool(lambda context: kept.append(context), name="keep"))
    await hub.tools.execute("keep", {})
    [context] = kept
    step = context.idempotency_store.once("key", lambda: runs.append("step"))
    for late in (context.call("work"), context.approval_gate.request("Go on"), step):
        with pytest.raises(toolhub.CancelledError):
            await late
    assert runs == []


async def test_progress_reaches_the_waiting_caller(hub, operator):
    heard = []

    async def steps(context: ToolContext):
        await context.progress(1, 2)
        await context.progress(2)

    hub.tools.register(steps)
    request = CallRequest("steps", {}, operator, on_progress=lambda *step: heard.append(step))
    await hub.calls.wait(await hub.calls.submit(request), None)
    assert heard == [(1, 2), (2, None)]
