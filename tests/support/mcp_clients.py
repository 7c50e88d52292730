"""The Python SDK's client, connected as a user connects it."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

REVISIONS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@asynccontextmanager
async def connected(server, key, mode="auto", headers=None):
    headers = {"Authorization": f"Bearer {key}"} | (headers or {})
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False, verify=False) as http:
        transport = streamable_http_client(
            f"{server.url}/mcp", http_client=http, max_sse_event_size=None, keep_open_on_network_error=True
        )
        async with listening(transport, mode) as client:
            yield client


@asynccontextmanager
async def listening(transport, mode):
    """A client whose `changes` queue gets an item for each `list_changed`."""
    changes = asyncio.Queue()

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification):
            changes.put_nowait(message)

    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(Client(transport, mode=mode, message_handler=hear))
        assert client.protocol_version == REVISIONS[mode]
        if mode == "auto":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        client.changes = changes
        yield client


async def names(client, **options):
    return [tool.name for tool in (await client.list_tools(**options)).tools]


async def next_change(client):
    await asyncio.wait_for(client.changes.get(), 30)


def text(result):
    return "\n".join(block.text for block in result.content)


def meta(result, name):
    return result.meta.get(f"dev.toolhub/{name}")
