"""`toolhub mcp`, started as a desktop client starts it."""

import asyncio

import pytest
from mcp import MCPError, StdioServerParameters, stdio_client

from tests.support.mcp_clients import listening, meta, names, next_change, text
from tests.support.servers import TOOLHUB, free_port
from tests.support.waiting import eventually


def bridged(server, key, mode, folder, *options):
    command = StdioServerParameters(
        command=TOOLHUB[0],
        args=[*TOOLHUB[1:], "mcp", "--url", server.url, *options],
        env={"TOOLHUB_KEY": key},
        cwd=folder,
    )
    return listening(stdio_client(command), mode)


async def test_a_stdio_client_gets_all_that_an_http_client_gets(shop, mode, order, tmp_path):
    key, heard = shop.client(hold_seconds=0, namespaces=["shop", "lab", "fans"]).key, []

    async def hear(done, total, message):
        heard.append(done)

    async with bridged(shop, key, mode, tmp_path) as client:
        assert (await names(client))[0] == "refund"
        counted = await client.call_tool(
            "count", progress_callback=hear, meta={"dev.toolhub/run-id": "run-3"}
        )
        assert (counted.structured_content, heard) == ({"run": "run-3"}, [1, 2])
        assert (await client.call_tool("echo", {"a": None})).structured_content == {"a": None}
        assert text(await client.call_tool("primes")) == "[2, 3]"
        with pytest.raises(MCPError, match="Did you mean 'refund'"):
            await client.call_tool("refnud")

        pending = await client.call_tool("refund", order.arguments)
        order.decide("approve")
        result = await client.call_tool("toolhub_wait", {"call_id": meta(pending, "call-id")})
        assert (result.structured_content, order.runs()) == ({"refunded": 10}, 1)

        for enabled in (False, True):
            shop.admin.patch("/api/v1/tools/fan", json={"enabled": enabled}).raise_for_status()
            await next_change(client)
            assert ("fan" in await names(client)) is enabled
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
async def test_the_bridge_outlives_its_hub_and_says_what_became_of_each_call(
    start_server, plugins, order_at, tmp_path
):
    server = start_server(plugins=plugins)
    key, order = server.client().key, order_at(server)
    async with bridged(server, key, "legacy", tmp_path) as client:
        running = asyncio.create_task(client.call_tool("ship", order.arguments))
        await eventually(order.runs)
        server.kill()
        assert meta(await running, "code") == "interrupted"
        assert meta(await client.call_tool("add", {"a": 1, "b": 2}), "code") == "unavailable"
        await asyncio.to_thread(server.start)
        await next_change(client)
        assert (text(await client.call_tool("add", {"a": 1, "b": 2})), order.runs()) == ("3", 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("url", "key", "cause"),
    [
        ("{hub}", "thk_wrong", "This key is unknown"),
        ("{hub}", "clé", "That is no key"),
        ("{hub}/tools", "thk_wrong", "/tools/mcp answered"),
        ("http://127.0.0.1:{free}", "thk_wrong", "No hub answers"),
        ("127.0.0.1:{free}", "thk_wrong", "must look like"),
        ("http://127.0.0.1:port", "thk_wrong", "must look like"),
    ],
)
def test_a_bridge_that_cannot_work_ends_with_the_cause(shop, url, key, cause):
    done = shop.cli(
        "mcp", "--url", url.format(hub=shop.url, free=free_port()), "--key", key, check=False, input=""
    )
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False), done.stderr
    assert cause in done.stderr.splitlines()[-1]
