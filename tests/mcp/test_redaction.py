import uuid

import pytest

from tests.support.mcp_clients import connected, meta, text

CARD = "4111111111111111"


@pytest.fixture
async def client(shop, mode):
    name = uuid.uuid4().hex
    spec = {"effect": "redact", "caller": name, "hide": ["card", "email"]}
    rule = shop.admin.post("/api/v1/rules", json=spec).raise_for_status().json()
    async with connected(shop, shop.client(name=name).key, mode) as client:
        await client.list_tools()  # from then on it checks results against their schemas
        yield client
    shop.admin.delete(f"/api/v1/rules/{rule['id']}")


async def test_blocks_and_structured_content_are_hidden(client):
    blocks = [{"type": "text", "text": f'{{"card": {CARD}}}'}]
    result = await client.call_tool("rich", {"content": blocks, "structuredContent": {"card": CARD}})
    assert (text(result), result.structured_content) == ('{"card": "[hidden]"}', {"card": "[hidden]"})
    assert (result.is_error, meta(result, "hidden")) == (False, 2)


async def test_a_result_fits_its_schema_or_the_model_is_told_why_not(client):
    fitting = await client.call_tool("customer", {"note": CARD, "number": 7})
    assert (fitting.is_error, fitting.structured_content) == (False, {"note": "[hidden]", "number": 7})
    for name, value in (("number", int(CARD)), ("mail", "ann@example.com")):
        result = await client.call_tool("customer", {name: value})
        assert (result.structured_content, meta(result, "status")) == (None, "succeeded")
        assert text(result).startswith(
            f'{{"{name}": "[hidden]"}}\nThe call succeeded. A rule put [hidden] in {name!r}'
        )
