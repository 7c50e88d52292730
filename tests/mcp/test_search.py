"""A key that finds its tools by words."""

import json

import pytest
from mcp import MCPError

from tests.support.mcp_clients import connected, meta, names, next_change, text

OWN = ["toolhub_search", "toolhub_call", "toolhub_wait"]


async def found(client, query, meta=None, **more):
    result = await client.call_tool("toolhub_search", {"query": query, **more}, meta=meta)
    assert json.loads(text(result)) == result.structured_content
    return {tool["name"]: tool for tool in result.structured_content["tools"]}


def call(client, name, arguments=None, **options):
    return client.call_tool("toolhub_call", {"name": name, "arguments": arguments}, **options)


async def test_it_is_listed_a_few_tools_and_finds_and_calls_the_rest(shop, mode):
    async with connected(shop, shop.client(search=True, namespaces=["shop", "lab"]).key, mode) as client:
        assert await names(client) == ["refund", *OWN]
        add = (await found(client, "adding numbers"))["add"]
        assert (add["description"], add["inputSchema"]["required"]) == ("Add two numbers.", ["a", "b"])
        result = await call(client, "add", {"a": 1, "b": 2})
        assert text(await call(client, "primes")) == "[2, 3]"
    recorded = shop.admin.get(f"/api/v1/calls/{meta(result, 'call-id')}").json()
    assert (recorded["tool"], recorded["arguments"], text(result)) == ("add", {"a": 1, "b": 2}, "3")


async def test_it_finds_only_what_it_may_call(shop):
    executing = {"dev.toolhub/mode": "executing", "dev.toolhub/token-budget": 0}
    async with connected(shop, shop.client(search=True, namespaces=["gated"]).key) as client:
        assert await found(client, "deploy refund") == {}
        assert list(await found(client, "deploy refund", executing)) == ["deploy"]
        assert meta(await call(client, "refund", {"order": "A"}), "code") == "forbidden"
    async with connected(shop, shop.client(search=True, role="viewer").key) as client:
        assert await names(client) == []
        assert meta(await client.call_tool("toolhub_search", {"query": "add"}), "code") == "forbidden"


async def test_a_wrapped_call_waits_for_approval_and_a_direct_retry_joins_it(shop, order):
    async with connected(shop, shop.client(search=True, hold_seconds=0).key) as client:
        call_id = meta(await call(client, "refund", order.arguments), "call-id")
        assert meta(await client.call_tool("refund", order.arguments), "call-id") == call_id
        order.decide("approve")
        result = await call(client, "toolhub_wait", {"call_id": call_id})
    assert (result.structured_content, order.runs()) == ({"refunded": 10}, 1)


async def test_a_sloppy_call_is_understood_or_told_what_to_send(shop):
    async with connected(
        shop, shop.client(search=True).key, headers={"Toolhub-Longest-Name": "30"}
    ) as client:
        assert (await call(client, "echo", '{"a": 1}')).structured_content == {"a": 1}
        assert (await call(client, "echo", "")).structured_content == {}
        assert not (await call(client, "toolhub_call", {"name": "echo"})).is_error
        assert "Add two" in text(await call(client, "toolhub_search", {"query": "add"}))
        assert len(await found(client, "lab " * 100_000, limit="2")) == 2
        assert not (await call(client, *await found(client, "longlong"))).is_error
        assert "Did you mean 'refund'" in text(await call(client, "refnud"))
        for tool, arguments in [
            ("toolhub_call", {}),
            ("toolhub_call", {"name": "echo", "a": 1}),
            ("toolhub_call", {"name": "echo", "": 1}),
            ("toolhub_call", {"name": "echo", "arguments": "{oops"}),
            ("toolhub_call", {"name": "echo", "arguments": [1]}),
            ("toolhub_call", {"name": "toolhub_call"}),
            ("toolhub_search", {"query": 7}),
            ("toolhub_search", {"query": "add", "limit": 0}),
        ]:
            assert meta(await client.call_tool(tool, arguments), "code") == "invalid_arguments", arguments


async def test_a_key_is_told_when_it_is_given_search(shop):
    key = shop.client(name="late-searcher", namespaces=["fans"]).key
    async with connected(shop, key) as client:
        with pytest.raises(MCPError, match="no tool named"):
            await call(client, "fan")
        shop.admin.patch("/api/v1/keys/late-searcher", json={"search": True}).raise_for_status()
        assert not (await call(client, "fan")).is_error
        await next_change(client)
        assert await names(client) == OWN


@pytest.mark.parametrize("accept", ["application/json", "text/event-stream"])
def test_a_list_arrives_whole_in_either_form_whatever_its_id(shop, session_at, accept):
    session = session_at(shop, namespaces=["fans"])
    request = {"jsonrpc": "2.0", "id": '"tools":[]', "method": "tools/list"}
    with session.http.stream("POST", "/mcp", json=request, headers={"Accept": accept}) as response:
        answer = json.loads(response.read()) if "json" in accept else next(session.messages(response))
    assert answer["id"] == request["id"]
    assert [tool["name"] for tool in answer["result"]["tools"]] == ["fan", "toolhub_wait"]
