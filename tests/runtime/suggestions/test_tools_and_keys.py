"""Asking for writes, switching off what is unused, narrowing keys, and who may do so."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import groups, rules, tools

DAY = 86_400


def names(found):
    return [each["tool"] or each["key"] for each in found]


@pytest.fixture
def writer(register, call):
    register(access="write", namespace="shop")
    call()


def test_a_write_that_ran_unasked_is_asked_for_and_freed_again(writer, suggested, act_on, call, rest, trail):
    call({"n": 1})
    (found,) = suggested()
    assert (found["kind"], found["evidence"]["runs"]) == ("unasked", 2)
    assert rest.get(f"/api/v1/suggestions/{found['id']}/what-if").json()["counts"] == {"held": 2}
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(lambda _: act_on(found, "apply").status_code, "ab")) == [200, 409]
    assert call({"n": 2}).status == "pending"
    assert (suggested(), [each["by"] for each in suggested(state="applied")]) == ([], ["boss"])
    assert [act_on(found, "undo").status_code for _ in "ab"] == [200, 404]
    assert call({"n": 3}).status == "succeeded"
    assert [event[:2] for event in trail("suggestion")] == [
        ("suggestion:applied", "boss"),
        ("suggestion:undone", "boss"),
    ]


def test_only_writes_that_are_free_and_have_run_are_named(hub, operator, register, call, suggested):
    made = {
        "git_commit": "unknown",
        "git_log": "unknown",
        "send_report": "read",
        "ruled": "write",
        "asked": "write",
    }
    for name, access in made.items():
        register(name, access=access, namespace=name)
        call(tool=name)
    register("never_called", access="write")
    rules.add_rule(hub.database, operator, {"effect": "ask", "tool": "ruled"})
    groups.change_namespace(hub.database, operator, "asked", ask="writes")
    assert names(suggested()) == ["git_commit"]


def test_a_dismissal_outlasts_new_evidence_until_it_is_restored(writer, suggested, act_on, call, trail):
    (found,) = suggested()
    assert [act_on(found, "dismiss").json()["state"] for _ in "ab"] == ["dismissed"] * 2
    call({"n": 1})
    assert (suggested(), names(suggested(state="dismissed"))) == ([], ["work"])
    act_on(found, "restore")
    assert names(suggested()) == ["work"]
    assert [event[0] for event in trail("suggestion")] == ["suggestion:dismissed", "suggestion:restored"]


def test_a_tool_is_unused_after_thirty_days_of_being_on(
    hub, operator, register, call, suggested, act_on, advance, settings
):
    for name in ("idle", "work", "rested"):
        register(name)
    hub.tools.disable("rested")
    advance(29 * DAY)
    assert suggested() == []
    call(), register("young"), hub.tools.enable("rested")
    advance(2 * DAY)
    (found,) = suggested()
    assert (found["kind"], found["tool"]) == ("unused", "idle")
    assert found["evidence"]["tokens"] > 0

    act_on(found, "apply")
    assert call(tool="idle").status == "refused"
    act_on(found, "undo")
    assert names(suggested()) == ["idle"]
    settings.TOOLHUB_RETENTION_DAYS = 7
    assert suggested() == []
    settings.TOOLHUB_RETENTION_DAYS = 0

    act_on(found, "apply")
    hub.tools.enable("idle"), hub.tools.disable("idle")
    assert act_on(found, "undo").status_code == 404  # it would lift somebody's own stop


def test_a_key_is_narrowed_to_where_its_tools_are_today(
    hub, operator, register, key, call, call_all, suggested, act_on, api
):
    register(namespace="shop"), register("moved", namespace="old"), register("other", namespace="bank")
    bot, person = key(), key("ops", "operator")
    call_all([CallRequest("work", {"n": n}, by) for n in range(18) for by in (bot, person, person)])
    call(tool="moved", by=bot), call("no object", "other", bot)
    assert suggested() == []
    call(by=bot)
    tools.change_tools(hub.database, operator, {"moved": {"namespace": "new"}})
    (found,) = suggested()
    assert (found["kind"], found["key"], found["namespaces"]) == ("scope", "bot", ["new", "shop"])

    for client in (api("operator"), api("admin", namespaces=["shop"])):
        assert (suggested(client=client), act_on(found, "apply", client).status_code) == ([], 403)
    act_on(found, "apply")
    assert [call({"n": 99}, name, bot).status for name in ("moved", "other")] == ["succeeded", "refused"]
    assert suggested() == []
    act_on(found, "undo")
    assert call(tool="other", by=bot).status == "succeeded"


def test_another_apps_tools_are_no_cause_to_narrow_a_key(register, key, call_all, suggested, api):
    register()
    api("agent", app="crm").put("/api/v1/app/tools", json={"tools": [{"name": "wipe"}]}).raise_for_status()
    bot = key()
    call_all([CallRequest("work", {"n": n}, bot) for n in range(20)])
    assert suggested("scope") == []


def test_readers_see_their_own_namespaces_and_change_nothing(writer, suggested, act_on, api):
    (found,) = suggested(client=(viewer := api("viewer", namespaces=["shop"])))
    outsider = api("operator", namespaces=["bank"])
    assert suggested(client=outsider) == []
    assert outsider.get(f"/api/v1/suggestions/{found['id']}/what-if").status_code == 404
    for verb in ("apply", "dismiss", "restore", "undo"):
        assert [act_on(found, verb, each).status_code for each in (viewer, outsider)] == [403, 404]
    assert act_on(found, "apply", api("operator", namespaces=["shop"])).status_code == 200
    assert suggested(client=outsider, state="applied") == []
    assert act_on(found, "undo", outsider).status_code == 404


def test_the_commands_list_show_and_act(writer, cli):
    assert "unasked:work  Ask before work runs" in cli("suggestion", "list").stdout
    assert "1 more would have been held" in cli("suggestion", "show", "unasked:work").stdout
    for verb, word in {
        "dismiss": "Dismissed",
        "restore": "Brought back",
        "apply": "Applied",
        "undo": "Undone",
    }.items():
        assert cli("suggestion", verb, "unasked:work").stdout == f"{word}: Ask before work runs.\n"


def test_the_thirty_days_begin_when_a_tool_can_first_be_called(hub, operator, register, suggested, advance):
    register("idle"), register("declared", enabled=False), register("reset")
    hub.tools.disable("reset")
    advance(31 * DAY)
    hub.tools.unregister("declared"), register("declared")
    tools.reset_tool(hub.database, operator, "reset")
    assert names(suggested()) == ["idle"]
