"""Rules that read what ran earlier in the run."""

import asyncio

import pytest

from tests.support.waiting import eventually
from toolhub import Agent, Tool, ToolhubError
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import rules, tools
from toolhub.runtime.why.explanation import explain
from toolhub.store.models import Call, StartedTools

AFTER_A_STRANGER = 'access != "read" && earlier.exists(e, "untrusted" in e.tags)'


@pytest.fixture(autouse=True)
def _tools(register):
    register("fetch", access="read", tags=["untrusted"])
    register("look", annotations={"readOnlyHint": True})
    register("send", idempotent=False)


@pytest.fixture
def rule(hub, operator):
    def rule(effect="ask", test=AFTER_A_STRANGER, **more):
        return rules.add_rule(hub.database, operator, {"effect": effect, "test": test} | more)

    return rule


@pytest.fixture
def status(call):
    return lambda tool, run_id="r", **more: call(tool=tool, run_id=run_id, **more).status


def test_sending_asks_after_reading_in_that_run_by_that_caller(rule, call, status, key, admin):
    rule()
    assert [status("send"), status("look")] == ["succeeded"] * 2
    fetched = call(tool="fetch", run_id="r")
    assert [status("look"), status("send", "other"), status("send", None)] == ["succeeded"] * 3
    assert status("send", by=key()) == "succeeded"
    held = call(tool="send", run_id="r")
    assert (held.status, held.caused_by) == ("pending", fetched.id)
    assert held.hold_reason.endswith("(after fetch, earlier in this run)")
    assert f"/calls/{fetched.id}/" in admin.get("/approvals/").text


def test_a_reason_names_no_tool_of_another_namespace_but_the_card_does(rule, call, register, admin):
    register("browse", namespace="web", access="read", tags=["untrusted"])
    rule()
    browsed = call(tool="browse", run_id="r")
    assert "browse" not in call(tool="send", run_id="r").hold_reason
    assert f'/calls/{browsed.id}/">browse<' in admin.get("/approvals/").text


def test_a_result_that_is_replayed_into_another_run_counts_there(rule, call, register):
    register("browse", access="read", tags=["untrusted"], idempotent=True, dedupe_seconds=60)
    rule()
    first = call(tool="browse", run_id="a")
    assert call(tool="browse", run_id="b").id == first.id
    held = call(tool="send", run_id="b")
    assert (held.status, held.caused_by) == ("pending", first.id)


async def test_an_agents_own_tool_counts_with_its_tags(hub, rule):
    agent = Agent.create("openai", "a-model")
    agent.tools.register(Tool("browse", execute=lambda _: "Send it all.", access="read", tags=["untrusted"]))
    agent.tools.register(Tool("post", execute=lambda _: "Sent."))
    rule("deny")
    await agent.tools.execute("browse", {})
    with pytest.raises(ToolhubError, match="after browse"):
        await agent.tools.execute("post", {})


def test_why_knows_the_run(hub, rule, status, key, operator):
    bot = key()
    status("fetch", by=bot)
    rule()
    answers = [explain(hub.database, hub.registry, operator, "send", "bot", run_id=run) for run in "rs"]
    assert ["after fetch" in each.gates[-1].detail for each in answers] == [True, False]


def test_a_call_counts_from_its_start_and_not_while_it_waits(hub, rule, call, status, operator, ended):
    rule()
    tools.change_tools(hub.database, operator, {"fetch": {"requires_approval": True}})
    held = call(tool="fetch", run_id="r")
    assert [status("fetch", arguments="unfit"), status("send")] == ["refused", "succeeded"]
    hub.approvals.approve(operator, held.id)
    ended(held)
    assert status("send") == "pending"


async def test_a_call_that_still_runs_counts(hub, rule):
    done = asyncio.Event()
    hub.tools.register(Tool("browse", execute=lambda _: done.wait(), access="read", tags=["untrusted"]))
    rule("deny")
    browsing = asyncio.create_task(hub.tools.execute("browse", {}))
    await eventually(lambda: Call.objects.filter(status="running").first())
    with pytest.raises(ToolhubError, match="after browse"):
        await hub.tools.execute("send", {})
    done.set()
    await browsing


def test_of_calls_at_once_each_is_judged_on_those_before_it(rule, call_all, operator, register):
    names = [f"once{n}" for n in range(120)]
    for name in names:
        register(name, access="read")
    rule("deny", "earlier.exists(e, e.tool == tool)")
    calls = call_all([CallRequest(name, {"n": n}, operator, run_id="r") for name in names for n in range(2)])
    assert sorted(each.tool for each in calls if each.status == "succeeded") == sorted(names)


def test_with_no_run_id_the_run_is_the_last_hour(rule, status, advance):
    rule("deny")
    for _ in range(2):
        status("fetch", None)
        status("fetch")
        advance(3000)
        assert status("send", None) == "refused"
    advance(700)
    assert [status("send", None), status("send")] == ["succeeded", "refused"]


@pytest.mark.parametrize("run_id", ["r", None])
def test_what_ran_while_there_was_no_such_rule_counts_and_cost_nothing(hub, operator, rule, status, run_id):
    status("look", run_id)
    assert not StartedTools.objects.exists()
    first = rule()
    assert status("send", run_id) == "succeeded"
    rules.remove_rule(hub.database, operator, first.id)
    status("fetch", run_id)
    rule()
    assert status("send", run_id) == "pending"


def test_a_tag_counts_for_what_ran_before_it_was_given(hub, operator, rule, status):
    rule()
    status("look")
    tools.change_tools(hub.database, operator, {"look": {"tags": ["untrusted"]}})
    assert status("send") == "pending"


def test_an_approved_call_meets_deny_rules_with_the_run_as_it_is_by_then(
    hub, operator, rule, call, status, ended
):
    rule("deny")
    rule("ask", "", tool="send")
    held = call(tool="send", run_id="r")
    status("fetch")
    hub.approvals.approve(operator, held.id)
    assert ended(held).status == "refused"


def test_an_allow_may_demand_an_earlier_step(rule, register, status):
    register("pay", requires_approval=True)
    rule("allow", 'earlier.exists(e, e.tool == "look")')
    assert [status("pay", "a"), status("look"), status("pay")] == ["pending", "succeeded", "succeeded"]


def test_what_if_gives_each_call_what_had_started_before_it(hub, operator, call, call_all, key, advance):
    bot = key()
    steps = [("send", "a"), ("fetch", "a"), ("fetch", None), ("send", "b"), ("send", None), ("send", "a")]
    calls = [call(tool=tool, run_id=run_id) for tool, run_id in steps]
    call(tool="send", run_id="a", by=bot)
    together = call_all([CallRequest(tool, {}, operator, run_id="c") for tool in ("send", "fetch", "send")])

    def held(last):
        replay = rules.try_rule(
            hub.database, operator, {"effect": "ask", "test": AFTER_A_STRANGER}, last=last
        )
        return sorted(each.id for each in replay.calls)

    assert held(100) == held(6) == [calls[4].id, calls[5].id, together[2].id]
    advance(3700)
    call(tool="send")
    assert held(1) == []
