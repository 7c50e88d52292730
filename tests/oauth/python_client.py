"""Connects the Python SDK's client with no key. Prints the address for the browser, and then what it saw."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def open_url(address):
    print(address, flush=True)


async def main(url, name, negotiation, **others):
    auth = BrowserAuth(name, open_url=open_url)
    stored = auth.for_server(url)
    seen = {"answers": [], "tokens": []}
    async with (
        httpx2.AsyncClient(auth=auth, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=negotiation) as client,
    ):
        seen["revision"] = client.protocol_version
        seen["tools"] = [tool.name for tool in (await client.list_tools()).tools]
        for turn in range(3):
            if turn:  # as if its access token had run out
                await stored.set_tokens((await stored.get_tokens()).model_copy(update={"expires_at": 1}))
            result = await client.call_tool("echo", {"text": name})
            seen["answers"].append(result.content[0].text)
            tokens = await stored.get_tokens()
            seen["tokens"] += [tokens.access_token, tokens.refresh_token]
    print(json.dumps(seen))


asyncio.run(main(**json.loads(sys.argv[1])))
