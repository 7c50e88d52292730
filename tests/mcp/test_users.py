"""The user of a call over MCP. Users who share a key and a session never share a call."""

from base64 import b64encode

import pytest

from tests.mcp.test_bridge import bridged
from tests.mcp.test_older_revisions import request
from tests.support.mcp_clients import connected, meta, text


def named(user, **more):
    return {f"dev.toolhub/{name}": value for name, value in (more | {"user": user}).items()}


async def test_users_of_one_session_share_no_call_and_collect_only_their_own(shop, mode, order):
    async with connected(shop, shop.client(hold_seconds=0).key, mode, {"Toolhub-User": "cy"}) as client:
        ids = [
            meta(await client.call_tool("refund", order.arguments, meta=said), "call-id")
            for said in (None, named("di"), named("cy"))
        ]
        assert {call["user"]: call["id"] for call in order.calls()} == {"cy": ids[2], "di": ids[1]}
        shop.admin.post(f"/api/v1/calls/{ids[0]}/approve").raise_for_status()

        other = await client.call_tool("toolhub_wait", {"call_id": ids[0]}, meta=named("di"))
        assert (meta(other, "code"), other.structured_content) == ("not_found", None)
        own = await client.call_tool("toolhub_wait", {"call_id": ids[0]})
        assert own.structured_content == {"refunded": 10}

        keyed = [
            await client.call_tool("echo", {}, meta=named(user, **{"idempotency-key": "k"}))
            for user in ("cy", "di")
        ]
        assert [meta(each, "code") for each in keyed] == [None, "idempotency_conflict"]
        wrong = await client.call_tool("echo", {}, meta=named({"id": 7}))
        assert (meta(wrong, "code"), "'user'" in text(wrong)) == ("invalid_input", True)
        shop.admin.post(f"/api/v1/calls/{ids[1]}/deny")


@pytest.mark.parametrize(
    ("sent", "user"),
    [
        ("山田 Zoë".encode(), "山田 Zoë"),
        ("Josè".encode("latin-1"), "Josè"),
        (b"=?base64?" + b64encode("山田".encode()) + b"?=", "山田"),
    ],
)
def test_a_header_may_hold_any_name_and_each_call_of_a_batch_its_own(shop, order, sent, user):
    batch = [
        request(1, "tools/call", name="echo", arguments=order.arguments),
        request(2, "tools/call", name="echo", arguments=order.arguments, _meta=named("di")),
    ]
    shop.client().post("/mcp", json=batch, headers={b"Toolhub-User": sent}).raise_for_status()
    assert {call["user"] for call in order.calls()} == {user, "di"}


def test_a_header_that_only_looks_like_base64_runs_nothing(shop, order):
    call = request(1, "tools/call", name="echo", arguments=order.arguments)
    reply = shop.client().post("/mcp", json=call, headers={"Toolhub-User": "=?base64?!?="})
    assert ("The header Toolhub-User does not hold" in reply.text, order.calls()) == (True, [])


async def test_the_bridge_names_its_user_unless_a_call_does(shop, order, tmp_path):
    async with bridged(shop, shop.client().key, "legacy", tmp_path, "--user", "Zoë") as client:
        for said in (None, named("di")):
            await client.call_tool("echo", order.arguments, meta=said)
    assert [call["user"] for call in order.calls()] == ["di", "Zoë"]


async def test_a_model_hears_how_many_have_approved_and_of_an_edit_only_once_all_have(shop, order):
    people = [shop.client("approver", owner=f"{role}-person") for role in ("approver", "operator")]
    rule = {"effect": "ask", "tool": "refund", "test": f'input == "{order.name}"', "approvals": 2}
    rule_id = shop.admin.post("/api/v1/rules", json=rule).json()["id"]
    async with connected(shop, shop.client(hold_seconds=0).key) as client:
        said = named("cy", input=order.name)
        path = (
            f"/api/v1/calls/{meta(await client.call_tool('refund', order.arguments, meta=said), 'call-id')}"
        )
        people[0].post(f"{path}/approve", json={"arguments": order.arguments | {"amount": 3}})
        pending = await client.call_tool("refund", order.arguments, meta=said)
        assert "Approvals so far: 1 of 2. It has not failed." in text(pending)
        assert ("-person" in text(pending), "changed" in text(pending)) == (False, False)

        people[1].post(f"{path}/approve")
        ended = await client.call_tool("refund", order.arguments, meta=said)
        assert (ended.structured_content, meta(ended, "arguments")["amount"]) == ({"refunded": 3}, 3)
    shop.admin.delete(f"/api/v1/rules/{rule_id}")
