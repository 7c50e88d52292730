"""What an approver is told: before a call would be refused, and after a decision."""

import pytest

from tests.support.pages import warning
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import budgets, groups, keys, rules, tools
from toolhub.store.models import Call, Rule


def approve(client, calls, **fields):
    return client.post("/approvals/approve/", {"call": [call.id for call in calls]} | fields)


def test_a_deny_that_loses_says_who_won_and_what_came_of_the_call(hub, send, admin, ended):
    call = send("held", {"n": 1})
    ended(hub.approvals.approve(SYSTEM, call.id, arguments={"n": 2}))
    assert admin.post(f"/approvals/{call.id}/deny/").text == (
        "Your Deny did NOT stop held (n: 2): it was already approved by toolhub, with other arguments. "
        "It ran, and succeeded."
    )
    assert "edit of held (n: 2) was NOT used" in admin.post(f"/approvals/{call.id}/approve-edited/").text


@pytest.mark.parametrize("button", ["approve", "deny", "approve-edited", "allow"])
def test_a_decision_on_an_expired_call_says_that_it_never_ran(send, admin, advance, button):
    call = send("held")
    advance(1000)
    reply = admin.post(f"/approvals/{call.id}/{button}/", {"span": "hour"})
    assert (reply.status_code, "It expired without running." in reply.text) == (409, True)


@pytest.mark.parametrize("button", ["approve", "approve-edited", "allow"])
def test_one_call_that_would_be_refused_is_warned_of_and_its_refusal_stays(hub, send, admin, button):
    call = send("held")
    groups.pause(hub.database, SYSTEM, "")
    path = f"/approvals/{call.id}/{button}/"
    assert "This call would be blocked" in warning(admin.post(path, {"span": "hour", "warned": ""}))
    assert (Call.objects.get().status, Rule.objects.exists()) == ("pending", False)
    told = admin.post(path, {"span": "hour"}).json()
    assert (told["stays"], "did NOT run: All tools were paused" in told["message"]) == (True, True)


def test_an_edit_that_mends_the_arguments_gets_no_warning(hub, send, admin):
    call = send("held", {"n": 9})
    rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "held", "test": "args.n > 5"})
    warning(admin.post(f"/approvals/{call.id}/approve/", {"warned": ""}))
    reply = admin.post(f"/approvals/{call.id}/approve-edited/", {"argument-0": "1", "warned": ""})
    assert reply.json()["stays"] is False


def test_a_selection_is_counted_with_what_a_keys_limit_has_already_seen(hub, send, admin):
    keys.create_key(hub.database, SYSTEM, {"name": "bot", "role": "agent", "rate_limit": "3/hour"})
    send("echo")
    calls = [send("held", {"n": n}) for n in range(3)] + [send("held", caller="other")]
    assert "1 of the 4 calls would be blocked: The key 'bot'" in warning(approve(admin, calls, warned=""))
    assert approve(admin, calls[1:], warned="").json()["stays"] is False


@pytest.mark.parametrize("cap", [{"max_calls": 2}, {"max_cost": 5}])
def test_a_budget_is_counted_for_each_run(hub, send, admin, cap):
    budgets.set_budget(hub.database, SYSTEM, "small", {"period": "run"} | cap)
    tools.change_tools(hub.database, SYSTEM, {"held": {"cost": 2}})
    calls = [send("held", {"n": n}, run_id=run, budget_id="small") for n, run in enumerate("aaabb")]
    assert "1 of the 5 calls would be blocked" in warning(approve(admin, calls, warned=""))
    heading, line = approve(admin, calls).json()["message"].split("\n\n")
    assert ("1 blocked" in heading, "did NOT run: Budget 'small'" in line) == (True, True)


def test_a_half_open_breaker_has_room_for_one_call_of_a_selection(hub, send, admin, advance):
    for _ in range(3):
        send("flaky", {"fail": True})
    advance(601)
    tools.change_tools(hub.database, SYSTEM, {"flaky": {"requires_approval": True}})
    calls = [send("flaky", caller=caller) for caller in "ab"]
    assert "1 of the 2 calls would be blocked: Tool 'flaky'" in warning(approve(admin, calls, warned=""))


def test_a_warning_does_not_change_as_a_limit_counts_down(hub, send, admin, advance):
    keys.create_key(hub.database, SYSTEM, {"name": "bot", "role": "agent", "rate_limit": "1/hour"})
    call = send("held")
    send("echo")
    first = warning(approve(admin, [call], warned=""))
    advance(5)
    assert warning(approve(admin, [call], warned="")) == first


def test_deny_all_tells_of_a_call_that_was_approved_while_its_dialog_was_open(hub, send, admin):
    calls = [send("held", {"n": n}, caller=caller) for n, caller in enumerate("aaba")]
    hub.approvals.approve(SYSTEM, calls[0].id)
    asked = {"filter": "caller=a", "through": calls[-1].id, "revision": hub.catalog.revision}
    for call in calls[1:3]:
        hub.approvals.approve(SYSTEM, call.id)
    heading, line = admin.post("/approvals/deny-all/", asked).text.split("\n\n")
    assert (heading, line.partition("):")[0]) == ("Denied 1 of 2 calls.", "Your Deny did NOT stop held (n: 1")
