import pytest

import toolhub
from toolhub.runtime.controls import keys, rules
from toolhub.runtime.controls.allowances import allow_like, spans_for


@pytest.fixture(autouse=True)
def tools(register):
    register(requires_approval=True)
    register("other", requires_approval=True)


def test_an_allowance_for_a_run_covers_that_tool_caller_and_run(hub, operator, call, key, rows):
    bot = key()
    card = call(by=bot, run_id="r1")
    rule = allow_like(hub.database, operator, card.id, "run")
    allowed = call({"n": 1}, by=bot, run_id="r1")
    assert (allowed.status, allowed.rule_id) == ("succeeded", rule.pk)
    others = [
        call(by=bot, run_id="r2"),
        call(by=key("second"), run_id="r1"),
        call({}, "other", bot, run_id="r1"),
    ]
    assert {each.status for each in [*others, *rows(id=card.id)]} == {"pending"}
    assert rule.expires_at


def test_an_allowance_for_an_hour_is_extended_and_then_ends(hub, operator, call, advance):
    card = call()
    first = allow_like(hub.database, operator, card.id, "hour")
    advance(600)
    assert allow_like(hub.database, operator, card.id, "hour").pk == first.pk
    advance(3500)
    assert call({"n": 1}).status == "succeeded"
    advance(100)
    assert call({"n": 2}).status == "pending"


def test_an_allowance_does_not_pass_to_a_new_key_of_the_same_name(hub, operator, call, key):
    allow_like(hub.database, operator, call(by=key()).id, "hour")
    keys.revoke_key(hub.database, operator, "bot")
    assert call(by=key()).status == "pending"


def test_an_allowance_that_would_do_nothing_is_refused(hub, operator, call):
    with pytest.raises(toolhub.ToolhubError, match="names no run"):
        allow_like(hub.database, operator, call().id, "run")
    asks = rules.add_rule(hub.database, operator, {"effect": "ask"})
    card = call({"n": 1})
    with pytest.raises(toolhub.ToolhubError, match=f"Rule {asks.pk} decided"):
        allow_like(hub.database, operator, card.id, "hour")
    assert spans_for(hub.database, card) == ()


def test_neither_an_approver_nor_the_calling_key_may_allow(hub, call, key):
    bot = key(role="operator")
    card = call(by=bot)
    for actor in (bot, key("judge", "approver")):
        with pytest.raises(toolhub.ForbiddenError):
            allow_like(hub.database, actor, card.id, "hour")
