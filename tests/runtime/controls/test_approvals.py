import asyncio
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

import toolhub
from tests.support.waiting import eventually
from toolhub import Tool
from toolhub.core import limits
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import keys


async def test_an_approved_call_runs_once_with_the_arguments_on_its_card(hub, register, runs, held, operator):
    register(parameters={"properties": {"currency": {"default": "EUR"}}}, requires_approval=True)
    arguments = {"lines": [1]}
    task, card = await held(arguments=arguments)
    arguments["lines"].append(2)
    assert card.arguments == {"lines": [1], "currency": "EUR"}
    assert runs == []
    hub.approvals.approve(operator, card.id)
    assert await task == card.arguments
    assert runs == [card.arguments]


@pytest.mark.parametrize("arguments", [None, [], {"n": math.nan}, {"n": math.inf}, {"text": "\ud800"}])
async def test_malformed_arguments_get_no_card(hub, register, runs, rows, arguments):
    register(requires_approval=True)
    with pytest.raises(toolhub.InvalidArgumentsError):
        await hub.tools.execute("work", arguments)
    assert [call.status for call in rows()] == ["refused"]
    assert runs == []


async def test_of_simultaneous_decisions_one_wins(hub, register, runs, held, operator):
    register(requires_approval=True)
    task, card = await held()
    with ThreadPoolExecutor(3) as pool:
        decisions = [
            pool.submit(f, operator, card.id)
            for f in (hub.approvals.approve, hub.approvals.approve, hub.approvals.deny)
        ]
    errors = [each.exception() for each in decisions if each.exception()]
    assert [error.code for error in errors] == ["already_decided"] * 2
    assert all("by operator" in error.message for error in errors)
    await asyncio.wait([task])
    assert len(runs) == (0 if task.exception() else 1)


async def test_a_denial_is_repeated_with_no_new_card(hub, register, runs, rows, held, operator):
    register(requires_approval=True)
    task, card = await held()
    hub.approvals.deny(operator, card.id, reason="not today")
    for call in [task, *(hub.tools.execute("work", {}) for _ in range(5))]:
        with pytest.raises(toolhub.DeniedError, match="not today"):
            await call
    assert (len(rows()), runs) == (1, [])


async def test_a_call_that_nobody_decides_expires(hub, register, runs, rows, operator):
    register(requires_approval=True, approval_timeout=0.05)
    with pytest.raises(toolhub.ExpiredError):
        await hub.tools.execute("work", {})
    with pytest.raises(toolhub.AlreadyDecidedError, match="expired"):
        hub.approvals.approve(operator, rows()[0].id)
    assert runs == []


async def test_a_retry_after_the_caller_left_joins_the_same_card(hub, register, runs, rows, held, operator):
    register(requires_approval=True)
    first, card = await held(arguments={"a": 1, "b": 2})
    first.cancel()
    hub.approvals.approve(operator, card.id)
    await eventually(lambda: rows(status="succeeded"))
    assert await hub.tools.execute("work", {"b": 2, "a": 1}) == {"a": 1, "b": 2}
    assert (len(rows()), len(runs)) == (1, 1)


@pytest.mark.parametrize("arguments", [{"n": 1}, {"n": 2}])
async def test_an_approval_covers_one_call(hub, register, held, operator, arguments):
    register(requires_approval=True)
    task, first = await held(arguments={"n": 1})
    hub.approvals.approve(operator, first.id)
    await task
    task, second = await held(arguments=arguments)
    hub.approvals.cancel(operator, second.id)
    with pytest.raises(toolhub.CancelledError):
        await task


async def test_a_tool_switched_off_during_the_wait_is_refused(hub, register, runs, held, operator):
    register(requires_approval=True)
    task, card = await held()
    hub.tools.disable("work")
    hub.approvals.approve(operator, card.id)
    with pytest.raises(toolhub.DisabledError):
        await task
    assert runs == []


async def test_a_tool_replaced_during_the_wait_is_refused(hub, register, runs, held, operator):
    register(requires_approval=True)
    task, card = await held()
    hub.tools.register(Tool("work", "Work.", None, runs.append))
    hub.approvals.approve(operator, card.id)
    with pytest.raises(toolhub.DefinitionChangedError):
        await task
    assert runs == []


async def test_a_key_revoked_during_the_wait_is_refused(hub, register, runs, operator):
    register(requires_approval=True)
    key = keys.create_key(hub.database, operator, {"name": "bot", "role": "operator"})[0].as_caller()
    ticket = await hub.calls.submit(CallRequest("work", {}, key))
    with pytest.raises(toolhub.ForbiddenError, match="never decides its own"):
        hub.approvals.approve(key, ticket.call.id)
    keys.revoke_key(hub.database, operator, "bot")
    hub.approvals.approve(operator, ticket.call.id)
    call = await hub.calls.wait(ticket, None)
    assert (call.status, call.error_code, runs) == ("refused", "forbidden", [])


async def test_an_edit_is_validated_and_keeps_untouched_secrets(hub, register, runs, rows, held, operator):
    register(parameters={"properties": {"n": {"type": "integer"}}}, requires_approval=True, sensitive=["pin"])
    task, card = await held(arguments={"n": 900, "pin": "4711"})
    with pytest.raises(toolhub.InvalidArgumentsError, match="'n'"):
        hub.approvals.approve(operator, card.id, arguments=card.arguments | {"n": "nine"})
    hub.approvals.approve(operator, card.id, arguments=card.arguments | {"n": 9})
    await task
    [call] = rows()
    assert runs == [{"n": 9, "pin": "4711"}]
    assert (call.arguments["n"], call.original_arguments["n"], call.sealed) == (9, 900, None)
    assert "4711" not in repr([call.arguments, call.original_arguments, call.result])


async def test_a_caller_has_a_limit_of_pending_calls(hub, register, operator, monkeypatch):
    monkeypatch.setattr(limits, "PENDING_PER_CALLER", 3)
    register(requires_approval=True)
    tickets = await asyncio.gather(
        *(hub.calls.submit(CallRequest("work", {"n": n}, operator)) for n in range(5))
    )
    assert sorted(ticket.call.error_code for ticket in tickets) == ["", "", "", "too_large", "too_large"]
