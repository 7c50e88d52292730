"""A plain call skips the SDK's transport. No client may be able to tell."""

import gc
import json
import re
from contextlib import asynccontextmanager
from unittest.mock import Mock

import httpx2
import pydantic_core
import pytest
from mcp.types.version import KNOWN_PROTOCOL_VERSIONS

from tests.support.collector import Caller
from toolhub import BreakerConfig, Tool
from toolhub.core.tools.results import ToolResult
from toolhub.mcp import answers, app, batches, envelope, shortcut
from toolhub.mcp.shortcut import Shortcut
from toolhub.runtime.controls import keys

MODERN = "2026-07-28"
REVISIONS = [None, *KNOWN_PROTOCOL_VERSIONS]
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
ROUTED = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
LINK = {"type": "resource_link", "uri": "file:///a", "name": "a", "unknown": 1}


def call(revision, name="work", arguments=None, *, meta=None, headers=None, params=None, **fields):
    meta, sent = meta or {}, {"Content-Type": "application/json", "Accept": "*/*"}
    if revision:
        sent["Mcp-Protocol-Version"] = revision
    if revision == MODERN:
        meta = {"io.modelcontextprotocol/protocolVersion": revision, CAPABILITIES: {}} | meta
        sent |= {"Mcp-Method": "tools/call", "Mcp-Name": str(name)}
    params = {"name": name, "arguments": arguments} | ({"_meta": meta} if meta else {}) | (params or {})
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params} | fields
    return {"content": json.dumps(message), "headers": sent | (headers or {})}


@pytest.fixture
def door(hub, operator, register):
    async def rich(arguments):
        return ToolResult.from_json(arguments)

    register(breaker=BreakerConfig(failure_threshold=99))
    register("routed", ROUTED)
    register("off", enabled=False)
    hub.tools.register(Tool("rich", execute=rich))
    key = keys.create_key(hub.database, operator, {"name": "bot", "role": "agent"})[1]

    @asynccontextmanager
    async def door():
        options = {"base_url": "http://localhost", "headers": {"Authorization": f"Bearer {key}"}}
        async with (
            app.lifespan(hub),
            httpx2.AsyncClient(transport=httpx2.ASGITransport(app.application), **options) as client,
        ):
            yield client

    return door


@pytest.fixture
def compare(monkeypatch):
    """Asserts that the door answers a request as the SDK alone does. True if it took the shortcut."""

    async def seen(client, request):
        response = await client.post("/mcp", **request)
        text = re.sub(r"\b[0-9a-f]{26}\b", "CALL", response.text)
        is_json = response.headers.get("content-type") == "application/json"
        return response.status_code, sorted(response.headers), json.loads(text) if is_json else text

    async def compare(client, request):
        read, calls = Shortcut.read, []
        with monkeypatch.context() as patch:
            patch.setattr(Shortcut, "read", lambda *given: calls.append(read(*given)) or calls[-1])
            ours = await seen(client, request)
            patch.setattr(Shortcut, "read", lambda *given: None)
            assert ours == await seen(client, request), request
        return any(calls)

    return compare


async def test_a_plain_call_takes_the_shortcut_and_gets_the_answer_that_the_sdk_gives(door, compare):
    async with door() as client:
        for revision in REVISIONS:
            for request in [
                call(revision),
                call(revision, "work", {"answer": {"é": None, "n": [1.5, 10**30]}}, id="a"),
                call(revision, "work", {"answer": [1]}, meta={"dev.toolhub/run-id": "r", "other": 1}),
                call(revision, "work", {"fail": True}),
                call(revision, "work", {"n": float("nan")}),
                call(revision, meta={"dev.toolhub/misspelt": 1}),
                call(revision, "rich", {"content": [LINK], "structuredContent": 1, "_meta": {"a": None}}),
                call(revision, "routed", {"region": "north"}, headers={"Mcp-Param-Region": "north"}),
                call(revision, "off"),
                call(revision, "unknown"),
                call(revision, "toolhub_wait", {"call_id": "none"}),
            ]:
                assert await compare(client, request), request


async def test_a_changing_trace_context_keeps_the_shortcut_and_one_entry_in_its_cache(door, compare):
    shortcut._remembered.cache_clear()
    async with door() as client:
        for traceparent in (Caller().traceparent, Caller().traceparent, 7):
            meta = {"traceparent": traceparent, "tracestate": f"a={traceparent}", "baggage": traceparent}
            assert await compare(client, call(MODERN, meta=meta))
    assert shortcut._remembered.cache_info().currsize == 1


async def test_anything_unusual_goes_to_the_sdk(door, compare):
    unusual = [
        call(revision, **odd)
        for revision in ("2025-11-25", MODERN)
        for odd in [
            *({"id": each} for each in (None, True, 1.5, [])),
            {"jsonrpc": "1.0"},
            {"result": {}},
            {"name": 7},
            {"arguments": [1]},
            {"arguments": ""},
            {"params": {"task": {}}},
            {"params": {"_meta": 1}},
            {"meta": {"progressToken": 1}, "arguments": {"a": 1}},
            {"meta": {"progressToken": 1}, "headers": {"Accept": "application/json"}},
            {"headers": {"Content-Type": "text/plain"}},
            {"headers": {"Accept": "text/html"}},
            {"headers": {"Mcp-Protocol-Version": "2030-01-01"}},
        ]
    ]
    unusual += [
        call(MODERN, meta={CAPABILITIES: 1}),
        call(MODERN, headers={"Mcp-Name": "off"}),
        call(MODERN, headers={"Mcp-Method": "ping"}),
        call(MODERN, "routed", {"region": "north"}),
        call(MODERN, "routed", {"region": "north"}, headers={"Mcp-Param-Region": "south"}),
    ]
    async with door() as client:
        for request in unusual:
            assert not await compare(client, request), request


async def test_a_fault_in_the_hub_is_told_alike(door, compare, monkeypatch):
    monkeypatch.setattr(answers, "answer", Mock(side_effect=KeyError("private")))
    async with door() as client:
        for revision in ("2025-11-25", MODERN):
            assert await compare(client, call(revision))


async def test_a_batch_passes_its_replies_on_unparsed(door, monkeypatch):
    monkeypatch.setattr(batches, "json", None)
    async with door() as client:
        response = await client.post("/mcp", json=[{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}])
    assert response.json()[0]["result"]["tools"]


async def test_only_arguments_may_hold_very_many_values(door):
    many = [{}] * 10_000
    async with door() as client:
        for request in [
            call(None, meta={"dev.toolhub/custom": {"a": many}}),
            call(None, arguments={"a": many}, method="ping"),
            call(None) | {"content": json.dumps([{"a": many}])},
        ]:
            response = await client.post("/mcp", **request)
            assert (response.status_code, "limit of 10,000 values" in response.text) == (413, True)
        long_text = call(None, meta={"dev.toolhub/input": "a, " * 100_000})
        assert not (await client.post("/mcp", **long_text)).json()["result"]["isError"]


@pytest.mark.parametrize("way", ["plain", "progress", "progress in 2026", "batch"])
async def test_arguments_are_parsed_once_and_freed_without_the_collector(door, runs, monkeypatch, way):
    meta = {"progressToken": 1} if "progress" in way else None
    revision = MODERN if "2026" in way else None
    parse, parsed = pydantic_core.from_json, []
    for module in (envelope, pydantic_core):
        monkeypatch.setattr(module, "from_json", lambda body: parsed.append(b"flood" in body) or parse(body))

    async def send(client, name):
        request = call(revision, name, {"items": [{"flood": [way, name]}] * 10_000}, meta=meta)
        if way == "batch":
            request["content"] = f"[{request['content']}]"
        return (await client.post("/mcp", **request)).text

    async with door() as client:
        assert '"isError":false' in await send(client, "work")
        assert (len(runs[0]["items"]), parsed.count(True)) == (10_000, 1)
        gc.disable()
        try:
            assert "disabled" in await send(client, "off")
            await client.post("/mcp", **call(revision))  # a thread holds its last job until the next
            kept = [each for each in gc.get_objects() if type(each) is list and each == [way, "off"]]
        finally:
            gc.enable()
    assert len(kept) < 1000
