import json

import pytest
from mcp import MCPError

from tests.mcp.shop import ODD, RECEIPT
from tests.support.mcp_clients import connected, meta, names, next_change
from toolhub.core.text.snippets import snippets


def switch(server, path, **settings):
    server.admin.patch(f"/api/v1/{path}", json=settings).raise_for_status()


async def test_a_key_sees_its_own_tools_in_priority_order_on_one_page(shop, mode):
    async with connected(shop, shop.client(namespaces=["shop"]).key, mode) as client:
        listed = await client.list_tools()
        outside = await client.call_tool("echo")
    refund, add, wait = listed.tools
    assert (refund.name, add.name, wait.name, listed.next_cursor) == ("refund", "add", "toolhub_wait", None)
    assert refund.output_schema == RECEIPT
    assert (add.title, add.description, add.annotations.read_only_hint) == ("Add", "Add two numbers.", True)
    assert meta(outside, "code") == "forbidden"


@pytest.mark.parametrize("settings", [{"namespaces": []}, {"role": "viewer"}])
async def test_a_key_that_may_call_nothing_sees_nothing(shop, settings):
    async with connected(shop, shop.client(**settings).key) as client:
        assert await names(client) == []
        assert meta(await client.call_tool("add", {"a": 1, "b": 1}), "code") == "forbidden"


async def test_odd_schemas_list_and_run(shop, mode):
    async with connected(shop, shop.client(namespaces=["odd"]).key, mode) as client:
        assert await names(client) == [*ODD, "badly_described", "toolhub_wait"]
        for name, (_, arguments) in ODD.items():
            assert (await client.call_tool(name, arguments)).structured_content == arguments, name
        assert not (await client.call_tool("badly_described")).is_error


async def test_old_spellings_are_listed_rewritten(shop, mode):
    async with connected(shop, shop.client(namespaces=["old"]).key, mode) as client:
        listed = (await client.list_tools()).tools[0]
    meant = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
    assert listed.input_schema == listed.output_schema == meant


async def test_cursors_snippet_gets_names_that_fit_beside_the_servers_and_they_run(shop, mode):
    key = shop.client(namespaces=["odd"]).key
    (snippet,) = (each.text for each in snippets(shop.url, key, 25) if each.client == "Cursor")
    ((server, entry),) = json.loads(snippet)["mcpServers"].items()
    async with connected(shop, key, mode, entry["headers"]) as client:
        listed = await names(client)
        assert max(len(server + name) for name in listed) < 60
        (alias,) = (name for name in listed if name.startswith("long"))
        assert {"defs", "toolhub_wait"} <= set(listed)
        result = await client.call_tool(alias)
    call = shop.admin.get(f"/api/v1/calls/{meta(result, 'call-id')}").json()
    assert (call["tool"], call["status"]) == ("long" * 20, "succeeded")


async def test_a_limit_on_names_leaves_room_for_a_name(shop):
    async with connected(shop, shop.client().key) as client:
        with pytest.raises(MCPError, match=r"longest-name.*20"):
            await client.list_tools(meta={"dev.toolhub/longest-name": 5})


async def test_conditions_see_the_mode_in_a_header_or_in_meta(shop, mode):
    key = shop.client(namespaces=["gated"]).key
    async with connected(shop, key, mode, {"Toolhub-Mode": "executing"}) as client:
        assert "deploy" in await names(client)
        assert not (await client.call_tool("deploy")).is_error
        planning = {"dev.toolhub/mode": "planning"}
        assert await names(client, meta=planning) == []
        assert meta(await client.call_tool("deploy", meta=planning), "code") == "condition_failed"
        with pytest.raises(MCPError, match="token-budget"):
            await client.list_tools(meta={"dev.toolhub/token-budget": "plenty"})


@pytest.mark.parametrize(
    ("settings", "offered"),
    [({}, False), ({"trusted": True}, True), ({"trusted": True, "attributes": {"team": "sales"}}, False)],
)
async def test_only_a_trusted_key_vouches_for_itself(shop, settings, offered):
    claim = {"dev.toolhub/custom": {"team": "ops"}}
    async with connected(shop, shop.client(**settings).key) as client:
        assert ("purge" in await names(client, meta=claim)) is offered
        assert (await client.call_tool("purge", meta=claim)).is_error is not offered


async def test_only_a_key_whose_list_changed_is_told(shop, mode):
    async with (
        connected(shop, shop.client(namespaces=["lamps"]).key, mode) as lamps,
        connected(shop, shop.client(namespaces=["fans"]).key, mode) as fans,
    ):
        assert lamps.server_capabilities.tools.list_changed
        switch(shop, "tools/fan", timeout=30 + len(mode))  # no part of a list
        switch(shop, "namespaces/lamps", enabled=False)
        await next_change(lamps)
        assert await names(lamps) == []
        assert meta(await lamps.call_tool("lamp"), "code") == "disabled"
        switch(shop, "namespaces/lamps", enabled=True)
        await next_change(lamps)
        assert "lamp" in await names(lamps)
        assert fans.changes.empty()


async def test_the_end_of_a_timed_switch_is_told(shop):
    key = shop.client(namespaces=["lamps"]).key
    async with connected(shop, key, "legacy") as old, connected(shop, key, "auto") as new:
        switch(shop, "tools/lamp", enabled=False, seconds=1.5)
        for client in (old, new, old, new):
            await next_change(client)
        assert "lamp" in await names(old)
