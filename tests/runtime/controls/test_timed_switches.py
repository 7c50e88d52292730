import pytest

import toolhub
from toolhub import Tool
from toolhub.runtime.controls import groups
from toolhub.runtime.controls.tools import change_tools


def restarted(hub, **options):
    hub.close()
    hub = toolhub.open()
    hub.tools.register(Tool("work", "Work.", None, lambda arguments: "done"), **options)
    return hub


@pytest.mark.parametrize("declared", [True, False])
def test_a_timed_switch_outlives_a_restart_and_reverts_while_nothing_runs(
    hub, operator, advance, trail, declared
):
    hub = restarted(hub, enabled=declared)
    change_tools(hub.database, operator, {"work": {"enabled": not declared}}, 900)
    hub = restarted(hub, enabled=declared)
    assert hub.tools.is_enabled("work") is not declared
    hub.close()
    advance(900)
    hub = restarted(hub, enabled=declared)
    assert hub.tools.is_enabled("work") is declared
    hub.tidy()
    assert trail("tool")[-1][0] == ("tool:enabled" if declared else "tool:disabled")
    assert hub.refresh().tools["work"].switch.value is None


def test_on_for_a_while_ends_at_its_deadline_without_housekeeping(hub, operator, register, call, advance):
    register()
    hub.housekeeper.close()
    hub.tools.disable("work")
    change_tools(hub.database, operator, {"work": {"enabled": True}}, 900)
    assert call().status == "succeeded"
    advance(900)
    assert call().error_code == "disabled"


def test_a_second_timer_still_reverts_to_the_lasting_value(hub, operator, register, call, advance):
    register(namespace="shop")
    for seconds in (60, 3600):
        groups.change_namespace(hub.database, operator, "shop", enabled=False, seconds=seconds)
    advance(60)
    assert call().retry_after == pytest.approx(3540, abs=30)
    advance(3540)
    assert call().status == "succeeded"


def test_switching_for_good_ends_the_timer(hub, operator, register, call, advance):
    register()
    change_tools(hub.database, operator, {"work": {"enabled": False}}, 60)
    hub.tools.disable("work")
    advance(60)
    assert call().error_code == "disabled"


def test_pause_all_refuses_approved_calls_too(hub, operator, register, call, ended, runs):
    register(requires_approval=True)
    card = call()
    groups.pause(hub.database, operator, "An incident.")
    hub.approvals.approve(operator, card.id)
    assert (ended(card).error_message, runs) == ("All tools were paused by operator: An incident.", [])


def test_pause_all_holds_across_a_restart_until_it_is_lifted(hub, operator):
    groups.pause(hub.database, operator)
    hub = restarted(hub)
    with pytest.raises(toolhub.DisabledError, match="paused"):
        hub.tools.execute_sync("work", {})
    groups.resume(hub.database, operator)
    assert hub.tools.execute_sync("work", {}) == "done"
