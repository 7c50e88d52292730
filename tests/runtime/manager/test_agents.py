"""What stays in one agent, and what operators decide for all."""

import asyncio

import pytest

from toolhub import (
    BreakerConfig,
    BreakerOpenError,
    Condition,
    ConditionFailedError,
    DisabledError,
    Plugin,
    SelectionContext,
    ToolFailedError,
    global_plugin_registry,
    tool,
)
from toolhub.runtime.controls.groups import switch_provider
from toolhub.runtime.controls.tools import add_condition, change_tools
from toolhub.store.models import Event


@tool(namespace="danger")
def purge(fail: bool = False) -> str:
    assert not fail
    return "purged"


def shop(version):
    return Plugin("shop", tools=[tool(lambda: version, name="price")])


def test_the_tools_of_an_agent_are_those_of_its_context(new_agent, register):
    agent = new_agent(purge)
    assert agent.tools is agent.context.tools

    work = register(manager=agent.tools, enabled=False)
    agent.add_tool(tool(lambda: 1, name="one"), priority=2)
    assert agent.remove_tool("purge")
    assert agent.list_tools() == ["work", "one"]

    agent.set_tools([purge, work])
    assert agent.list_tools() == ["purge", "work"]
    assert agent.tools.list_enabled() == ["purge"]


def test_what_an_agent_registers_switches_or_loads_stays_in_it(hub, new_agent, hear):
    first, second = new_agent(purge), new_agent()
    heard = hear(first.tools, "tool:registered", "tool:disabled", "namespace:disabled", "tool:executed")

    second.tools.register(purge, enabled=False, priority=5)
    second.tools.disable_namespace("danger")
    second.tools.load_state(second.tools.get_state())
    assert (first.tools.is_enabled("purge"), first.tools.get("purge").priority) == (True, 0)
    assert hub.tools.list() == new_agent().list_tools() == []

    second.tools.enable("purge")
    second.tools.enable_namespace("danger")
    assert second.tools.execute_sync("purge") == "purged"
    second.remove_tool("purge")
    assert heard == []
    assert hub.refresh().tools["purge"].loaded


def test_an_agents_state_is_its_own_layer_and_removes_no_predicate(hub, new_agent):
    agent, other = new_agent(purge), new_agent()
    hub.tools.disable("purge")
    state = agent.tools.get_state()
    hub.tools.enable("purge")
    assert state["tools"]["purge"]["enabled"] is True

    other.tools.register(purge, conditions=[Condition("mode", lambda context: context.mode == "executing")])
    other.tools.load_state(state)
    assert other.tools.select_for_context() == []
    assert len(other.tools.select_for_context(SelectionContext(mode="executing"))) == 1


def test_no_agent_escapes_an_operators_off(hub, new_agent, hear):
    agent = new_agent(purge)
    heard = hear(agent.tools, "tool:disabled", "namespace:disabled")
    hub.tools.disable("purge")
    agent.tools.enable("purge")
    assert not agent.tools.is_enabled("purge")
    assert not new_agent(purge).tools.is_enabled("purge")

    hub.tools.enable("purge")
    hub.tools.disable_namespace("danger")
    agent.tools.enable_namespace("danger")
    agent.tools.set_namespace("purge", "harmless")
    with pytest.raises(DisabledError, match="namespace 'danger'"):
        agent.tools.execute_sync("purge")
    assert heard == [("tool:disabled", "purge"), ("namespace:disabled", "danger")]


def test_an_operators_on_does_not_lift_an_agents_off(hub, new_agent):
    agent = new_agent(purge)
    agent.tools.disable("purge")
    hub.tools.disable("purge")
    hub.tools.enable("purge")
    assert not agent.tools.is_enabled("purge")


@pytest.mark.anyio
async def test_an_operators_condition_and_approval_hold_for_every_agent(hub, new_agent, operator, held):
    agent = new_agent(purge, context=SelectionContext(mode="executing"))
    add_condition(hub.database, operator, "purge", "mode", 'mode == "executing"')
    change_tools(hub.database, operator, {"purge": {"requires_approval": True}})
    agent.tools.register(purge, requires_approval=False, conditions=[])
    agent.tools.load_state(agent.tools.get_state())

    with pytest.raises(ConditionFailedError):
        await agent.tools.execute("purge", context=SelectionContext(mode="planning"))
    task, call = await held("purge", manager=agent.tools)
    hub.approvals.approve(operator, call.id)
    assert await task == "purged"


@pytest.mark.anyio
async def test_an_agent_neither_joins_nor_hears_anothers_call(hub, new_agent, operator, held, hear):
    admin, guest = new_agent(), new_agent()
    admin.tools.register(purge, requires_approval=True)
    guest.tools.register(purge, enabled=False)
    heard = hear(guest.tools, "approval:requested", "approval:decided")
    task, call = await held("purge", manager=admin.tools)

    with pytest.raises(DisabledError):
        await asyncio.wait_for(guest.tools.execute("purge"), 20)

    hub.approvals.approve(operator, call.id)
    assert await task == "purged"
    assert heard == []


def test_agents_of_one_name_are_one_caller(new_agent, register, runs):
    for agent in (new_agent(name="clerk"), new_agent(name="clerk")):
        register(manager=agent.tools, conditions=[Condition("custom", 'caller == "clerk"')])
        agent.tools.execute_sync("work", idempotency_key="order-1")
    assert len(runs) == 1


def test_a_breaker_is_shared_by_name_and_its_reset_is_audited(new_agent):
    first, second = new_agent(purge), new_agent(purge, name="mender")
    second.tools.set_circuit_breaker_config("purge", BreakerConfig(failure_threshold=1))
    with pytest.raises(ToolFailedError):
        first.tools.execute_sync("purge", {"fail": True})
    with pytest.raises(BreakerOpenError):
        second.tools.execute_sync("purge")

    second.tools.reset_tool_circuit_breaker("purge")

    assert first.tools.execute_sync("purge") == "purged"
    assert Event.objects.get(kind="breaker:reset").actor == "mender"


def test_an_agent_has_the_hubs_tools_only_if_it_asks_and_its_own_come_first(new_agent):
    own = tool(lambda: "mine", name="file_read")
    assert new_agent(own).list_tools() == ["file_read"]

    agent = new_agent(own, plugins=True)

    assert "file_write" in agent.list_tools()
    assert agent.tools.execute_sync("file_read") == "mine"


def test_a_plugins_tool_follows_its_plugin_and_keeps_the_agents_settings(hub, new_agent, operator):
    global_plugin_registry.register(first := shop(1))
    agent = new_agent()
    agent.tools.register_all(first.tools, priority=4)

    global_plugin_registry.register(shop(2))
    assert (agent.tools.execute_sync("price"), agent.tools.get("price").priority) == (2, 4)

    switch_provider(hub.database, operator, "plugin:shop", False)
    assert not agent.tools.is_enabled("price")
    global_plugin_registry.unregister("shop")
    assert agent.list_tools() == []


def test_options_on_a_plugins_tool_hold_here_and_leave_its_row_alone(hub, tools):
    global_plugin_registry.register(plugin := shop(1))
    tools.register(plugin.tools[0].with_options(requires_approval=True), category="extras")

    assert (tools.get("price").requires_approval, tools.get_by_category("extras")) == (True, ["price"])
    assert hub.refresh().tools["price"].declared.category == "plugin"
