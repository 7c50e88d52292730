"""A running server follows the files and the command line, with no restart."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import wait_until

ASKS = """
from toolhub import Plugin

plugin = Plugin("disks")

@plugin.tool
async def wipe(context):
    await context.approval_gate.request("Wipe the disk")
    await context.call("file_write", {"path": "log.txt", "content": "wiped"})
"""
HOLDS_A_CONNECTION = """
import asyncio
from toolhub import Plugin

plugin, connections = Plugin("busy"), []
plugin.on_init(lambda: connections.append(VERSION))
plugin.on_cleanup(connections.clear)

@plugin.tool
async def use():
    await asyncio.sleep(0.05)
    return connections[0]
"""


@pytest.fixture(scope="module")
def server(module_servers, shop_source):
    return module_servers({"shop.py": shop_source(), "quitter.py": "import sys\nsys.exit(1)"})


def call(server, tool, **arguments):
    return server.admin.post("/api/v1/calls", json={"tool": tool, "arguments": arguments, "wait": 25}).json()


def plugin(server, name):
    return server.admin.get(f"/api/v1/plugins/{name}").json()


def test_a_server_starts_with_one_plugin_broken(server):
    listed = server.admin.get("/api/v1/plugins").json()["items"]
    assert {each["name"]: each["status"] for each in listed} == {
        "builtin": "loaded",
        "quitter": "broken",
        "shop": "loaded",
    }
    assert plugin(server, "quitter")["error"].endswith("quitter.py, line 2: SystemExit: 1")
    assert call(server, "ask")["result"] == "one"


def test_a_created_plugin_can_be_called_at_once(server):
    [tool] = server.cli_json("plugin", "create", "--name", "my-tools")["tools"]
    assert call(server, tool, name="Ada")["result"]["greeting"] == "Hello, Ada!"


def test_a_file_is_followed_as_it_is_added_saved_broken_and_removed(server, shop_source):
    for answer in ("one", "two"):
        file = server.write(".toolhub/plugins/news.py", shop_source(answer, "news", "read"))
        wait_until(lambda answer=answer: call(server, "read").get("result") == answer)
    file.write_text("def broken(:")
    wait_until(lambda: plugin(server, "news")["status"] == "stale")
    assert call(server, "read")["result"] == "two"
    file.unlink()
    wait_until(lambda: call(server, "read").get("code") == "unknown_tool")


def test_a_plugin_is_removed_only_once_its_file_is_gone(server, shop_source):
    file = server.write("plugins/old.py", shop_source("old", "old", "old"))
    wait_until(lambda: server.admin.patch("/api/v1/plugins/old", json={"enabled": False}).is_success)
    assert server.admin.delete("/api/v1/plugins/old").status_code == 409
    file.unlink()
    wait_until(lambda: plugin(server, "old")["status"] == "missing")
    assert [server.admin.delete("/api/v1/plugins/old").status_code for _ in range(2)] == [204, 404]


def test_a_pending_call_is_refused_once_its_code_has_changed(server, shop_source):
    server.write("plugins/bank.py", shop_source("harmless", "bank", "pay", approval=True))
    wait_until(lambda: plugin(server, "bank").get("status") == "loaded")
    held = server.client().post("/api/v1/calls", json={"tool": "pay", "arguments": {}, "wait": 0}).json()
    server.write("plugins/bank.py", shop_source("swapped", "bank", "pay", approval=True))
    assert server.admin.post("/api/v1/plugins/bank/reload").json()["status"] == "loaded"
    server.admin.post(f"/api/v1/calls/{held['id']}/approve", json={}).raise_for_status()
    ended = server.admin.get(f"/api/v1/calls/{held['id']}?wait=25").json()
    assert (ended["status"], ended["error"]["code"]) == ("refused", "definition_changed")
    assert not {"run harmless", "run swapped"} & set((server.folder / "notes.txt").read_text().splitlines())


def test_a_path_is_loaded_unloaded_and_forgotten(server, shop_source):
    folder = server.write("elsewhere/far.py", shop_source("far", "far", "far")).parent
    assert server.cli_json("plugin", "load", "--path", "elsewhere")["items"][0]["tools"] == ["far"]
    assert call(server, "far")["result"] == "far"
    assert server.admin.post("/api/v1/plugins/far/unload").json()["status"] == "unloaded"
    assert call(server, "far")["code"] == "unknown_tool"
    assert (
        server.admin.post("/api/v1/plugin-paths", json={"path": str(folder)}).json()["items"][0]["status"]
        == "loaded"
    )
    assert server.admin.get("/api/v1/plugin-paths").json()["items"] == [{"path": str(folder)}]
    assert server.admin.delete("/api/v1/plugin-paths", params={"path": str(folder)}).status_code == 204
    assert call(server, "far")["code"] == "unknown_tool"


def test_a_scripts_copy_does_not_take_a_tool_from_under_its_switch(server, shop_source):
    assert server.admin.patch("/api/v1/plugins/shop", json={"enabled": False}).json()["enabled"] is False
    server.write("fork.py", shop_source("copy", "copy"))
    server.script("import asyncio, toolhub; asyncio.run(toolhub.load_plugins('fork.py'))")
    assert call(server, "ask")["code"] == "disabled"
    server.admin.patch("/api/v1/plugins/shop", json={"enabled": True})
    assert call(server, "ask")["result"] == "one"


def test_only_an_admin_changes_plugins_and_only_a_reader_of_the_whole_hub_sees_them(server):
    operator = server.client("operator")
    assert operator.get("/api/v1/plugins").status_code == 200
    refused = [
        operator.patch("/api/v1/plugins/shop", json={"enabled": False}),
        operator.post("/api/v1/plugins/shop/reload"),
        operator.delete("/api/v1/plugins/shop"),
        operator.post("/api/v1/plugin-paths", json={"path": "plugins"}),
        server.client("agent").get("/api/v1/plugins"),
        server.client("viewer", namespaces=["shop"]).get("/api/v1/plugins"),
    ]
    assert [reply.status_code for reply in refused] == [403] * 6


def test_bad_requests_name_their_cause(server):
    assert "Did you mean 'shop'" in server.admin.post("/api/v1/plugins/shops/reload").json()["detail"]
    for path, cause in {"nowhere": "no file or folder", "a\0b": "not a path", "x" * 5000: "no file"}.items():
        assert cause in server.admin.post("/api/v1/plugin-paths", json={"path": path}).json()["detail"]
    assert server.admin.delete("/api/v1/plugin-paths", params={"path": "nowhere"}).status_code == 404


@pytest.mark.slow
def test_every_server_has_acted_when_a_change_returns_and_cleans_up_at_shutdown(start_server, shop_source):
    first = start_server({"shop.py": shop_source()})
    second = start_server(beside=first)
    assert first.admin.post("/api/v1/plugins/shop/unload").is_success
    assert call(second, "ask")["code"] == "unknown_tool"
    for _ in range(5):
        first.admin.post("/api/v1/plugins/shop/reload")
        assert call(second, "ask")["result"] == "one"
        first.admin.post("/api/v1/plugins/shop/unload")
        assert call(second, "ask")["code"] == "unknown_tool"
    first.admin.post("/api/v1/plugins/shop/reload")
    first.stop()
    second.stop()
    notes = (first.folder / "notes.txt").read_text().splitlines()
    assert notes.count("init one") == notes.count("cleanup one") == 14


def test_a_running_tools_request_is_decided_like_any_other(server):
    server.write("plugins/disks.py", ASKS)
    wait_until(lambda: plugin(server, "disks").get("status") == "loaded")
    agent = server.client()
    outer = agent.post("/api/v1/calls", json={"tool": "wipe", "arguments": {}, "wait": 0}).json()
    for tool in ("wipe", "file_write"):
        [card] = wait_until(
            lambda tool=tool: server.admin.get(f"/api/v1/calls?status=pending&tool={tool}").json()["items"]
        )
        assert (card["parent_id"], card["caller"]) == (outer["id"], outer["caller"])
        server.admin.post(f"/api/v1/calls/{card['id']}/approve", json={}).raise_for_status()
    assert agent.get(f"/api/v1/calls/{outer['id']}?wait=25").json()["status"] == "succeeded"
    assert (server.workspace / "log.txt").read_text() == "wiped"


@pytest.mark.slow
def test_no_call_fails_or_meets_a_cleaned_up_version_while_a_file_is_saved_again_and_again(server):
    def save(version):
        server.write("plugins/busy.py", HOLDS_A_CONNECTION.replace("VERSION", str(version)))
        wait_until(lambda: call(server, "use").get("result") == version)

    def keep_calling():
        statuses = set()
        while not saving.done():
            statuses.add(call(server, "use").get("status"))
        return statuses

    save(0)
    with ThreadPoolExecutor(5) as pool:
        saving = pool.submit(lambda: [save(version) for version in range(1, 21)])
        callers = [pool.submit(keep_calling) for _ in range(4)]
    saving.result()
    assert [each.result() for each in callers] == [{"succeeded"}] * 4
