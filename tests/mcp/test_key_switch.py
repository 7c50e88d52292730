"""A real client, whose key is switched off and on again under it."""

import asyncio

import pytest
from mcp import MCPError

from tests.support.mcp_clients import connected, meta, names, next_change, text
from tests.support.waiting import wait_until

SUM = {"a": 1, "b": 1}


def switch(shop, name, enabled):
    shop.admin.patch(f"/api/v1/keys/{name}", json={"enabled": enabled}).raise_for_status()


async def test_a_session_is_refused_while_its_key_is_off_and_then_carries_on(shop, mode, order):
    key = shop.client(name=order.name, hold_seconds=600).key
    async with connected(shop, key, mode) as client:
        held = asyncio.create_task(client.call_tool("refund", order.arguments))
        await asyncio.to_thread(wait_until, lambda: order.calls("pending"))
        switch(shop, order.name, False)
        refused = await client.call_tool("add", SUM)
        assert meta(refused, "code") == "forbidden"
        assert "was switched off by" in text(refused)
        assert "was switched off by" in text(await held)

        async with connected(shop, key, mode) as latecomer:
            with pytest.raises(MCPError, match="was switched off by"):
                await names(latecomer)
            switch(shop, order.name, True)
            await next_change(latecomer)
            assert "add" in await names(latecomer)
        assert not (await client.call_tool("add", SUM)).is_error
    assert ([call["status"] for call in order.calls()], order.runs()) == (["cancelled"], 0)


@pytest.mark.slow
def test_off_is_off_as_soon_as_another_process_has_said_so(shop, order):
    bot = shop.client(name=order.name)
    for verb, status in (("disable", 403), ("enable", 200)):
        shop.cli("key", verb, order.name)
        assert bot.post("/api/v1/calls", json={"tool": "add", "arguments": SUM}).status_code == status
