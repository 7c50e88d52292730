"""Allowing what people always approve, and denying what they always deny."""

import pytest

from toolhub import SelectionContext, Tool
from toolhub.core.sentences.words import in_words
from toolhub.runtime.controls import keys, rules, tools
from toolhub.store.writes import retention


def amounts(count=20, start=10, **more):
    return [{"amount": start + number, **more} for number in range(count)]


@pytest.fixture
def bot(register, key):
    register(requires_approval=True)
    return key()


@pytest.fixture
def add_rule(hub, operator):
    return lambda effect, **spec: rules.add_rule(hub.database, operator, {"effect": effect, **spec})


def test_the_twentieth_approval_suggests_a_rule_that_rest_takes_as_it_is(bot, decide, suggested, rest, call):
    decide(bot, amounts(19, to="ann"))
    assert suggested() == []
    decide(bot, [{"amount": 50.5, "to": "bob"}])
    (found,) = suggested()
    assert (found["kind"], found["tool"], found["evidence"]["approved"]) == ("allow", "work", 20)
    assert found["rule"]["caller"] == bot.id
    assert in_words(found["rule"]["test"]).startswith(
        'amount is between 10 and 50.5, and to is one of "ann", "bob"'
    )
    assert (
        "20 more would have run" in rest.get(f"/api/v1/suggestions/{found['id']}/what-if").json()["summary"]
    )
    assert call({"amount": 11, "to": "bob"}, by=bot).status == "pending"  # it never applies itself

    assert rest.post("/api/v1/rules", json=found["rule"]).status_code == 201
    assert call({"amount": 12, "to": "bob"}, by=bot).status == "succeeded"
    decide(bot, [{"amount": 900, "to": "bob"}])
    assert suggested() == []  # one more approval is no new case


def test_a_waiver_needs_a_call_that_it_would_change(hub, operator, bot, decide, suggested, add_rule):
    decide(bot, amounts())
    for effect, spec in [("ask", {}), ("ask", {"test": "args.amount > 15"}), ("deny", {}), ("allow", {})]:
        rule = add_rule(effect, tool="work", **spec)
        assert suggested() == [], rule
        rules.remove_rule(hub.database, operator, rule.pk)
    for setting in [{"approvals": 2}, {"requires_approval": False}, {"enabled": False}]:
        tools.change_tools(hub.database, operator, {"work": setting})
        assert suggested() == [], setting
        tools.reset_tool(hub.database, operator, "work")
    add_rule("ask", test="args.amount > 1000")
    assert len(suggested("allow")) == 1
    keys.revoke_key(hub.database, operator, "bot")
    assert suggested() == []


def test_an_edit_ends_it(bot, decide, suggested):
    decide(bot, amounts())
    decide(bot, [{"amount": 5000}], edit={"amount": 15})
    assert suggested() == []


def test_a_denial_counts_after_its_call_is_deleted(hub, operator, bot, decide, suggested, advance, rows):
    decide(bot, [{"amount": 15}], "deny")
    advance(40 * 86_400)
    while hub.database.commit(operator, lambda tx: retention.delete_old(tx, 30)):
        pass
    assert rows() == []
    decide(bot, amounts())
    assert suggested("allow") == []


def test_secrets_and_values_that_fit_no_rule_get_no_waiver(hub, operator, bot, key, decide, suggested):
    decide(bot, amounts(api_token="hunter2"))
    decide(key("writer"), [{"text": f"{number} {'word ' * 60}"} for number in range(20)])
    decide(key("late"), amounts(pin="1234"))
    assert [each["evidence"]["caller"] for each in suggested()] == ["late"]
    tools.change_tools(hub.database, operator, {"work": {"sensitive": ["pin"]}})
    assert suggested() == []


def test_a_waiver_is_for_the_users_seen(bot, key, decide, suggested, act_on, call):
    decide(bot, amounts(), user="ann")  # its word lifts nothing
    shop, as_ann = key("shop", trusted=True), SelectionContext(custom={"user": 7})
    decide(shop, amounts(), user="ann", context=as_ann)
    (found,) = suggested()
    act_on(found, "apply")
    tries = [
        ("ann", as_ann),
        ("bob", as_ann),
        (None, as_ann),
        ("ann", SelectionContext(custom={"user": 8})),
        ("ann", None),
    ]
    made = [call({"amount": 11.5 + n}, by=shop, user=user, context=c) for n, (user, c) in enumerate(tries)]
    assert [each.status for each in made] == ["succeeded", *["pending"] * 4]


def test_a_default_that_the_tool_applies_itself_is_a_value_seen(hub, key, decide, suggested, act_on, call):
    schema = {"type": "object", "properties": {"force": {"type": "boolean", "default": False}}}
    hub.tools.register(Tool("work", "Work.", schema, dict, fill_defaults=False), requires_approval=True)
    decide(bot := key(), amounts())
    act_on(*suggested(), "apply")
    tries = [{}, {"force": False}, {"force": True}]
    assert [call({"amount": 11.5, **each}, by=bot).status for each in tries] == [
        "succeeded",
        "succeeded",
        "pending",
    ]


def test_ten_denials_suggest_refusing_that_caller_alone(bot, key, decide, suggested, act_on, call):
    decide(other := key("other"), amounts(1))
    decide(bot, amounts(9), "deny")
    assert suggested() == []
    decide(bot, amounts(1, 500), "deny")
    (found,) = suggested()
    assert (found["kind"], found["evidence"]["denied"]) == ("deny", 10)
    assert act_on(found, "apply").status_code == 200
    assert [call({"n": 1}, by=each).status for each in (bot, other)] == ["refused", "pending"]
    assert suggested() == []
    act_on(found, "undo")
    decide(bot, amounts(1, 600))
    assert suggested() == []


def test_a_denial_spares_the_calls_that_run_freely(register, key, decide, suggested, rest, call, add_rule):
    register()
    add_rule("ask", test="args.amount > 100")
    decide(bot := key(), amounts(10, 500), "deny")
    (found,) = suggested()
    assert rest.post("/api/v1/rules", json=found["rule"]).status_code == 201
    assert [call({"amount": each}, by=bot).status for each in (5, 900)] == ["succeeded", "refused"]
    assert suggested() == []


def test_denials_of_many_callers_add_up_while_nobody_may_run_it(bot, key, decide, suggested, add_rule):
    for caller in (bot, key("other")):
        decide(caller, amounts(5), "deny")
    assert [each["rule"]["caller"] for each in suggested("deny")] == [""]
    add_rule("allow", caller="someone")
    assert suggested() == []


def test_a_stale_suggestion_changes_nothing(hub, bot, decide, suggested, act_on):
    decide(bot, amounts())
    (first,) = suggested()
    decide(bot, [{"amount": 15.5}])
    assert [each["id"] for each in suggested()] == [first["id"]]  # more of the same
    decide(bot, [{"amount": 9000}])
    assert "has changed" in act_on(first, "apply").json()["detail"]
    (wider,) = suggested()
    decide(bot, [{"amount": 16.5}], "deny")
    assert act_on(wider, "apply").status_code == 404
    assert hub.database.refresh().rules == ()


def test_a_denial_counts_though_it_is_older_than_the_approvals_that_are_read(
    bot, decide, suggested, monkeypatch
):
    monkeypatch.setattr("toolhub.runtime.suggestions.allowing._MOST_READ", 20)
    decide(bot, [{"amount": 15.5}], "deny")
    decide(bot, amounts(21))
    assert suggested() == []


def test_more_approvals_than_a_rule_has_room_for_keep_to_the_latest(bot, decide, suggested):
    decide(bot, [{"order": f"{min(number, 28):0>150}", "part": number} for number in range(30)])
    (found,) = suggested()
    assert (found["evidence"]["examples"], found["evidence"]["repeats_only"]) == (20, ["order"])


def test_a_denial_takes_the_test_of_a_rule_that_remembers_the_run(
    register, key, decide, suggested, act_on, call, add_rule
):
    register(), register("fetch")
    add_rule("ask", tool="work", test='earlier.exists(e, e.tool == "fetch")')
    call(tool="fetch", by=(bot := key()), run_id="tainted")
    decide(bot, amounts(10), "deny", run_id="tainted")
    act_on(*suggested("deny"), "apply")
    assert [call(by=bot, run_id=run).status for run in ("clean", "tainted")] == ["succeeded", "refused"]
    assert suggested("deny") == []
