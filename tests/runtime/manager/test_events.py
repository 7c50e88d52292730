import asyncio
import sys

import pytest

from tests.support.waiting import wait_until
from toolhub import BreakerConfig, DisabledError, InvalidInputError, ToolFailedError

SWITCHES = ("tool:enabled", "tool:disabled", "namespace:enabled", "namespace:disabled")


def test_a_registration_is_heard_once_with_its_namespace_and_switch(tools, add):
    heard = []
    tools.on("tool:registered", lambda event: heard.append((event.name, event.namespace, event.enabled)))
    tools.on("tool:unregistered", lambda event: heard.append(event.name))

    for _ in range(2):
        add(namespace="db", enabled=False)
    for _ in range(2):
        tools.unregister("work")
    add()

    assert heard == [("work", "db", False), "work", ("work", "default", True)]


def test_only_real_changes_are_heard_and_before_the_change_returns(tools, add, hear):
    add(namespace="db")
    heard = hear(tools, *SWITCHES, "tool:changed")

    for change in (tools.enable, tools.disable, tools.disable, tools.enable):
        change("work")
    for change in (
        tools.enable_namespace,
        tools.disable_namespace,
        tools.disable_namespace,
        tools.enable_namespace,
    ):
        change("db")
    for priority in (1, 1):
        tools.set_priority("work", priority)

    kinds = ["tool:disabled", "tool:enabled", "namespace:disabled", "namespace:enabled", "tool:changed"]
    assert heard == list(zip(kinds, ["work", "work", "db", "db", "work"], strict=True))


def test_loading_a_state_is_heard(tools, add, hear):
    add()
    tools.disable("work")
    state = tools.get_state()
    tools.enable("work")
    heard = hear(tools, *SWITCHES)

    tools.load_state(state)
    tools.load_state(state)

    assert heard == [("tool:disabled", "work")]


def test_a_run_is_heard_but_not_a_refusal_or_a_replay(tools, add, hear):
    add()
    heard = hear(tools, "tool:executed")
    for _ in range(2):
        tools.execute_sync("work", idempotency_key="once")
    tools.disable("work")
    with pytest.raises(DisabledError):
        tools.execute_sync("work")
    assert heard == [("tool:executed", "work")]


async def _raise_later(event):
    raise RuntimeError("deaf")


@pytest.mark.parametrize("bad", [lambda event: 1 / 0, lambda event: sys.exit(1), _raise_later])
def test_a_listener_that_raises_harms_neither_the_call_nor_the_other_listeners(tools, add, hear, bad, caplog):
    add()
    for kind in ("tool:executed", "tool:disabled"):
        tools.on(kind, bad)
    heard = hear(tools, "tool:executed", "tool:disabled")

    assert tools.execute_sync("work", {"answer": 7}) == 7
    tools.disable("work")

    assert heard == [("tool:executed", "work"), ("tool:disabled", "work")]
    assert not tools.is_enabled("work")
    wait_until(lambda: caplog.text.count("A listener for") == 2)


def test_a_listener_is_added_once_and_can_be_removed(tools, add):
    add()
    heard = []
    for _ in range(2):
        tools.on("tool:disabled", heard.append)
    tools.disable("work")
    tools.off("tool:disabled", heard.append)
    tools.enable("work")
    tools.disable("work")
    assert len(heard) == 1


def test_a_listener_may_use_the_manager(tools, add):
    add("primary", breaker=BreakerConfig(failure_threshold=1))
    add("backup", enabled=False)
    tools.on("breaker:opened", lambda event: tools.enable("backup"))
    with pytest.raises(ToolFailedError):
        tools.execute_sync("primary", {"fail": True})
    assert tools.is_enabled("backup")


def test_a_breaker_is_heard_to_turn_half_open_without_a_call(tools, add, hear):
    add(breaker=BreakerConfig(failure_threshold=1, reset_timeout=0.01))
    heard = hear(tools, "breaker:half-open")
    with pytest.raises(ToolFailedError):
        tools.execute_sync("work", {"fail": True})
    assert wait_until(lambda: heard) == [("breaker:half-open", "work")]


@pytest.mark.anyio
async def test_an_async_listener_runs_on_the_loop_that_added_it(hub, tools, add, operator):
    add(requires_approval=True)
    loops = asyncio.Queue()

    async def note(event):
        await loops.put(asyncio.get_running_loop())

    tools.on("approval:requested", lambda event: hub.approvals.approve(operator, event.call_id))
    tools.on("approval:decided", note)

    assert await asyncio.to_thread(tools.execute_sync, "work", {"answer": 1}) == 1
    assert await loops.get() is asyncio.get_running_loop()


def test_a_misspelt_event_or_a_listener_that_is_no_function_is_refused(hub):
    with pytest.raises(InvalidInputError, match="Did you mean 'tool:disabled'"):
        hub.tools.on("tool:disable", print)
    with pytest.raises(InvalidInputError, match="A listener is a function"):
        hub.tools.on("tool:disabled", None)
