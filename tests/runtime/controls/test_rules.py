import itertools

import pytest

import toolhub
from toolhub.core.policy import rules as core_rules
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.controls import groups, rules

OVER_100 = "has(args.amount) && args.amount > 100"


@pytest.fixture
def add(hub, operator):
    return lambda effect, **spec: rules.add_rule(hub.database, operator, {"effect": effect} | spec)


def test_a_rule_holds_only_the_calls_that_it_matches(register, add, call):
    register()
    rule = add("ask", tool="work", test=OVER_100, reason="Large amounts need a look.")
    small, large, fraction, without = map(call, [{"amount": 100}, {"amount": 101}, {"amount": 100.5}, {}])
    assert [each.status for each in (small, large, fraction, without)] == [
        "succeeded",
        "pending",
        "pending",
        "succeeded",
    ]
    assert (large.rule_id, large.rule) == (rule.pk, f"ask work when {OVER_100}")
    assert large.hold_reason == "A rule asks for approval: Large amounts need a look."
    assert small.rule_id is None


@pytest.mark.parametrize("order", list(itertools.permutations(["allow", "ask", "deny"]))[::2])
def test_deny_beats_ask_and_ask_beats_allow_in_any_order(hub, operator, register, add, call, order):
    register(requires_approval=True)
    added = {effect: add(effect).pk for effect in order}
    for n, (effect, status) in enumerate([("deny", "refused"), ("ask", "pending"), ("allow", "succeeded")]):
        made = call({"n": n})
        assert (made.status, made.rule_id) == (status, added[effect])
        rules.remove_rule(hub.database, operator, added[effect])
    assert call().hold_reason == "This tool requires approval."


def test_allow_waives_no_other_gate(hub, register, add, call):
    register(rate_limit="1/hour", parameters={"properties": {"n": {"type": "integer"}}})
    add("allow")
    assert [call(each).error_code for each in ({"n": "x"}, {}, {})] == [
        "invalid_arguments",
        "",
        "rate_limited",
    ]
    hub.tools.disable("work")
    assert call().error_code == "disabled"


@pytest.mark.parametrize("arguments", [{}, {"amount": "lots"}, {"amount": None}, {"amount": [1]}])
def test_a_test_that_errors_fails_closed(register, add, call, arguments):
    for effect in ("deny", "ask", "allow"):
        register(effect, requires_approval=effect == "allow")
        add(effect, tool=effect, test="args.amount > 100")
    assert "its test gave an error" in call(arguments, "deny").error_message
    assert "its test gave an error" in call(arguments, "ask").hold_reason
    assert call(arguments, "allow").hold_reason == "This tool requires approval."


@pytest.mark.parametrize(
    "arguments", [{"path": "a\0/.env"}, {"amount": 10**30}, {"password": "guess"}, {"kind": 1}]
)
def test_a_rule_sees_the_whole_of_the_real_arguments(register, add, call, arguments):
    register(parameters={"properties": {"mode": {"default": "w"}}})
    add("deny", test='has(args.path) && args.path.endsWith(".env")')
    add("deny", test=OVER_100)
    add("deny", test='has(args.password) && args.password == "guess"')
    add("deny", test='has(args.kind) && args.mode == "w"')
    assert call(arguments).error_code == "forbidden"
    assert call({"path": "a", "amount": 1, "password": "other"}).status == "succeeded"


def test_a_rule_keeps_to_its_namespace_caller_and_run(register, add, call, key):
    register(namespace="shop")
    register("other")
    bot, second = key(), key("second")
    add("deny", namespace="shop", caller="bot", run_id="r1")
    assert call(by=bot, run_id="r1").error_code == "forbidden"
    spared = [
        call(by=bot, run_id="r2"),
        call(by=bot),
        call(by=second, run_id="r1"),
        call({}, "other", bot, run_id="r1"),
    ]
    assert {each.status for each in spared} == {"succeeded"}


def test_a_key_cannot_vouch_for_itself_to_a_rule(register, add, call, key):
    register(requires_approval=True)
    add("allow", test='custom.team == "finance"')
    assert call(by=key(), context=SelectionContext(custom={"team": "finance"})).status == "pending"
    assert call(by=key("books", attributes={"team": "finance"})).status == "succeeded"


def test_a_rule_ends_at_its_expiry(register, add, call, advance):
    register()
    add("deny", seconds=20)
    assert call().status == "refused"
    advance(20)
    assert call().status == "succeeded"


def test_a_rule_added_during_the_wait_refuses_the_approved_call(
    hub, operator, register, add, call, ended, runs
):
    register(requires_approval=True)
    card = call()
    rule = add("deny")
    hub.approvals.approve(operator, card.id)
    assert (ended(card).error_code, ended(card).rule_id, runs) == ("forbidden", rule.pk, [])


def test_an_edit_cannot_get_round_a_deny_rule(hub, operator, register, add, call, ended, runs):
    register()
    asks = add("ask")
    add("deny", test=OVER_100)
    card = call({"amount": 1})
    with pytest.raises(toolhub.ForbiddenError):
        hub.approvals.approve(operator, card.id, arguments={"amount": 101})
    hub.approvals.approve(operator, card.id, arguments={"amount": 2})
    assert (ended(card).rule_id, runs) == (asks.pk, [{"amount": 2}])


def test_a_hold_names_the_namespace_that_asks(hub, operator, register, call):
    register(namespace="shop")
    groups.change_namespace(hub.database, operator, "shop", ask="writes")
    assert call().hold_reason.endswith("its namespace 'shop' asks for all but reads.")


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"effect": "block"}, "'deny', 'ask', 'allow' or 'redact'"),
        ({"tool": "wrok"}, "Did you mean 'work'"),
        ({"namespace": "defualt"}, "Did you mean 'default'"),
        ({"test": "args.amount >"}, "not valid CEL"),
        ({"test": "amount > 1"}, "undeclared reference to 'amount'"),
        ({"test": "1 + 1"}, "must give true or false"),
        ({"test": "true || " * 600 + "true"}, "limit of 4096 bytes"),
        ({"when": "true"}, "'when' is not a known field"),
        ({"seconds": 0}, "'seconds' should be greater than 0"),
        ({"expires_at": "2001-01-01T00:00:00Z"}, "in the past"),
        ({"expires_at": "2999-01-01T00:00:00Z", "seconds": 5}, "not both"),
        ({"caller": "x" * 256}, "'caller'"),
    ],
)
def test_a_faulty_rule_is_refused_with_its_cause(hub, operator, register, spec, complaint):
    register()
    with pytest.raises(toolhub.ToolhubError, match=complaint):
        rules.add_rule(hub.database, operator, {"effect": "deny"} | spec)
    assert hub.refresh().rules == ()


def test_a_rule_is_not_stored_twice(add):
    first = add("deny", test=OVER_100)
    with pytest.raises(toolhub.ToolhubError, match=f"Rule {first.pk} says that already"):
        add("deny", test=f" {OVER_100}\n", reason="Again.")


def test_expired_rules_make_room_at_the_limit(hub, add, advance, monkeypatch):
    monkeypatch.setattr(core_rules, "MOST_RULES", 2)
    add("deny", seconds=5)
    add("ask")
    with pytest.raises(toolhub.TooLargeError, match="limit of 2 rules"):
        add("allow")
    advance(5)
    add("allow")
    assert [rule.effect for rule in hub.catalog.rules] == ["ask", "allow"]


def test_each_change_is_in_the_audit_trail(hub, operator, add, trail):
    rule = add("ask", test=OVER_100)
    for _ in range(2):
        rules.change_rule(hub.database, operator, rule.pk, {"effect": "deny"})
    rules.remove_rule(hub.database, operator, rule.pk)
    assert trail("rule") == [
        ("rule:added", "operator", None, {"effect": "ask", "test": OVER_100}),
        ("rule:changed", "operator", {"effect": "ask"}, {"effect": "deny"}),
        ("rule:removed", "operator", {"effect": "deny", "test": OVER_100}, None),
    ]


def test_an_operator_with_a_scope_keeps_to_it(hub, register, add, key):
    register(namespace="shop")
    register("other")
    clerk = key("clerk", "operator", namespaces=["shop"])
    everywhere, elsewhere = add("ask"), add("ask", tool="other")
    own = rules.add_rule(hub.database, clerk, {"effect": "deny", "tool": "work"})
    for overreach in (
        lambda: rules.add_rule(hub.database, clerk, {"effect": "allow"}),
        lambda: rules.change_rule(hub.database, clerk, own.pk, {"tool": ""}),
        lambda: rules.change_rule(hub.database, clerk, elsewhere.pk, {"tool": "work"}),
        lambda: rules.remove_rule(hub.database, clerk, everywhere.pk),
    ):
        with pytest.raises(toolhub.ForbiddenError):
            overreach()
    assert rules.visible_rules(hub.database, clerk) == [everywhere, own]
