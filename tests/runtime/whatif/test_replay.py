from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolhub import Condition
from toolhub.core.policy.rules import Rule
from toolhub.core.tools.conditions import SelectionContext
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import groups, rules, states
from toolhub.runtime.whatif.replay import what_if
from toolhub.store.models import Call, Event

TESTS = [
    "",
    "args.n > 1",
    "has(args.n) && args.n > 1",
    'args.token == "first secret"',
    'has(args.token) && args.token.startsWith("second") && args.n == 1',
    'args.n == 2 || args["token"] == "first secret"',
    "has(args.token)",
    'mode == "planning"',
    'custom.team == "finance"',
]
drafts = st.fixed_dictionaries(
    {"effect": st.sampled_from(["deny", "ask", "allow"]), "test": st.sampled_from(TESTS)},
    optional={
        "tool": st.sampled_from(["work", "guarded"]),
        "namespace": st.just("shop"),
        "caller": st.just("bot"),
        "run_id": st.just("r1"),
    },
)
ARGUMENTS = [
    {},
    {"n": 1},
    {"n": 2},
    {"n": "x"},
    {"n": 1, "token": "first secret"},
    {"n": 2, "token": "second one"},
]


def fate(call):
    if call.status == "refused":
        return "denied" if call.rule else "refused"
    return "held" if call.hold_reason else "run"


@pytest.fixture
def traffic(register, call_all, key, operator):
    """Make the same spread of calls each time, and give their rows."""
    options = {"parameters": {"properties": {"n": {"type": "integer"}}}, "idempotent": False}
    register(**options)
    register("guarded", namespace="shop", requires_approval=True, **options)
    bot = key(attributes={"team": "finance"}, namespaces=["default", "shop"])
    ways = [
        {"caller": bot, "run_id": "r1"},
        {"caller": operator, "context": SelectionContext(mode="planning")},
    ]
    return lambda: call_all(
        [CallRequest(tool, each, **way) for tool in ("work", "guarded") for each in ARGUMENTS for way in ways]
    )


def assert_agrees(replay, before, after):
    foretold = {each.id: each for each in replay.calls}
    for old, new in zip(before, after, strict=True):
        said = foretold.get(old.id)
        if said is None:
            assert fate(new) == fate(old)
        elif said.after == "unknown":
            assert "token" in old.arguments
        else:
            assert (said.before, said.after) == (fate(old), fate(new))
            assert said.before != said.after


def test_what_if_agrees_with_what_the_pipeline_then_does(hub, operator, traffic):
    seen, latest = set(), [traffic()]

    @settings(max_examples=15)
    @given(st.lists(drafts, min_size=1, max_size=3, unique_by=lambda draft: draft["test"]))
    def check(specs):
        # Each example starts from the rules of the one before, so removals are foretold too.
        current = hub.refresh()
        draft = replace(current, rules=tuple(Rule(**each) for each in specs))
        replay = what_if(hub.database, operator, draft, last=len(latest[0]))
        for rule in current.rules:
            rules.remove_rule(hub.database, operator, rule.id)
        for spec in specs:
            rules.add_rule(hub.database, operator, spec)
        before, latest[0] = latest[0], traffic()
        assert_agrees(replay, before, latest[0])
        seen.update(replay.counts)

    check()
    assert seen == {"run", "held", "denied", "unknown"}


@pytest.mark.parametrize(
    "state",
    [
        {"tools": {"work": {"enabled": False}, "guarded": {"requires_approval": False}}},
        {"tools": {"work": {"namespace": "elsewhere", "requires_approval": True}}},
        {"tools": {"work": {"conditions": [{"type": "mode", "expression": 'mode == "planning"'}]}}},
        {"namespaces": {"shop": {"enabled": False}}},
    ],
)
def test_what_if_foretells_a_restore_and_the_way_back(hub, operator, traffic, state):
    before = traffic()
    states.save_state(hub.database, operator, "before")
    states.import_state(hub.database, operator, states.export_state(hub.database) | state)
    states.save_state(hub.database, operator, "after")
    states.restore_state(hub.database, operator, "before")
    for name in ("after", "before"):
        replay = states.restore_state(hub.database, operator, name, dry_run=True).what_if
        states.restore_state(hub.database, operator, name)
        after = traffic()
        assert replay.counts
        assert "unknown" not in replay.counts
        assert_agrees(replay, before, after)
        before = after


def test_it_says_what_would_change_and_runs_and_writes_nothing(hub, operator, register, call, runs):
    register()
    made = [call({"amount": amount}) for amount in (5, 500, 5000)]
    rules.add_rule(hub.database, operator, {"effect": "deny", "test": "args.amount > 1000"})
    counts = (len(runs), Call.objects.count(), Event.objects.count())
    replay = rules.try_rule(hub.database, operator, {"effect": "ask", "test": "args.amount > 100"})
    assert replay.summary == "Of the last 3 calls, 1 more would have been held."
    assert [each.id for each in replay.calls] == [made[1].id]
    assert (len(runs), Call.objects.count(), Event.objects.count()) == counts


def test_it_tries_a_change_and_a_removal_even_while_paused(hub, operator, register, call):
    register()
    call({"n": 1}), call({"n": 2})
    rule = rules.add_rule(hub.database, operator, {"effect": "ask", "test": "args.n == 1"})
    groups.pause(hub.database, operator)
    changed = rules.try_rule(hub.database, operator, {"test": "args.n == 2"}, rule.pk)
    assert changed.summary == "Of the last 2 calls, 1 more would have been held, 1 run at once."
    assert rules.try_rule(hub.database, operator, None, rule.pk).counts == {"run": 1}


def test_it_cannot_tell_only_where_an_erased_value_matters(hub, operator, register, call):
    register(sensitive=["pin"])
    made = [call(each) for each in ({"n": 1, "pin": "4711"}, {"n": 2, "pin": "4711"}, {"n": 3})]
    replay = rules.try_rule(
        hub.database, operator, {"effect": "deny", "test": 'args.n == 1 && args.pin == "4711"'}
    )
    assert replay.summary == "Of the last 3 calls, none would change for certain. Cannot tell for 1."
    assert (replay.calls[0].id, replay.calls[0].before) == (made[0].id, "run")
    rules.add_rule(hub.database, operator, {"effect": "deny", "test": 'has(args.pin) && args.pin == "0000"'})
    assert rules.try_rule(hub.database, operator, {"effect": "ask", "test": "args.n == 3"}).counts == {
        "held": 1
    }


def test_it_cannot_tell_what_was_not_kept_of_a_refused_call(hub, operator, register, call):
    register()
    rule = rules.add_rule(hub.database, operator, {"effect": "deny"})
    call({"n": 1, "text": "x" * 10**5 + "end", "many": [0] * 10**5, "last": 1})
    for test, counts in {
        "args.n == 2": {"run": 1},
        'args.text.endsWith("end")': {"unknown": 1},
        "size(args.many) > 50000": {"unknown": 1},
        "has(args.last)": {"unknown": 1},
    }.items():
        assert rules.try_rule(hub.database, operator, {"test": test}, rule.pk).counts == counts, test


def test_it_cannot_tell_what_a_python_condition_was_never_asked(hub, operator, register, call):
    register(conditions=[Condition("mode", lambda context: context.mode == "executing")])
    passed, failed = call(context=SelectionContext(mode="executing")), call()
    assert failed.error_code == "condition_failed"
    on = hub.refresh()
    hub.tools.disable("work")
    unasked = call()
    fates = {each.id: each.after for each in what_if(hub.database, operator, on).calls}
    assert fates == {passed.id: "run", unasked.id: "unknown"}


def test_it_replays_what_the_caller_sent_and_not_the_edit(hub, operator, register, call):
    register(requires_approval=True)
    hub.approvals.approve(operator, call({"n": 900}).id, arguments={"n": 9})
    assert rules.try_rule(hub.database, operator, {"effect": "deny", "test": "args.n > 100"}).counts == {
        "denied": 1
    }


def test_a_key_with_a_scope_is_shown_only_its_own_namespaces(hub, traffic, key):
    traffic()
    replay = rules.try_rule(hub.database, key("clerk", "viewer", namespaces=["shop"]), {"effect": "deny"})
    assert {each.tool for each in replay.calls} == {"guarded"}
