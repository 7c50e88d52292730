"""Upstreams through real hubs: REST, MCP, and two processes on one database."""

import pytest

from tests.support import mcp_clients
from tests.support.upstreams.fakes import spec
from tests.support.upstreams.odd_tools import ODD_NAMES, ODD_SCHEMAS
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
UPSTREAMS = "/api/v1/upstreams"


@pytest.fixture(scope="module")
def pair(module_servers):
    project = module_servers.project()
    servers = [module_servers(beside=project, wait=False) for _ in range(2)]
    for server in servers:
        wait_until(server.is_ready, 90)
    servers[1]._admin = servers[1].client_for(servers[0].admin.key)
    return servers


def call(server, tool, **arguments):
    return server.admin.post("/api/v1/calls", json={"tool": tool, "arguments": arguments}).json()


def add(server, name, upstream, **fields):
    reply = server.admin.post(UPSTREAMS, json={"name": name, "url": upstream.url} | fields)
    assert reply.status_code == 201, reply.text
    return reply.json()


def test_each_change_holds_in_both_processes_as_soon_as_it_returns(pair, fake):
    first, second = pair
    upstream = fake("work")
    first.cli("upstream", "add", "shared", "--", *upstream.command)
    assert [call(each, "shared__work")["status"] for each in pair] == ["succeeded"] * 2
    assert len(upstream.logged("pids")) == 2

    upstream.offer(spec("work", description="Changed."), "new")
    tools = first.admin.post(f"{UPSTREAMS}/shared/reconnect").json()["tools"]
    assert [call(each, "shared__work")["code"] for each in pair] == ["disabled"] * 2
    held = first.admin.get("/api/v1/audit", params={"kind": "upstream:held", "name": "shared"}).json()[
        "items"
    ]
    assert len(held) == 1

    stale = first.admin.post(f"{UPSTREAMS}/shared/accept", json={"tools": {"shared__work": "other"}})
    assert stale.status_code == 409
    reviewed = {tool["name"]: tool["change"]["digest"] for tool in tools}
    first.admin.post(f"{UPSTREAMS}/shared/accept", json={"tools": reviewed}).raise_for_status()
    assert call(second, "shared__new")["status"] == "succeeded"

    first.admin.patch(f"{UPSTREAMS}/shared", json={"enabled": False})
    assert call(second, "shared__work")["code"] == "disabled"
    first.admin.patch(f"{UPSTREAMS}/shared", json={"enabled": True})
    assert call(second, "shared__work")["status"] == "succeeded"

    assert first.admin.delete(f"{UPSTREAMS}/shared").status_code == 204
    assert call(second, "shared__work")["code"] == "unknown_tool"
    wait_until(lambda: not upstream.living)


def test_a_change_that_one_process_saw_accepted_is_usable_through_the_other(pair, fake):
    first, second = pair
    upstream = fake("work", "poke", http=True)
    add(first, "split", upstream, auto_accept=True)
    upstream.offer(spec("work", description="Newer."), "poke")
    call(first, "split__poke", reply={"error": {"code": 1, "message": "This makes it list again."}})
    wait_until(lambda: second.admin.get("/api/v1/tools/split__work").json()["description"] == "Newer.")
    first.admin.patch(f"{UPSTREAMS}/split", json={"auto_accept": True})  # returns once both hold the new pin

    assert call(second, "split__work")["status"] == "succeeded"
    second.admin.delete(f"{UPSTREAMS}/split")


def test_rest_takes_no_command_shows_no_credential_and_minds_roles(pair, fake):
    server, upstream = pair[0], fake("work", http=True, token="a-long-token")
    for body in ({"command": ["true"]}, {"transport": "stdio"}, {"name": "a/b"}, {"url": "file:///etc"}):
        assert server.admin.post(UPSTREAMS, json={"name": "a", "url": upstream.url} | body).status_code == 422
    secret = {"url": f"{upstream.url}?key=a-long-token", "headers": {"Authorization": "Bearer a-long-token"}}
    assert add(server, "private", upstream, **secret)["status"] == "connected"

    operator, outsider = server.client("operator"), server.client("operator", namespaces=["other"])
    assert operator.patch(f"{UPSTREAMS}/private", json={"auto_accept": True}).json()["auto_accept"]
    refused = [
        operator.patch(f"{UPSTREAMS}/private", json={"auto_accept": False, "headers": {}}),
        operator.delete(f"{UPSTREAMS}/private"),
        outsider.post(f"{UPSTREAMS}/private/reconnect"),
        server.client("agent").get(UPSTREAMS),
    ]
    assert [reply.status_code for reply in refused] == [403] * 4
    assert outsider.get(UPSTREAMS).json()["items"] == []
    shown = [server.admin.get(f"/api/v1/{path}").text for path in ("upstreams/private", "state", "audit")]
    assert '"auto_accept": true' in shown[0]
    assert "a-long-token" not in "".join(shown) + server.output
    server.admin.delete(f"{UPSTREAMS}/private")


@pytest.mark.parametrize("mode", mcp_clients.REVISIONS)
async def test_an_mcp_client_lists_and_runs_the_odd_tools(pair, fake, mode):
    server = pair[0]
    odd = [spec(name, inputSchema=schema) for name, (schema, _) in ODD_SCHEMAS.items()]
    tools = add(server, mode, fake(*odd, *ODD_NAMES, http=True))["tools"]

    async with mcp_clients.connected(server, server.client(namespaces=[mode]).key, mode) as client:
        assert await mcp_clients.names(client) == [*(tool["name"] for tool in tools), "toolhub_wait"]
        for tool in tools:
            arguments = ODD_SCHEMAS.get(tool["remote_name"], (None, {}))[1]
            result = await client.call_tool(tool["name"], arguments)
            assert (mcp_clients.text(result), result.structured_content) == (tool["remote_name"], arguments)
    server.admin.delete(f"{UPSTREAMS}/{mode}")


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_silent_upstream_delays_no_start_and_a_stubborn_one_ends_with_its_hub(start_server, fake, end):
    project, upstream = start_server.project(), fake("work")
    project.cli("upstream", "add", "up", "--", *upstream.command)
    upstream.offer("work", mute=True, stubborn=True, has_child=True)

    server = start_server(beside=project)
    assert server.admin.get(f"{UPSTREAMS}/up").json()["status"] == "connecting"
    wait_until(lambda: len(upstream.living) == 2)
    getattr(server, end)()
    wait_until(lambda: not upstream.living)
