import pytest

from toolhub import BreakerConfig, BreakerOpenError, DisabledError, InvalidInputError, ToolFailedError
from toolhub.runtime.controls.groups import pause


def test_a_tool_that_is_off_is_not_selected_and_never_entered(tools, add, runs):
    add()
    tools.disable("work")

    assert (tools.is_enabled("work"), tools.list_enabled(), tools.select_for_context()) == (False, [], [])
    with pytest.raises(DisabledError):
        tools.execute_sync("work")
    assert runs == []

    tools.enable("work")
    assert tools.execute_sync("work", {"answer": 1}) == 1


def test_switching_a_namespace_back_on_revives_no_tool_that_was_off_by_itself(tools, add):
    add("own", namespace="db", enabled=False)
    add("other", namespace="db")
    tools.disable_namespace("db")
    assert tools.list_enabled() == []

    tools.enable_namespace("db")
    assert tools.list_enabled() == ["other"]


def test_a_tool_that_joins_a_namespace_that_is_off_is_off(tools, add):
    tools.disable_namespace("db")
    add("born", namespace="db")
    add("moved")
    tools.set_namespace("moved", "db")
    tools.enable("born")

    assert tools.get_by_namespace("db") == ["born", "moved"]
    assert tools.list_enabled() == []


def test_priority_orders_the_selection(tools, add):
    for name in "abc":
        add(name)
    tools.set_priority("c", 1)
    tools.set_priority("a", -1)

    assert [(tool.name, tool.priority) for tool in tools.select_for_context()] == [
        ("c", 1),
        ("b", 0),
        ("a", -1),
    ]
    with pytest.raises(InvalidInputError, match="priority"):
        tools.set_priority("a", "high")


def test_priority_causes_no_fallback(tools, add, runs):
    add("primary", priority=9)
    add("backup")
    with pytest.raises(ToolFailedError) as raised:
        tools.execute_sync("primary", {"fail": True})
    assert isinstance(raised.value.__cause__, RuntimeError)
    assert len(runs) == 1


def test_a_state_merges_the_tools_that_it_names_and_waits_for_those_not_registered(tools, add):
    add("saved", priority=1)
    tools.disable("saved")
    tools.set_priority("saved", 4)
    state = tools.get_state()
    state["tools"]["late"] = {"enabled": False}
    tools.enable("saved")
    tools.set_priority("saved", 0)
    add("other")
    tools.set_priority("other", 2)

    tools.load_state(state)
    add("late")

    assert tools.list_enabled() == ["other"]
    assert (tools.get("saved").priority, tools.get("other").priority) == (4, 2)


def test_a_faulty_state_changes_nothing(tools, add):
    add("a")
    add("b")
    state = tools.get_state() | {"tools": {"a": {"enabled": False}, "b": {"enabled": "false"}}}
    with pytest.raises(InvalidInputError, match=r"b\.enabled"):
        tools.load_state(state)
    assert tools.list_enabled() == ["a", "b"]


def test_a_state_does_not_lift_the_pause(hub, tools, add, operator):
    add()
    state = tools.get_state()
    pause(hub.database, operator)
    tools.load_state(state)
    with pytest.raises(DisabledError, match="paused"):
        tools.execute_sync("work")


def test_breakers_are_configured_read_and_reset(tools, add, hear):
    add()
    add("fine")
    heard = hear(tools, "breaker:opened", "breaker:closed")
    tools.set_circuit_breaker_config("work", BreakerConfig(failure_threshold=1))
    tools.execute_sync("work")
    for error in (ToolFailedError, BreakerOpenError):
        with pytest.raises(error):
            tools.execute_sync("work", {"fail": True})

    assert tools.get_circuit_breaker_states() == {"work": "open", "fine": "closed"}
    metrics = tools.get_tool_circuit_breaker_metrics("work")
    assert (metrics.success_count, metrics["failure_count"], metrics.rejected_count) == (1, 1, 1)

    tools.reset_tool_circuit_breaker("work")
    assert tools.get_circuit_breaker_states()["work"] == "closed"
    assert heard == [("breaker:opened", "work"), ("breaker:closed", "work")]
