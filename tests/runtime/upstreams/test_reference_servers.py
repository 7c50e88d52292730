"""npm's reference servers, behind a real hub, used by a real MCP client."""

import asyncio

import pytest

from tests.support import mcp_clients
from tests.support.node import npm_command
from tests.support.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
VERSION = "2026.8.31"


@pytest.fixture(scope="module")
def hub_server(module_servers):
    server = module_servers()
    (server.folder / "shared").mkdir()
    for name, arguments in (("filesystem", ["shared"]), ("everything", ["stdio"])):
        command = npm_command(f"@modelcontextprotocol/server-{name}", VERSION, f"mcp-server-{name}")
        server.cli("upstream", "add", name, "--", *command, *arguments)
    return server


@pytest.fixture(params=mcp_clients.REVISIONS)
def connect(hub_server, request):
    return lambda: mcp_clients.connected(hub_server, hub_server.client().key, request.param)


async def test_a_write_through_server_filesystem_waits_for_approval(hub_server, connect, tmp_path):
    admin, file = hub_server.admin, hub_server.folder / "shared" / f"{tmp_path.name}.txt"
    async with connect() as client:
        arguments = {"path": str(file), "content": "approved text"}
        writing = asyncio.create_task(client.call_tool("filesystem__write_file", arguments))
        (card,) = await eventually(lambda: admin.get("/api/v1/calls?status=pending").json()["items"])
        assert not file.exists()

        admin.post(f"/api/v1/calls/{card['id']}/approve", json={}).raise_for_status()
        assert not (await writing).is_error
        read = await client.call_tool("filesystem__read_text_file", {"path": str(file)})
        assert mcp_clients.text(read) == file.read_text() == "approved text"


async def test_server_everything_passes_each_kind_of_result_and_progress(hub_server, connect):
    steps = []

    async def progress(done, total, message):
        steps.append((done, total))

    async with connect() as client:

        async def call(tool, **arguments):
            return await client.call_tool(f"everything__{tool}", arguments, progress_callback=progress)

        assert "is 5" in mcp_clients.text(await call("get-sum", a=2, b=3))
        assert "temperature" in (await call("get-structured-content", location="Chicago")).structured_content
        kinds = {
            "get-tiny-image": "image",
            "get-resource-links": "resource_link",
            "get-resource-reference": "resource",
        }
        for tool, kind in kinds.items():
            assert kind in [block.type for block in (await call(tool)).content]
        await call("trigger-long-running-operation", duration=1, steps=2)
        assert (1, 2) in steps

    everything = hub_server.admin.get("/api/v1/upstreams/everything").json()
    assert (everything["status"], everything["held"]) == ("connected", 0)
    assert all("MCP task" in tool["problem"] for tool in everything["tools"] if tool["problem"])
