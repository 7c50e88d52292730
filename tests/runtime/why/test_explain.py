import asyncio
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from toolhub import (
    Agent,
    BreakerConfig,
    Condition,
    ForbiddenError,
    NotFoundError,
    SelectionContext,
    Tool,
    ToolFailedError,
    UnknownToolError,
)
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls.budgets import set_budget
from toolhub.runtime.controls.groups import pause
from toolhub.runtime.controls.keys import revoke_key
from toolhub.runtime.controls.rules import add_rule
from toolhub.runtime.controls.tools import add_condition, change_tools
from toolhub.runtime.why.explanation import explain
from toolhub.runtime.why.preview import preview
from toolhub.store.models import Call


def verdicts(explanation):
    return [(gate.gate, gate.verdict) for gate in explanation.gates if gate.verdict != "pass"]


def really_call(hub, caller, arguments):
    async def call():
        ticket = await hub.calls.submit(CallRequest("refund", arguments, caller, budget_id="small"))
        return ticket.call if ticket.call.status == "pending" else await hub.calls.wait(ticket, None)

    return asyncio.run(call())


def use_up(hub, by, **settings):
    change_tools(hub.database, by, {"refund": settings})
    with suppress(ToolFailedError):
        hub.tools.execute_sync("refund", {"amount": 0}, budget_id="small")


def rule(effect, test="args.amount > 100"):
    return lambda hub, by: add_rule(hub.database, by, {"effect": effect, "tool": "refund", "test": test})


CASES = {
    "nothing": (lambda hub, by: None, {}, None),
    "scope": (lambda hub, by: None, {"namespaces": []}, ("scope", "refuse")),
    "role": (lambda hub, by: None, {"role": "viewer"}, ("scope", "refuse")),
    "switch": (lambda hub, by: hub.tools.disable_namespace("shop"), {}, ("switches", "refuse")),
    "pause": (pause, {}, ("switches", "refuse")),
    "condition": (
        lambda hub, by: add_condition(hub.database, by, "refund", "custom", "custom.tier > 1"),
        {},
        ("conditions", "refuse"),
    ),
    "attribute": (
        lambda hub, by: add_condition(hub.database, by, "refund", "custom", "custom.tier > 1"),
        {"attributes": {"tier": 2}},
        None,
    ),
    "ask": (rule("ask"), {}, ("approval", "hold")),
    "deny": (rule("deny"), {}, ("rules", "refuse")),
    "no match": (rule("deny", "args.amount > 500"), {}, None),
    "breaker": (
        lambda hub, by: use_up(hub, by, breaker=BreakerConfig(failure_threshold=1)),
        {},
        ("breaker", "refuse"),
    ),
    "rate": (lambda hub, by: use_up(hub, by, rate_limit="1/hour"), {}, ("limits", "refuse")),
    "budget": (
        lambda hub, by: (
            set_budget(hub.database, by, "small", {"period": "day", "max_calls": 1}),
            use_up(hub, by),
        ),
        {},
        ("limits", "refuse"),
    ),
}


@pytest.mark.parametrize(("prepare", "settings", "gate"), CASES.values(), ids=CASES)
def test_the_explanation_is_what_then_happens(hub, shop_plugin, operator, key, prepare, settings, gate):
    caller = key(**settings)
    prepare(hub, operator)
    before = Call.objects.count(), len(shop_plugin.runs), hub.refresh().revision

    explanation = explain(
        hub.database, hub.registry, operator, "refund", "bot", arguments={}, budget_id="small"
    )

    assert (Call.objects.count(), len(shop_plugin.runs), hub.refresh().revision) == before
    assert verdicts(explanation)[:1] == ([gate] if gate else [])
    call = really_call(hub, caller, {})
    assert explanation.outcome == {"succeeded": "runs", "pending": "waits", "refused": "refused"}[call.status]
    assert explanation.code == (call.error_code or None)


def test_every_gate_is_listed_and_the_first_refusal_is_the_answer(hub, shop_plugin, operator):
    hub.tools.disable("purge")
    explanation = explain(hub.database, hub.registry, operator, "purge", arguments={"all": True})

    assert verdicts(explanation) == [
        ("switches", "refuse"),
        ("conditions", "refuse"),
        ("arguments", "refuse"),
    ]
    assert explanation.code == "disabled"
    assert "switched off" in explanation.summary


def test_without_arguments_a_rule_on_them_is_unknown(hub, shop_plugin, operator):
    rule("deny")(hub, operator)
    explanation = explain(hub.database, hub.registry, operator, "refund")
    assert (explanation.outcome, verdicts(explanation)) == (
        "depends",
        [("arguments", "skipped"), ("rules", "unknown")],
    )


def test_a_scripts_tool_is_for_no_key_and_its_predicate_is_unknown(hub, operator, key):
    agent = Agent.create("openai", "unused", name="clerk")
    agent.add_tool(Tool("own", execute=print, conditions=[Condition("custom", lambda context: True)]))
    agent.tools.execute_sync("own")
    key()

    assert explain(hub.database, hub.registry, operator, "own", "bot").code == "unknown_tool"
    for caller in ("clerk", "agent:new"):
        assert explain(hub.database, hub.registry, operator, "own", caller).outcome == "depends"
    agent.remove_tool("own")
    assert "No running process" in explain(hub.database, hub.registry, operator, "own").summary


def test_unknown_and_revoked_names_and_other_scopes_are_refused(hub, shop_plugin, operator, key):
    bot, narrow = key(), key("narrow", "viewer", namespaces=["catalogue"])
    with pytest.raises(ForbiddenError):
        explain(hub.database, hub.registry, bot, "refund")
    with pytest.raises(UnknownToolError):
        explain(hub.database, hub.registry, narrow, "refund")
    assert [each.name for each in preview(hub.database, hub.registry, narrow, "bot", None).offered] == [
        "search"
    ]
    with pytest.raises(NotFoundError, match="Did you mean 'bot'"):
        explain(hub.database, hub.registry, operator, "refund", "bots")
    revoke_key(hub.database, operator, "bot")
    with pytest.raises(NotFoundError, match="revoked"):
        explain(hub.database, hub.registry, operator, "refund", "bot")


def test_the_preview_gives_the_order_the_cost_and_each_reason(hub, shop_plugin, operator, key):
    key(namespaces=["shop"])
    key("trusted", trusted=True, expires_at=timezone.now() + timedelta(days=1))
    key("reader", "viewer")
    claim = SelectionContext(custom={"role": "admin"})

    untrusted, trusted = (
        preview(hub.database, hub.registry, operator, "bot", claim),
        preview(hub.database, hub.registry, operator, "trusted", claim),
    )

    assert [each.name for each in trusted.offered] == ["refund", "purge", "search"]
    assert trusted.token_cost == sum(tool.token_cost for tool in shop_plugin.tools)
    assert {each.name: each.reason for each in untrusted.left_out} == {
        "purge": "the custom condition `<lambda> (Python)` is false",
        "search": "its namespace 'catalogue' is outside this caller's scope",
    }
    assert preview(hub.database, hub.registry, operator, "reader", None).offered == []
