import asyncio
from contextlib import suppress

import pytest

from tests.support.waiting import eventually
from toolhub import (
    BreakerConfig,
    BreakerOpenError,
    InvalidArgumentsError,
    TimedOutError,
    ToolContext,
    ToolFailedError,
)


@pytest.fixture
def state(hub):
    return lambda name="work": hub.tools.get_circuit_breaker_states()[name]


@pytest.fixture
def fail(hub):
    async def fail(times, name="work"):
        for _ in range(times):
            with pytest.raises(ToolFailedError):
                await hub.tools.execute(name, {"fail": True})

    return fail


@pytest.fixture
def gated(hub):
    """A tool whose calls with `wait` stay running until the gate opens."""
    gate = asyncio.Event()

    async def work(fail: bool = False, wait: bool = False) -> str:
        """Work."""
        if wait:
            await gate.wait()
        if fail:
            raise RuntimeError("it broke")
        return "done"

    hub.tools.register(work, breaker=BreakerConfig(reset_timeout=0.05))
    return gate


async def test_three_failures_open_it_though_successes_come_between(hub, register, runs, fail, state):
    register()
    await fail(2)
    await hub.tools.execute("work", {})
    assert state() == "closed"
    await fail(1)
    assert state() == "open"
    with pytest.raises(BreakerOpenError) as refusal:
        await hub.tools.execute("work", {})
    assert 0 < refusal.value.retry_after <= 60
    assert len(runs) == 4
    metrics = hub.tools.get_tool_circuit_breaker_metrics("work")
    assert (metrics.success_count, metrics.failure_count, metrics.rejected_count) == (1, 3, 1)


async def test_half_open_admits_one_probe_of_ten_and_two_successes_close_it(hub, gated, fail, state):
    await fail(3)
    await eventually(lambda: state() == "half-open")
    calls = [asyncio.create_task(hub.tools.execute("work", {"wait": True})) for _ in range(10)]
    await eventually(lambda: sum(call.done() for call in calls) == 9)
    gated.set()
    outcomes = await asyncio.gather(*calls, return_exceptions=True)
    assert sorted(type(each).__name__ for each in outcomes) == ["BreakerOpenError"] * 9 + ["str"]
    assert state() == "half-open"
    await hub.tools.execute("work", {})
    assert state() == "closed"


async def test_a_failed_probe_opens_it_again(hub, gated, fail, state):
    opened = []
    hub.tools.on("breaker:opened", opened.append)
    await fail(3)
    await eventually(lambda: state() == "half-open")
    await fail(1)
    assert len(opened) == 2


async def test_a_failure_from_before_a_reset_changes_nothing(hub, gated, fail, rows, state):
    late = [asyncio.create_task(hub.tools.execute("work", {"wait": True, "fail": True})) for _ in range(3)]
    await eventually(lambda: len(rows(status="running")) == 3)
    await fail(3)
    hub.tools.reset_tool_circuit_breaker("work")
    gated.set()
    assert all(
        isinstance(each, ToolFailedError) for each in await asyncio.gather(*late, return_exceptions=True)
    )
    assert state() == "closed"


@pytest.mark.parametrize(("counted", "expected"), [(False, "closed"), (True, "open")])
async def test_the_tools_own_error_answers_count_only_on_request(hub, register, state, counted, expected):
    register(breaker=BreakerConfig(count_error_results=counted))
    for _ in range(5):
        with suppress(BreakerOpenError):
            assert await hub.tools.execute("work", {"answer": {"error": "not found"}}) == {
                "error": "not found"
            }
    assert state() == expected


async def test_refusals_do_not_count_and_timeouts_do(hub, state):
    async def work(n: int) -> None:
        """Hang."""
        await asyncio.Event().wait()

    hub.tools.register(work, timeout=0.02)
    for error, arguments, expected in (
        (InvalidArgumentsError, {}, "closed"),
        (TimedOutError, {"n": 1}, "open"),
    ):
        for _ in range(3):
            with pytest.raises(error):
                await hub.tools.execute("work", arguments)
        assert state() == expected


async def test_failures_slide_out_of_the_window(hub, register, fail, state):
    register(breaker=BreakerConfig(window=0.2, failure_threshold=2))
    await fail(1)
    await eventually(lambda: hub.tools.get_tool_circuit_breaker_metrics("work").recent_failures == 0)
    await fail(1)
    assert state() == "closed"


async def test_a_probe_that_waits_for_a_nested_calls_approval_lets_another_probe_in(
    hub, register, held, operator
):
    async def outer(context: ToolContext, do: str = "") -> str:
        """Fail, call on, or neither."""
        assert do != "fail"
        return do and await context.call("work")

    register(requires_approval=True)
    hub.tools.register(outer, breaker={"failure_threshold": 1, "reset_timeout": 0.01})
    with pytest.raises(ToolFailedError):
        await hub.tools.execute("outer", {"do": "fail"})
    await eventually(lambda: hub.tools.get_circuit_breaker_states()["outer"] == "half-open")
    probe, card = await held("outer", {"do": "call"})
    assert await hub.tools.execute("outer", {}) == ""
    hub.approvals.approve(operator, card.id)
    assert await probe == {}
