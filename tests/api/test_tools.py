import pytest
from prometheus_client.parser import text_string_to_metric_families

from toolhub import Tool
from toolhub.store.models import Breaker, Event

pytestmark = pytest.mark.usefixtures("ledger")

NOTE = {"tool": "note", "arguments": {"text": "hi"}}


def names(client, **query):
    return [tool["name"] for tool in client.get("/api/v1/tools", params=query).json()["items"]]


def test_an_agent_sees_what_it_may_call_by_priority(api):
    assert names(api("agent")) == ["pay", "note", "select"]
    assert names(api("agent", namespaces=["money"])) == ["pay"]
    nowhere = api("agent", namespaces=[])
    assert names(nowhere) == []
    assert nowhere.post("/api/v1/calls", json=NOTE).json()["code"] == "forbidden"


@pytest.mark.parametrize("path", ["tools/note", "namespaces/bank"])
def test_what_is_switched_off_is_unlisted_and_refused(api, ledger, path):
    agent, operator = api("agent"), api("operator")
    assert operator.patch(f"/api/v1/{path}", json={"enabled": False}).json()["enabled"] is False
    assert "note" not in names(agent)
    refusal = agent.post("/api/v1/calls", json=NOTE)
    assert (refusal.status_code, refusal.json()["code"], ledger) == (403, "disabled", [])
    assert "switched off by operator" in operator.get("/api/v1/tools/note").json()["reason"]
    operator.patch(f"/api/v1/{path}", json={"enabled": True})
    assert agent.post("/api/v1/calls", json=NOTE).status_code == 200


def test_switching_a_namespace_back_on_revives_no_tool(api):
    operator = api("operator")
    for path, enabled in (("tools/select", False), ("namespaces/bank", False), ("namespaces/bank", True)):
        assert operator.patch(f"/api/v1/{path}", json={"enabled": enabled}).status_code == 200
    assert names(api("agent")) == ["pay", "note"]


def test_only_the_settings_that_are_sent_change_and_a_reset_undoes_them(api):
    operator = api("operator")
    operator.patch("/api/v1/tools/pay", json={"breaker": {"window": 10}, "tags": ["risky"]})
    tool = operator.patch("/api/v1/tools/pay", json={"breaker": {"failure_threshold": 9}}).json()
    assert (tool["breaker"]["window"], tool["breaker"]["failure_threshold"]) == (10, 9)
    assert (tool["requires_approval"], sorted(tool["overridden"])) == (True, ["breaker", "tags"])
    assert operator.post("/api/v1/tools/pay/reset?setting=tags").json()["overridden"] == ["breaker"]
    assert operator.post("/api/v1/tools/pay/reset").json()["overridden"] == []


@pytest.mark.parametrize("body", [{"enabled": "false"}, {"enabeld": False}, {"enabled": False, "timeout": 0}])
def test_a_faulty_change_is_refused_whole(api, body):
    operator = api("operator")
    assert operator.patch("/api/v1/tools/note", json=body).status_code == 422
    assert operator.get("/api/v1/tools/note").json()["overridden"] == []


def test_a_misspelt_name_does_not_pass_for_a_switch(api):
    operator = api("operator")
    for path in ("tools/nite", "namespaces/bnak"):
        reply = operator.patch(f"/api/v1/{path}", json={"enabled": False})
        assert (reply.status_code, "Did you mean" in reply.json()["detail"]) == (404, True)


def test_a_stored_condition_holds_in_lists_and_at_call_time(api):
    agent, operator, path = api("agent"), api("operator"), "/api/v1/tools/note/conditions"
    assert operator.post(path, json={"expression": "mode =="}).status_code == 422
    added = operator.post(path, json={"type": "mode", "expression": 'mode == "plan"'}).json()
    operator.put(f"{path}/{added['id']}", json={"type": "mode", "expression": 'mode == "act"'})
    assert ("note" in names(agent), "note" in names(agent, mode="act")) == (False, True)
    assert agent.post("/api/v1/calls", json=NOTE).json()["code"] == "condition_failed"
    assert agent.post("/api/v1/calls", json=NOTE | {"context": {"mode": "act"}}).status_code == 200
    assert operator.delete(f"{path}/{added['id']}").status_code == 204
    assert operator.get(path).json()["items"] == []


@pytest.mark.parametrize(
    ("key", "status"),
    [({}, 403), ({"trusted": True}, 200), ({"trusted": True, "attributes": {"role": "guest"}}, 403)],
)
def test_a_caller_cannot_vouch_for_itself(api, key, status):
    api("operator").post("/api/v1/tools/note/conditions", json={"expression": 'custom.role == "admin"'})
    claim = NOTE | {"context": {"custom": {"role": "admin"}}}
    assert api("agent", **key).post("/api/v1/calls", json=claim).status_code == status


def test_a_pause_refuses_every_call_until_it_is_lifted(api):
    agent, operator = api("agent"), api("operator")
    assert operator.post("/api/v1/pause", json={"reason": "an incident"}).json()["paused"] is True
    assert "an incident" in agent.post("/api/v1/calls", json=NOTE).json()["detail"]
    assert operator.delete("/api/v1/pause").json()["paused"] is False
    assert agent.post("/api/v1/calls", json=NOTE).status_code == 200


def test_metrics_count_calls_and_show_states(api):
    agent = api("agent")
    for body in (
        NOTE,
        NOTE,
        {"tool": "pay", "arguments": {"amount": 1}, "wait": 0},
        *[{"tool": "select"}] * 3,
    ):
        agent.post("/api/v1/calls", json=body)
    assert agent.get("/metrics").status_code == 403
    families = text_string_to_metric_families(api("viewer").get("/metrics").text)
    found = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert (
        found["toolhub_calls_total", "succeeded", "note"] == found["toolhub_call_seconds_count", "note"] == 2
    )
    assert found["toolhub_open_calls", "pending"] == found["toolhub_breaker_state", "open", "select"] == 1


def test_a_limited_operator_is_offered_no_name_outside_its_scope(api):
    limited = api("operator", namespaces=["bank", "monet"])
    for path, hint in (("tools/payy", False), ("namespaces/monet", False), ("tools/notes", True)):
        reply = limited.patch(f"/api/v1/{path}", json={"enabled": False})
        assert (reply.status_code, "Did you mean" in reply.json()["detail"]) == (404, hint)


def test_a_reset_cannot_move_a_tool_out_of_the_operators_scope(api):
    api("operator").patch("/api/v1/tools/pay", json={"namespace": "bank", "priority": 9})
    limited = api("operator", name="limited", namespaces=["bank"])
    for query in ("", "?setting=namespace"):
        assert limited.post(f"/api/v1/tools/pay/reset{query}").status_code == 403
    tool = limited.post("/api/v1/tools/pay/reset?setting=priority").json()
    assert (tool["namespace"], tool["priority"]) == ("bank", 2)


def test_a_forgotten_tool_loses_its_settings_and_keeps_its_history(hub, api):
    operator, path = api("operator"), "/api/v1/tools/select"
    for _ in range(3):
        operator.post("/api/v1/calls", json={"tool": "select"})
    operator.patch(path, json={"enabled": False, "priority": 7})
    operator.post(f"{path}/conditions", json={"expression": "false"})
    rule = operator.post("/api/v1/rules", json={"effect": "ask", "tool": "select"}).json()
    refusal = operator.delete(path)
    assert (refusal.status_code, refusal.json()["code"]) == (409, "in_use")
    assert "loaded from plugin:bank" in refusal.json()["detail"]

    hub.withdraw("plugin:bank")
    assert api("operator", name="limited", namespaces=["money"]).delete(path).status_code == 403
    assert [operator.delete(path).status_code for _ in range(2)] == [204, 404]
    assert Event.objects.get(kind="tool:forgotten").before == {
        "provider": "plugin:bank",
        "namespace": "bank",
        "priority": 7,
        "enabled": False,
        "conditions": [{"type": "custom", "expression": "false"}],
    }
    assert not Breaker.objects.exists()
    assert len(operator.get("/api/v1/calls?tool=select").json()["items"]) == 3
    assert operator.delete(f"/api/v1/rules/{rule['id']}").is_success

    hub.provide("plugin:bank", [Tool("select", "", None, dict)])
    assert operator.post("/api/v1/calls", json={"tool": "select"}).json()["status"] == "succeeded"


def test_a_tool_is_not_forgotten_while_a_call_waits(hub, api):
    operator = api("operator")
    call = api("agent").post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": 1}, "wait": 0})
    hub.withdraw("plugin:bank")
    assert call.json()["id"] in operator.delete("/api/v1/tools/pay").json()["detail"]
    operator.post(f"/api/v1/calls/{call.json()['id']}/deny", json={})
    assert operator.delete("/api/v1/tools/pay").status_code == 204


def test_only_an_empty_namespace_is_removed(api):
    operator, path = api("operator"), "/api/v1/namespaces/money"
    operator.patch(path, json={"enabled": False})
    refusal = operator.delete(path)
    assert (refusal.status_code, "'pay'" in refusal.json()["detail"]) == (409, True)
    operator.patch("/api/v1/tools/pay", json={"namespace": "bank"})
    assert api("operator", name="limited", namespaces=["bank"]).delete(path).status_code == 403
    assert [operator.delete(path).status_code for _ in range(2)] == [204, 404]
    assert operator.post("/api/v1/tools/pay/reset").json()["enabled"] is True
