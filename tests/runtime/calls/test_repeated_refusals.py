"""An agent that loops on a mistake gets its answers, but leaves few rows."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from toolhub.core import limits
from toolhub.runtime.calls.request import CallRequest
from toolhub.store.queries.runaways import runaways
from toolhub.store.queries.totals import lifetime

BURST = limits.REFUSAL_BURST


@pytest.fixture
def bot(key, register, call_all, advance):
    """A key that has used up its burst on a tool that is off."""
    register("closed", enabled=False)
    caller = key()
    call_all([CallRequest("closed", {}, caller) for _ in range(BURST + 30)])
    return caller


def test_each_refusal_of_a_burst_has_its_row(key, register, call, rows):
    register(enabled=False)
    caller = key()
    assert len({call({"n": n}, by=caller).id for n in range(BURST)}) == BURST
    assert [(row.arguments, row.repeats) for row in rows()] == [({"n": n}, None) for n in range(BURST)]


def test_past_the_burst_refusals_keep_their_code_and_are_counted_on_one_row(hub, bot, call_all, rows):
    answers = call_all([CallRequest("closed", {"n": n}, bot) for n in range(200)])
    (row,) = rows(repeat_cause__isnull=False)
    assert {(each.id, each.error_code) for each in answers} == {(row.id, "disabled")}
    assert (row.repeats, row.arguments, len(rows())) == (199, {"n": 0}, BURST + 31)
    assert row.repeated_at >= row.ended_at
    assert hub.read(lifetime)["closed"].statuses["refused"] == BURST + 230


def test_each_cause_and_user_has_a_row_but_wrong_names_share_one(bot, register, call):
    register(parameters={"type": "object", "required": ["n"]})
    first, second = call(tool="closd", by=bot), call(tool="wrk", by=bot)
    assert first.id == second.id
    assert second.error_message == "There is no tool named 'wrk'. Did you mean 'work'?"
    others = [call(by=bot), call(tool="closed", by=bot), call(tool="closed", by=bot, user="ann")]
    assert len({each.id for each in [first, *others]}) == 4


def test_endless_causes_end_on_a_row_that_shows_no_ones_call(bot, call_all, rows):
    count = limits.REPEAT_CAUSES + 20
    answers = call_all([CallRequest("closed", {"n": n}, bot, user=f"user-{n}") for n in range(count)])
    assert len({each.id for each in answers}) == limits.REPEAT_CAUSES + 1
    assert "'closed' is off" in answers[-1].error_message
    (last,) = rows(id=answers[-1].id)
    assert (last.repeats, last.error_code, last.arguments, last.user) == (19, "disabled", None, None)


def test_its_good_calls_its_retries_and_other_callers_are_as_before(hub, bot, key, register, call, runs):
    register()
    done = call(by=bot, idempotency_key="once")
    hub.tools.disable("work")
    assert call(by=bot, idempotency_key="once").id == done.id
    other = key("other")
    assert call(by=other).id != call(by=other).id
    assert (done.status, len(runs)) == ("succeeded", 1)


def test_a_caller_that_has_calmed_down_gets_rows_again(bot, call, advance):
    assert call(tool="closed", by=bot).repeat_cause
    advance(60)
    assert call(tool="closed", by=bot).id != call(tool="closed", by=bot).id


def test_rate_limited_calls_are_counted_too_and_keep_their_wait(bot, register, call):
    register(rate_limit="1/hour")
    call(by=bot)
    first, second = call(by=bot), call(by=bot)
    assert (second.id, second.error_code) == (first.id, "rate_limited")
    assert second.retry_after > 3000


def test_the_overview_names_the_caller_for_ten_minutes(bot, call, admin, read, advance):
    assert "in a loop" not in read("/")
    counted = [call(tool="closed", by=bot) for _ in range(3)][-1]
    assert "bot in a loop" in read("/")
    assert "Blocked at least 3 times" in read("/")
    assert "3 times" in read("/calls/")
    assert "blocked like this 2 more times" in read(f"/calls/{counted.id}/")
    advance(601)
    assert "in a loop" not in read("/")


def test_revoking_the_key_ends_its_loop_on_the_overview(bot, call, api, read):
    for _ in range(2):
        call(tool="closed", by=bot)
    assert "in a loop" in read("/")
    api().delete("/api/v1/keys/bot").raise_for_status()
    assert "in a loop" not in read("/")


def test_a_reader_hears_only_of_loops_in_their_namespaces(hub, bot, call, key):
    namespace = [call(tool="closed", by=bot) for _ in range(2)][-1].namespace
    inside, outside = key("in", "viewer", namespaces=[namespace]), key("out", "viewer", namespaces=["other"])
    assert [len(runaways(hub.catalog, reader, timezone.now())) for reader in (inside, outside)] == [1, 0]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by statistics")
def test_looking_for_loops_reads_only_the_rows_that_count_them(hub, operator):
    with CaptureQueriesContext(connection) as queries:
        runaways(hub.catalog, operator, timezone.now())
    assert "call_repeated" in str(
        connection.cursor().execute(f"EXPLAIN QUERY PLAN {queries[0]['sql']}").fetchall()
    )
