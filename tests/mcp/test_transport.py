import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.mcp_clients import connected, meta, names, text
from tests.support.waiting import eventually, wait_until
from toolhub.core import limits

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.mark.parametrize(
    ("headers", "status", "cause"),
    [
        ({"Authorization": "Basic abc"}, 401, "Authorization: Bearer KEY"),
        ({"Authorization": "Bearer thk_wrong"}, 401, "unknown"),
        ({"Host": "elsewhere.example"}, 403, "TOOLHUB_URL"),
        ({"Origin": "http://localhost.elsewhere.example"}, 403, "localhost.elsewhere.example"),
        ({"Origin": "null"}, 403, "'null'"),
    ],
)
def test_a_request_from_a_stranger_is_refused_with_the_cause(shop, headers, status, cause):
    reply = shop.admin.post("/mcp", json=PING, headers=headers)
    assert (reply.status_code, "WWW-Authenticate" in reply.headers) == (status, status == 401)
    assert cause in reply.json()["error"]["message"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_past_the_limit_is_refused_with_the_limit(shop, chunked):
    body = b" " * (limits.REQUEST_BYTES + 1)
    reply = shop.admin.post("/mcp", content=iter([body]) if chunked else body)
    assert (reply.status_code, "4 MiB" in reply.json()["error"]["message"]) == (413, True)


def test_arguments_that_are_no_json_object_make_no_card(shop, session_at, order):
    session = session_at(shop)
    result = session.ask("tools/call", name="refund", arguments=order.arguments | {"amount": float("nan")})
    assert result["result"]["_meta"]["dev.toolhub/code"] == "invalid_arguments"
    assert "error" in session.ask("tools/call", name="refund", arguments=[])
    assert (order.calls("pending"), order.runs()) == ([], 0)


def test_null_arguments_are_none(shop, session_at):
    result = session_at(shop).ask("tools/call", name="echo", arguments=None)["result"]
    assert (result["isError"], result["structuredContent"]) == (False, {})


@pytest.mark.parametrize(
    ("accept", "form"),
    [
        ("application/json", "application/json"),
        ("application/json, text/event-stream;q=0", "application/json"),
        ("text/event-stream", "text/event-stream"),
        ("", "text/event-stream"),
    ],
)
@pytest.mark.parametrize(("hold", "meta"), [(600, {}), (25, {"progressToken": 1})])
def test_an_answer_comes_in_a_form_that_the_client_accepts(shop, session_at, accept, form, hold, meta):
    session = session_at(shop, hold_seconds=hold)
    call = session.message("tools/call", name="echo", arguments={"said": "hello"}, _meta=meta)
    reply = session.http.post("/mcp", json=call, headers={"Accept": accept})
    assert (reply.status_code, reply.headers["Content-Type"].partition(";")[0]) == (200, form)
    assert "hello" in reply.text


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000, b'{"method": [], "params": 1}'], ids=len
)
def test_a_body_that_is_no_request_is_a_protocol_error(shop, session_at, body):
    reply = session_at(shop).http.post("/mcp", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["error"]["code"] in (-32700, -32600, -32602)) == (400, True)


def test_revoking_a_key_ends_its_stream_and_its_held_call(shop, session_at, order):
    session = session_at(shop, hold_seconds=600)
    with (
        session.http.stream("GET", "/mcp") as standing,
        session.stream("tools/call", name="refund", arguments=order.arguments) as held,
    ):
        wait_until(lambda: order.calls("pending"))
        shop.admin.delete(f"/api/v1/keys/{session.name}").raise_for_status()
        assert (standing.status_code, list(session.messages(standing))) == (200, [])
        (answer,) = session.messages(held)
    assert "revoked" in answer["result"]["content"][0]["text"]
    assert session.http.post("/mcp", json=PING).status_code == 401


def test_suspending_its_owner_from_another_process_does_the_same_until_a_restore(shop, session_at, order):
    session = session_at(shop, hold_seconds=600)
    shop.admin.patch(f"/api/v1/keys/{session.name}", json={"owner": "operator-person"}).raise_for_status()
    with (
        session.http.stream("GET", "/mcp") as standing,
        session.stream("tools/call", name="refund", arguments=order.arguments) as held,
    ):
        wait_until(lambda: order.calls("pending"))
        shop.cli("user", "suspend", "operator-person")
        assert (standing.status_code, list(session.messages(standing))) == (200, [])
        (answer,) = session.messages(held)
    assert "its owner 'operator-person' is suspended" in answer["result"]["content"][0]["text"]
    assert session.http.post("/mcp", json=PING).status_code == 401
    shop.admin.patch("/api/v1/people/operator-person", json={"role": "viewer", "active": True})
    assert session.http.post("/mcp", json=PING).status_code == 403
    shop.admin.patch("/api/v1/people/operator-person", json={"role": "operator"})
    assert session.http.post("/mcp", json=PING).status_code == 200


async def test_a_subscription_ends_when_its_key_expires(shop):
    key = shop.client(name="expiring").key
    async with connected(shop, key) as client, client.listen(tools_list_changed=True) as events:
        soon = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
        shop.admin.patch("/api/v1/keys/expiring", json={"expires_at": soon}).raise_for_status()
        assert [event async for event in events] == []


@pytest.mark.slow
async def test_shutdown_ends_streams_and_holds_but_lets_a_running_call_answer(
    start_server, plugins, order_at
):
    server = start_server(plugins=plugins)
    key, order = server.client(hold_seconds=600).key, order_at(server)
    async with (
        connected(server, key, "legacy") as old,
        connected(server, key, "auto") as new,
        new.listen(tools_list_changed=True) as events,
    ):
        await names(old), await names(new)
        held = asyncio.create_task(new.call_tool("refund", order.arguments))
        running = asyncio.create_task(old.call_tool("ship", order.arguments))
        await eventually(lambda: order.calls("pending") and order.runs())
        server.process.terminate()
        assert [event async for event in events] == []
        assert meta(await held, "status") == "pending"
        order.let_ship()
        assert text(await running) == "shipped"
        await eventually(lambda: server.process.poll() is not None)
    assert "ERROR" not in server.output
