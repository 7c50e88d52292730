import pytest
from mcp import MCPError, types

from tests.support.mcp_clients import connected, meta, text
from toolhub.core import limits

BLOCKS = [
    {"type": "text", "text": "héllo", "annotations": {"audience": ["user"]}},
    {"type": "image", "data": "aW1hZ2U=", "mimeType": "image/png"},
    {"type": "audio", "data": "c291bmQ=", "mimeType": "audio/wav"},
    {"type": "resource", "resource": {"uri": "shop://terms", "text": "No refunds."}},
    {"type": "resource_link", "uri": "shop://logo", "name": "logo"},
]


@pytest.fixture
async def client(shop, mode):
    async with connected(shop, shop.client().key, mode) as client:
        yield client


async def test_a_call_is_answered_and_recorded(shop, client):
    result = await client.call_tool("add", {"a": 1, "b": 2})
    assert (text(result), result.is_error) == ("3", False)
    call = shop.admin.get(f"/api/v1/calls/{meta(result, 'call-id')}").json()
    assert (call["status"], call["door"], call["result"]) == ("succeeded", "mcp", 3)


async def test_rich_results_pass_through(client):
    own = {"example.com/page": 2, "dev.toolhub/code": "denied"}
    result = await client.call_tool("rich", {"content": BLOCKS, "_meta": own})
    assert [block.model_dump(by_alias=True, exclude_none=True) for block in result.content] == BLOCKS
    assert (result.meta["example.com/page"], meta(result, "code")) == (2, None)

    structured = await client.call_tool("rich", {"structuredContent": {"stock": None}})
    assert (structured.content, structured.structured_content) == ([], {"stock": None})

    failed = await client.call_tool("rich", {"content": BLOCKS[:1], "isError": True})
    assert (failed.is_error, text(failed), meta(failed, "code")) == (True, "héllo", "tool_failed")

    malformed = await client.call_tool("rich", {"content": [{"type": "hologram"}]})
    assert "hologram" in text(malformed)


async def test_a_structured_result_that_is_no_object_fits_each_revision(client, mode):
    result = await client.call_tool("primes")
    assert (text(result), result.structured_content) == ("[2, 3]", [2, 3] if mode == "auto" else None)
    assert text(await client.call_tool("rich", {"structuredContent": [5]})) == (
        "" if mode == "auto" else "[5]"
    )


async def test_progress_and_the_run_id_pass_through(client):
    heard = []

    async def hear(done, total, message):
        heard.append((done, total))

    result = await client.call_tool("count", progress_callback=hear, meta={"dev.toolhub/run-id": "run-7"})
    assert (heard, result.structured_content) == ([(1, 2), (2, 2)], {"run": "run-7"})


async def test_a_failure_or_a_refusal_says_why(client):
    crashed = await client.call_tool("crash")
    assert (crashed.is_error, meta(crashed, "code")) == (True, "tool_failed")
    assert "out of stock" in text(crashed)

    answered = await client.call_tool("echo", {"error": "no such order", "tried": 2})
    assert (answered.is_error, text(answered)) == (True, '{"error": "no such order", "tried": 2}')

    invalid = await client.call_tool("add", {"a": 1})
    assert (meta(invalid, "code"), "'b'" in text(invalid)) == ("invalid_arguments", True)

    await client.call_tool("scarce")
    limited = await client.call_tool("scarce")
    assert meta(limited, "code") == "rate_limited"
    assert text(limited).endswith(f"Try again in {meta(limited, 'retry-after')} s.")

    with pytest.raises(MCPError, match="Did you mean 'refund'") as unknown:
        await client.call_tool("refnud")
    assert unknown.value.code == types.INVALID_PARAMS


async def test_an_idempotency_key_replays_and_a_misspelt_one_is_refused(client, order):
    order.let_ship()
    keyed = {"dev.toolhub/idempotency-key": order.name}
    first = await client.call_tool("ship", order.arguments, meta=keyed)
    second = await client.call_tool("ship", order.arguments, meta=keyed)
    assert (text(first), text(second), meta(second, "replayed")) == ("shipped", "shipped", True)
    assert meta(await client.call_tool("ship", {"order": "x"}, meta=keyed), "code") == "idempotency_conflict"
    misspelt = await client.call_tool("ship", order.arguments, meta={"dev.toolhub/idempotency_key": "k"})
    assert "'idempotency_key' is not a known field" in text(misspelt)
    assert order.runs() == 1


async def test_a_delivered_call_is_made_anew(client, order):
    order.let_ship()
    for _ in range(2):
        await client.call_tool("ship", order.arguments)
    assert order.runs() == 2


async def test_a_result_past_the_limit_is_cut_and_says_so(shop):
    async with connected(shop, shop.client().key) as client:
        result = await client.call_tool("letters", {"length": limits.RESULT_BYTES + 1})
    start, note = result.content
    assert (len(start.text), meta(result, "truncated")) == (limits.RESULT_BYTES, True)
    assert "its result was cut" in note.text


async def test_a_rules_denial_tells_the_model_not_to_resend(shop, client, order):
    rule = {"effect": "deny", "tool": "refund", "test": f'args.order == "{order.name}"', "reason": "Closed"}
    added = shop.admin.post("/api/v1/rules", json=rule).json()
    denied = await client.call_tool("refund", order.arguments)
    shop.admin.delete(f"/api/v1/rules/{added['id']}")
    assert text(denied).startswith("Do not send this same call again.")
    assert text(denied).endswith("A rule denies this call: Closed")
