import asyncio
from datetime import timedelta

import pytest
from django.utils import timezone

from toolhub import DisabledError, IdempotencyConflictError, TimedOutError, ToolFailedError
from toolhub.core.callers import SYSTEM
from toolhub.runtime.controls import approvals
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
    approvals.approve(hub, operator, call.id)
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
