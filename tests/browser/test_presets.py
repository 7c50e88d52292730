"""Free, Ask and Never in a browser, with the mouse alone."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.node import npm_command
from tests.support.upstreams.fakes import Fake

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]
VERSION = "2026.8.31"


def press(place, label):
    place.get_by_role("button", name=label, exact=True).click()


def pressed(place):
    return place.locator("[aria-pressed=true]")


def test_real_servers_reach_reads_free_writes_asked_and_one_never_with_no_typing(server, open_page):
    note = server.write("shared/note.txt", "hello")
    servers = {}
    for name, arguments in (("filesystem", [str(note.parent)]), ("memory", [])):
        program, *words = npm_command(f"@modelcontextprotocol/server-{name}", VERSION, f"mcp-server-{name}")
        servers[name] = {"command": program, "args": words + arguments}
    servers["memory"]["env"] = {"MEMORY_FILE_PATH": str(graph := server.folder / "graph.jsonl")}
    printed = server.cli(
        "upstream", "import", str(server.write("mcp.json", json.dumps({"mcpServers": servers})))
    )
    assert "will run unasked" in printed.stdout

    page = open_page(server, "/tools/")
    page.evaluate("addEventListener('keydown', () => console.error('A key was pressed.'))")
    for name in servers:
        group = page.locator(f"#group-{name} .group")
        press(group, "Writes")
        expect(pressed(group)).to_have_text("Writes")
    press(page.locator("#tool-filesystem__move_file"), "Never")
    for tool, preset in {
        "filesystem__move_file": "Never",
        "filesystem__create_directory": "Ask",
        "filesystem__read_text_file": "Free",
        "memory__create_entities": "Ask",
        "memory__read_graph": "Free",
    }.items():
        expect(pressed(page.locator(f"#tool-{tool}"))).to_have_text(preset)

    tools = [
        each for each in server.admin.get("/api/v1/tools").json()["items"] if each["namespace"] in servers
    ]
    assert len(tools) > 20
    assert {(each["access"], each["preset"]) for each in tools if each["enabled"]} == {
        ("read", "free"),
        ("write", "ask"),
    }
    agent = server.client()

    def call(tool, wait=30, **arguments):
        return agent.post("/api/v1/calls", json={"tool": tool, "arguments": arguments, "wait": wait}).json()

    assert "hello" in json.dumps(call("filesystem__read_text_file", path=str(note))["result"])
    assert call("memory__read_graph")["status"] == "succeeded"
    assert call("filesystem__move_file", source=str(note), destination=f"{note}.old")["code"] == "disabled"
    folder = note.parent / "new"
    held = [
        call("filesystem__create_directory", wait=0, path=str(folder)),
        call(
            "memory__create_entities",
            wait=0,
            entities=[{"name": "Ann", "entityType": "person", "observations": []}],
        ),
    ]
    assert [each["status"] for each in held] == ["pending", "pending"]
    assert (note.exists(), folder.exists(), graph.exists()) == (True, False, False)
    for each in held:
        server.admin.post(f"/api/v1/calls/{each['id']}/approve", json={}).raise_for_status()
        assert agent.get(f"/api/v1/calls/{each['id']}?wait=30").json()["status"] == "succeeded"
    assert folder.is_dir()
    assert "Ann" in graph.read_text()


def test_tools_without_hints_are_reviewed_and_set_in_bulk_while_another_page_follows(
    server, open_page, tmp_path
):
    fake = Fake(tmp_path / "fake", "git_status", "git_commit", "git_log", "git_branch")
    server.cli("upstream", "add", "git", "--ask", "writes", "--", *fake.command)
    watcher = open_page(server, "/tools/git__git_branch/")
    expect(pressed(watcher.locator("#tool-status"))).to_have_text("Ask")

    page = open_page(server, "/upstreams/git/")
    page.get_by_role("link", name="Review access").click()
    page.locator("#tool-git__git_branch").get_by_label("Read").check()
    press(page, "Confirm")
    expect(page.locator("#toasts")).to_contain_text("Marked 3 tools as read and 1 tool as write.")
    expect(page.locator(".preset [aria-pressed=true]")).to_have_text(["Free", "Ask", "Free", "Free"])
    expect(pressed(watcher.locator("#tool-status"))).to_have_text("Free")
    expect(page.locator("#review-access")).to_be_hidden()

    press(page.locator("#toasts"), "Undo")
    expect(page.locator("#review-access")).to_contain_text("4 unknown")
    page.get_by_label("Select every tool on this page").check()
    press(page.locator("#selection"), "Never")
    expect(page.locator(".preset [aria-pressed=true]")).to_have_text(["Never"] * 4)
    expect(page.locator("#selection")).to_be_hidden()
    press(page.locator("#toasts"), "Undo")
    press(page.locator(".group"), "Nothing")
    expect(pressed(watcher.locator("#tool-status"))).to_have_text("Free")

    press(watcher.locator("#tool-status"), "Never")
    expect(pressed(page.locator("#tool-git__git_branch"))).to_have_text("Never")
    page.get_by_label("Select every tool on this page").check()
    press(page.locator("#selection"), "Ask")
    press(page, "Set them all")
    expect(page.locator(".preset [aria-pressed=true]")).to_have_text(["Ask"] * 4)
    expect(page.locator("#selection")).to_be_hidden()
