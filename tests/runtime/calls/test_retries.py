import asyncio
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.waiting import eventually
from toolhub import (
    DeniedError,
    DisabledError,
    ForbiddenError,
    IdempotencyConflictError,
    TimedOutError,
    ToolFailedError,
)
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import groups, rules
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.models import Call


async def test_ten_calls_at_once_with_one_key_run_once(hub, register, runs):
    register()
    results = await asyncio.gather(
        *(hub.tools.execute("work", {"n": 1}, idempotency_key="k") for _ in range(10))
    )
    assert results == [{"n": 1}] * 10
    assert runs == [{"n": 1}]


async def test_without_keys_a_delivered_call_is_not_replayed(hub, register, runs):
    register()
    for text in "ABA":
        await hub.tools.execute("work", {"text": text})
    assert [run["text"] for run in runs] == ["A", "B", "A"]


@pytest.mark.parametrize("answer", ["text", "", [1, "two"], None, 0, False, "nul\0inside", {"error": ""}])
async def test_a_replay_gives_the_value_back_unchanged(hub, register, runs, answer):
    register()
    for _ in range(2):
        result = await hub.tools.execute("work", {"answer": answer}, idempotency_key="k")
        assert (result, type(result)) == (answer, type(answer))
    assert len(runs) == 1


async def test_the_order_of_keys_does_not_matter_but_their_values_do(hub, register, runs):
    register()
    await hub.tools.execute("work", {"a": 1, "b": 2}, idempotency_key="k")
    await hub.tools.execute("work", {"b": 2, "a": 1}, idempotency_key="k")
    with pytest.raises(IdempotencyConflictError, match="other arguments"):
        await hub.tools.execute("work", {"a": 1, "b": 3}, idempotency_key="k")
    assert len(runs) == 1


async def test_a_keyed_retry_is_answered_after_its_tool_is_switched_off(hub, register):
    register()
    await hub.tools.execute("work", {"n": 1}, idempotency_key="k")
    hub.tools.disable("work")
    assert await hub.tools.execute("work", {"n": 1}, idempotency_key="k") == {"n": 1}
    with pytest.raises(DisabledError):
        await hub.tools.execute("work", {"n": 1}, idempotency_key="another")


async def test_a_key_is_honoured_for_a_tool_that_is_not_idempotent(hub, register, runs):
    register(idempotent=False)
    for _ in range(2):
        await hub.tools.execute("work", {}, idempotency_key="k")
    assert len(runs) == 1


async def test_after_a_refusal_or_a_failure_the_key_makes_a_new_call(hub, register, runs):
    register(enabled=False)
    with pytest.raises(DisabledError):
        await hub.tools.execute("work", {"fail": True}, idempotency_key="k")
    hub.tools.enable("work")
    for _ in range(2):
        with pytest.raises(ToolFailedError):
            await hub.tools.execute("work", {"fail": True}, idempotency_key="k")
    assert len(runs) == 2


async def test_after_a_timeout_the_key_never_makes_a_new_call(hub):
    starts = []

    async def hang() -> None:
        """Hang."""
        starts.append(1)
        await asyncio.Event().wait()

    hub.tools.register(hang, timeout=0.05)
    for _ in range(2):
        with pytest.raises(TimedOutError):
            await hub.tools.execute("hang", {}, idempotency_key="k")
        hub.read(lambda: Call.objects.update(ended_at=timezone.now() - timedelta(days=2)))
    assert starts == [1]


async def test_a_key_lasts_for_a_day(hub, register, runs):
    register()
    for age, expected in ((0, 1), (23, 1), (25, 2)):
        hub.read(lambda age=age: Call.objects.update(ended_at=timezone.now() - timedelta(hours=age)))
        await hub.tools.execute("work", {}, idempotency_key="k")
        assert len(runs) == expected


async def test_a_duplicate_shares_the_first_calls_approval(hub, register, runs, rows, held, operator):
    register(requires_approval=True)
    first, call = await held(idempotency_key="k")
    second = asyncio.create_task(hub.tools.execute("work", {}, idempotency_key="k"))
    hub.approvals.approve(operator, call.id)
    assert await asyncio.gather(first, second) == [{}, {}]
    assert len(runs) == len(rows()) == 1


async def test_dedupe_seconds_replays_only_identical_successes(hub, register, runs):
    register(dedupe_seconds=600)
    for number in (1, 1, 2, 1):
        await hub.tools.execute("work", {"n": number})
    assert runs == [{"n": 1}, {"n": 2}]


async def test_a_key_that_dedupe_answered_stays_bound_after_the_window(hub, register, runs):
    register(dedupe_seconds=600)
    for key in ("first", "second"):
        await hub.tools.execute("work", {"n": 1}, idempotency_key=key)
    hub.commit(SYSTEM, lambda tx: Call.objects.update(join_until=None, repeat_until=None))
    await hub.tools.execute("work", {"n": 1}, idempotency_key="second")
    with pytest.raises(IdempotencyConflictError):
        await hub.tools.execute("work", {"n": 2}, idempotency_key="second")
    assert runs == [{"n": 1}]


CHANGES = {
    "off": (
        lambda hub, actor: change_tools(hub.database, actor, {"work": {"enabled": False}}),
        DisabledError,
    ),
    "paused": (lambda hub, actor: groups.pause(hub.database, actor), DisabledError),
    "rule": (lambda hub, actor: rules.add_rule(hub.database, actor, {"effect": "deny"}), ForbiddenError),
}


@pytest.mark.parametrize("change", CHANGES)
async def test_only_a_key_outlives_a_switch_or_a_rule(hub, register, operator, runs, change):
    register(dedupe_seconds=3600)
    await hub.tools.execute("work", {}, idempotency_key="first")
    make_change, refusal = CHANGES[change]
    make_change(hub, operator)

    for key in (None, "second"):
        with pytest.raises(refusal):
            await hub.tools.execute("work", {}, idempotency_key=key)
    assert await hub.tools.execute("work", {}, idempotency_key="first") == {}
    assert len(runs) == 1


@pytest.mark.parametrize("seconds", [None, 0.000001])
async def test_a_replay_obeys_todays_dedupe_seconds(hub, register, operator, runs, seconds):
    register(dedupe_seconds=3600)
    await hub.tools.execute("work", {})
    change_tools(hub.database, operator, {"work": {"dedupe_seconds": seconds}})
    await hub.tools.execute("work", {})
    assert len(runs) == 2


@pytest.mark.parametrize("seconds", [None, 60, 3600])
async def test_an_uncollected_outcome_outlives_a_switch_once(hub, register, operator, held, rows, seconds):
    register(dedupe_seconds=seconds, requires_approval=True)
    task, card = await held()
    task.cancel()
    hub.approvals.approve(operator, card.id)
    await eventually(lambda: rows(status="succeeded"))
    change_tools(hub.database, operator, {"work": {"enabled": False}})

    assert await hub.tools.execute("work", {}) == {}
    with pytest.raises(DisabledError):
        await hub.tools.execute("work", {})


async def test_a_denial_says_not_to_resend_and_its_repeats_obey_a_switch(hub, register, operator, held):
    register(requires_approval=True)
    task, card = await held()
    hub.approvals.deny(operator, card.id, reason="Too much")
    for denied in (task, hub.tools.execute("work", {})):
        with pytest.raises(DeniedError, match=r"^Do not send this same call again\..*: Too much$"):
            await denied

    change_tools(hub.database, operator, {"work": {"enabled": False}})
    with pytest.raises(DisabledError):
        await hub.tools.execute("work", {})
