import asyncio

import httpx2
import pytest

from tests.support.mcp_clients import connected, meta, text
from tests.support.waiting import eventually


@pytest.fixture
async def impatient(shop, mode):
    async with connected(shop, shop.client(hold_seconds=0.05).key, mode) as client:
        yield client


async def collect(client, call_id):
    while meta(result := await client.call_tool("toolhub_wait", {"call_id": call_id}), "code") == "pending":
        pass
    return result


async def test_an_approval_within_the_hold_answers_the_call_itself(shop, mode, order):
    async with connected(shop, shop.client().key, mode) as client:
        calling = asyncio.create_task(client.call_tool("refund", order.arguments))
        await eventually(lambda: order.calls("pending"))
        order.decide("approve")
        assert (await calling).structured_content == {"refunded": 10}


async def test_toolhub_wait_collects_an_approval_given_after_the_hold(impatient, order):
    pending = await impatient.call_tool("refund", order.arguments)
    call_id = meta(pending, "call-id")
    assert (pending.is_error, pending.structured_content, meta(pending, "status")) == (True, None, "pending")
    assert f'toolhub_wait with {{"call_id": "{call_id}"}}' in text(pending)
    order.decide("approve")
    assert (await collect(impatient, call_id)).structured_content == {"refunded": 10}
    assert (len(order.calls()), order.runs()) == (1, 1)


async def test_an_identical_retry_joins_the_same_call(impatient, order):
    ids = {meta(await impatient.call_tool("refund", order.arguments), "call-id") for _ in range(2)}
    order.decide("approve")
    await eventually(lambda: order.calls("succeeded"))
    result = await impatient.call_tool("refund", order.arguments)
    assert (result.structured_content, {meta(result, "call-id")}) == ({"refunded": 10}, ids)
    assert (len(order.calls()), order.runs()) == (1, 1)


async def test_a_client_that_gave_up_gets_the_result_when_it_retries(shop, mode, order):
    async with connected(shop, shop.client().key, mode) as client:
        calling = asyncio.create_task(client.call_tool("refund", order.arguments))
        await eventually(lambda: any(call["caller_waiting"] for call in order.calls("pending")))
        calling.cancel()
        await eventually(lambda: not order.calls("pending")[0]["caller_waiting"], 15)
        order.decide("approve")
        await eventually(lambda: order.calls("succeeded"))
        assert (await client.call_tool("refund", order.arguments)).structured_content == {"refunded": 10}
    assert (len(order.calls()), order.runs()) == (1, 1)


@pytest.mark.parametrize("hold", [25, 600], ids=["plain", "streamed"])
async def test_a_2025_client_that_hangs_up_without_a_word_is_seen_to_leave(shop, order, session_at, hold):
    session = session_at(shop, hold_seconds=hold)
    async with httpx2.AsyncClient(headers=session.http.headers, timeout=60, trust_env=False) as http:
        message = session.message("tools/call", name="refund", arguments=order.arguments)
        calling = asyncio.create_task(http.post(f"{shop.url}/mcp", json=message))
        await eventually(lambda: any(call["caller_waiting"] for call in order.calls("pending")))
        calling.cancel()
    await eventually(lambda: not order.calls("pending")[0]["caller_waiting"], 15)
    order.decide("approve")
    await eventually(lambda: order.calls("succeeded"))
    result = session.ask("tools/call", name="refund", arguments=order.arguments)["result"]
    assert (result["structuredContent"], order.runs()) == ({"refunded": 10}, 1)


async def test_the_model_hears_of_an_edit_and_of_each_decisions_reason(impatient, order):
    pending = await impatient.call_tool("refund", order.arguments)
    order.decide("approve", arguments=order.arguments | {"amount": 4}, reason="Shipping is kept.")
    edited = await collect(impatient, meta(pending, "call-id"))
    assert edited.structured_content == {"refunded": 4}
    assert (meta(edited, "original-arguments")["amount"], meta(edited, "arguments")["amount"]) == (10, 4)
    assert "An approver changed the arguments" in text(edited)
    assert meta(edited, "approval-reason") == "Shipping is kept."
    assert edited.content[0].text == '{"refunded": 4}'
    assert edited.content[-1].text == "The approver wrote: Shipping is kept."

    await impatient.call_tool("refund", order.arguments)
    order.decide("deny", reason="Already refunded.")
    denied = await impatient.call_tool("refund", order.arguments)
    assert (meta(denied, "code"), "Already refunded." in text(denied)) == ("denied", True)
    assert "Do not send this same call again." in text(denied)


async def test_toolhub_wait_gives_no_other_keys_call(shop, impatient):
    other = shop.client().post("/api/v1/calls", json={"tool": "echo", "arguments": {}}).json()
    for arguments, code in [
        ({"call_id": other["id"]}, "not_found"),
        ({"call_id": "\0"}, "not_found"),
        ({"call_id": 1}, "invalid_arguments"),
        ({}, "invalid_arguments"),
    ]:
        assert meta(await impatient.call_tool("toolhub_wait", arguments), "code") == code


@pytest.mark.slow
async def test_a_long_call_is_answered_as_running_and_collected_later(impatient, order):
    running = await impatient.call_tool("ship", order.arguments)
    assert (meta(running, "code"), meta(running, "status")) == ("pending", "running")
    order.let_ship()
    assert (text(await collect(impatient, meta(running, "call-id"))), order.runs()) == ("shipped", 1)
