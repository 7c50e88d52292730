import asyncio
import json
import threading

import pytest
from django.utils import timezone

import toolhub
from toolhub import BreakerConfig, SelectionContext, Tool
from toolhub.runtime.calls import admission
from toolhub.runtime.controls import budgets, keys
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.queries.limits import next_day
from toolhub.store.queries.usage import budget_uses, rate_uses
from toolhub.store.writer import Bulk, Job
from toolhub.store.writes.budgets import reset


@pytest.fixture
def budget(hub, operator, advance):
    advance((next_day(timezone.now()) - timezone.now()).total_seconds())  # far from the next midnight
    return lambda name="b", period="day", **caps: budgets.set_budget(
        hub.database, operator, name, caps | {"period": period}
    )


@pytest.fixture
def left(hub, operator):
    """The calls left of every rate limit, then of every budget."""

    def left():
        about = (hub.refresh(), operator, timezone.now())
        spending = [spent for use in budget_uses(*about) for spent in use.spending]
        return [use.left for use in rate_uses(*about)] + [spent.calls_left for spent in spending]

    return left


def test_the_window_slides(register, call, advance, left):
    register(rate_limit="2/hour")
    call()
    advance(1000)
    call()
    refused = call()
    assert (refused.error_code, refused.retry_after, left()) == (
        "rate_limited",
        pytest.approx(2600, abs=30),
        [0],
    )
    advance(2600)
    assert left() == [1]
    assert [call().error_code, call().error_code] == ["", "rate_limited"]


def test_a_changed_limit_counts_the_calls_already_made(hub, operator, register, call):
    register(rate_limit="5/hour")
    call(), call()
    change_tools(hub.database, operator, {"work": {"rate_limit": "3/day"}})
    assert [call().error_code, call().error_code] == ["", "rate_limited"]


def test_a_key_has_one_limit_across_tools(register, call, key):
    register(), register("other")
    bot = key(rate_limit="2/hour")
    assert [call({}, tool, bot).error_code for tool in ("work", "other", "work")] == ["", "", "rate_limited"]
    assert call().status == "succeeded"


def test_the_longest_wait_is_the_one_told(register, call, key):
    register(rate_limit="1/minute")
    bot = key(rate_limit="1/day")
    call(by=bot)
    assert call(by=bot).retry_after > 86_000


async def test_a_burst_in_one_transaction_is_counted_exactly(hub, register, runs, budget):
    register(rate_limit="7/hour"), register("other")
    budget(max_calls=5)
    calls = [hub.tools.execute("work", {}) for _ in range(20)]
    calls += [hub.tools.execute("other", {}, budget_id="b") for _ in range(20)]
    await asyncio.gather(*calls, return_exceptions=True)
    assert len(runs) == 12


def test_a_refusal_that_was_rolled_back_leaves_no_mark_on_its_call(
    hub, operator, register, call, ended, budget, monkeypatch
):
    budget(max_calls=1)
    register()
    register("guarded", requires_approval=True)
    call(budget_id="b")
    send, blocked, queued = hub.writer.send, threading.Event(), threading.Event()

    def bad_row(tx, items):
        raise ValueError("a bad row")

    def send_in_a_bad_batch(job):
        if getattr(job.work, "write", None) is not admission.admit or queued.is_set():
            return send(job)
        send(Job(lambda tx: (blocked.set(), queued.wait(30))))
        blocked.wait(30)
        # Together, the call is judged before the reset. One by one, it is judged after it.
        for each in (Job(lambda tx: reset(tx, "b", None)), job, Job(Bulk(bad_row, None))):
            send(each)
        return queued.set()

    monkeypatch.setattr(hub.writer, "send", send_in_a_bad_batch)
    held = call({"n": 1}, "guarded", budget_id="b")
    assert (held.status, held.error_code, held.ended_at) == ("pending", "", None)
    hub.approvals.approve(operator, held.id)
    assert ended(held).result == {"n": 1}


@pytest.mark.parametrize(
    "bulk",
    ["x" * 10**6, [0] * 10**5, [[]] * 10**5, dict.fromkeys(map(str, range(10**5))), {"k" * 10**6: 1}],
    ids=["text", "numbers", "lists", "fields", "name"],
)
def test_a_caller_past_its_limit_leaves_only_small_rows(register, call, rows, bulk):
    register(rate_limit="1/hour")
    sent = {"n": 1, "answer": "done", "bulk": bulk}
    for _ in range(2):
        call(sent, context=SelectionContext(input="x" * 10**6, custom={"bulk": bulk}))
    ran, refused = rows()
    assert (ran.arguments, ran.note) == (sent, "")
    assert len(json.dumps([refused.arguments, refused.context])) < 100_000
    assert (refused.arguments["n"], type(refused.arguments["bulk"])) == (1, type(bulk))
    assert "only the start" in refused.note


def test_a_small_refused_call_is_kept_whole(register, call, rows):
    register(enabled=False)
    sent = {"text": "é" * 4000, "rows": [{"n": n, "on": True, "by": None} for n in range(200)]}
    call(sent)
    assert [(each.arguments, each.note) for each in rows(status="refused")] == [(sent, "")]


def test_replays_and_refusals_are_free(register, call, key, budget, left):
    register(rate_limit="5/hour", parameters={"properties": {"n": {"type": "integer"}}})
    budget(max_calls=2)
    bot = key(rate_limit="9/hour", budget="b")
    for _ in range(3):
        assert call(by=bot, idempotency_key="once").status == "succeeded"
        assert call({"n": "x"}, by=bot).error_code == "invalid_arguments"
    assert left() == [4, 8, 1]
    assert call({"fail": True}, by=bot).status == "failed"
    assert call(by=bot).error_code == "budget_exhausted"
    assert call(by=bot, idempotency_key="once").status == "succeeded"
    assert left() == [3, 7, 0]


def test_a_held_call_is_charged_as_it_starts(hub, operator, register, call, ended, left):
    register(rate_limit="1/hour", requires_approval=True)
    denied, first, second = (call({"n": n}) for n in range(3))
    hub.approvals.deny(operator, denied.id)
    assert left() == [1]
    for card, code in ((first, ""), (second, "rate_limited")):
        hub.approvals.approve(operator, card.id)
        assert ended(card).error_code == code
    assert call().error_code == "rate_limited"


def test_a_call_over_its_limit_does_not_hold_the_probe(register, call, key, advance):
    register(breaker=BreakerConfig(failure_threshold=1, reset_timeout=10))
    bot = key(rate_limit="1/hour")
    call({"fail": True}, by=bot)
    advance(10)
    assert [call(by=bot).error_code, call().error_code] == ["rate_limited", ""]


def test_costs_add_up_exactly(register, call, budget):
    register(cost=0.1), register("free")
    budget(max_cost=3)
    assert {call(budget_id="b").status for _ in range(30)} == {"succeeded"}
    assert "the call costs 0.1, and 0 is left" in call(budget_id="b").error_message
    assert call({}, "free", budget_id="b").status == "succeeded"


def test_the_dearest_calls_do_not_overflow_a_budget(register, call, budget, left):
    register(cost=1e9)
    budget(max_calls=3)
    assert [call(budget_id="b").status for _ in range(2)] == ["succeeded"] * 2
    assert left() == [1]


def test_a_daily_budget_starts_again_at_midnight(register, call, budget, advance):
    register()
    budget(max_calls=1)
    call(budget_id="b", run_id="r1")
    refused = call(budget_id="b", run_id="r2")
    assert refused.error_message == "Budget 'b' is exhausted for today: 1 of 1 calls are used."
    advance(refused.retry_after)
    assert call(budget_id="b").status == "succeeded"


def test_each_run_has_its_own_share(hub, operator, register, call, budget):
    register()
    budget(period="run", max_calls=1)
    for code in ("", "budget_exhausted"):
        assert [call(budget_id="b", run_id=run).error_code for run in ("r1", "r2", None)] == [code] * 3
    budgets.reset_budget(hub.database, operator, "b", "r1")
    assert [call(budget_id="b", run_id=run).error_code for run in ("r1", "r2")] == ["", "budget_exhausted"]


def test_a_keys_own_budget_applies_whatever_id_it_sends(register, call, key, budget, left):
    register()
    budget("own", max_calls=4), budget("roomy", max_calls=100)
    bot = key(budget="own")
    assert {call(by=bot, budget_id=sent).status for sent in (None, "own", "roomy", "unheard of")} == {
        "succeeded"
    }
    assert call(by=bot, budget_id="roomy").error_code == "budget_exhausted"
    assert left() == [0, 99]


def test_a_call_that_a_tool_makes_draws_on_the_same_budget(hub, register, call, budget, left):
    async def outer(arguments, context):
        return await context.call("work")

    register()
    hub.tools.register(Tool("outer", "Outer.", None, outer))
    budget(max_calls=3)
    assert [call({}, "outer", budget_id="b").status for _ in range(2)] == ["succeeded", "failed"]
    assert left() == [0]


def test_new_caps_keep_the_spending_and_are_audited(hub, operator, register, call, budget, left, trail):
    register()
    budget(max_calls=1)
    call(budget_id="b")
    budget(max_calls=3)
    assert left() == [2]
    budgets.reset_budget(hub.database, operator, "b")
    assert left() == [3]
    budgets.remove_budget(hub.database, operator, "b")
    kinds = [kind for kind, *_ in trail("budget")]
    assert kinds == ["budget:created", "budget:changed", "budget:reset", "budget:removed"]
    assert trail("budget")[1][1:] == ("operator", {"max_calls": 1}, {"max_calls": 3})


def test_a_budget_stays_while_a_key_relies_on_it(hub, operator, key, budget):
    budget(max_calls=1)
    key(budget="b")
    with pytest.raises(toolhub.ToolhubError, match="caps the key 'bot'"):
        budgets.remove_budget(hub.database, operator, "b")
    keys.revoke_key(hub.database, operator, "bot")
    budgets.remove_budget(hub.database, operator, "b")
    assert hub.catalog.budgets == {}


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({}, "needs a cap"),
        ({"max_calls": -1}, "'max_calls'"),
        ({"max_calls": "5"}, "'max_calls'"),
        ({"max_cost": float("nan")}, "'max_cost'"),
        ({"max_cost": 1e9}, "'max_cost'"),
        ({"max_calls": 1, "period": "week"}, "'run' or 'day'"),
        ({"max_calls": 1, "name": "a/b"}, "'name'"),
    ],
)
def test_a_faulty_budget_is_refused_with_its_cause(hub, budget, spec, complaint):
    with pytest.raises(toolhub.ToolhubError, match=complaint):
        budget(**spec)
    assert hub.refresh().budgets == {}
