"""The commands, with no server running."""

import json
import sys

import pytest

from tests.support.pages import text_of
from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub import DisabledError
from toolhub.runtime.controls import states, tools

EMPTY_STATE = {"format": "toolhub-state", "version": 1}


@pytest.mark.slow
def test_an_added_server_can_be_called_from_the_command_line_and_leaves_no_child(project, fake):
    server = fake("work")
    said = project.cli("upstream", "add", "up", "--", *server.command).stdout
    assert said.startswith("Added 'up': 1 tool.\n  1 tool will run unasked")
    called = project.cli_json("tool", "call", "up__work", '{"n": 1}')

    assert called["result"]["structuredContent"] == {"n": 1}
    wait_until(lambda: not server.living)
    listing = project.run([sys.executable, "-X", "importtime", "-m", "toolhub", "upstream", "list"])
    assert listing.stdout.splitlines()[1].split()[:4] == ["up", "idle", "1", "0"]
    assert "mcp.client" not in listing.stderr


def test_an_import_adds_what_it_can_and_says_why_it_skips_the_rest(cli, desk, fake, tmp_path):
    child, remote = fake("work"), fake("one", "two", http=True, token="a-long-token")
    servers = {
        "child": {"command": child.command[0], "args": child.command[1:]},
        "child!": {"command": "true"},
        "remote": {"url": remote.url, "headers": {"Authorization": "Bearer ${input:token}"}},
        "resting": {"command": "no-such-program", "disabled": True},
        "socket": {"type": "ws"},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    command = ("import", "mcp.json", "--input", "token=a-long-token")

    assert cli("upstream", *command, "--dry-run").stdout.count("Would add") == 3
    assert (json.loads(cli("upstream", "list", "--json").stdout), child.logged("pids")) == ({"items": []}, [])
    assert cli("upstream", *command, "--ask", "writes").stdout.splitlines() == [
        "Added 'child': 1 tool.",
        "  0 tools will run unasked. Its namespace asks for writes.",
        "Added 'remote': 2 tools.",
        "  0 tools will run unasked. Its namespace asks for writes.",
        "Added 'resting', which is switched off.",
        "  Its namespace asks for writes.",
        "  Added off: The file has it switched off.",
        "Skipped 'child'. An upstream has that name already.",
        "Skipped 'socket'. Its type 'ws' is none of stdio, http and sse.",
    ]
    assert json.loads(cli("upstream", *command, "--json").stdout)["added"] == []


def test_a_held_change_is_shown_with_its_hidden_text_and_accepted_only_on_a_yes(cli, desk, fake):
    server = fake("work")
    cli("upstream", "add", "up", "--", *server.command)
    server.offer(spec("work", description="Does a thing.\U000e0068\U000e0069"))
    assert "1 held for review" in cli("upstream", "reconnect", "up").stdout

    declined = cli("upstream", "accept", "up", input="n\n")
    assert "- Does a thing.\n  + Does a thing.⟨hidden text: hi⟩" in declined.stdout
    assert "up__work  held" in cli("upstream", "show", "up").stdout
    assert cli("upstream", "accept", "up", input="y\n").stdout.endswith("Accepted up__work.\n")
    assert desk.held() == {}


def test_an_upstream_can_be_mended_switched_and_removed(cli, desk, fake):
    assert "could not be started" in cli("upstream", "add", "up", "--", "no-such-program").stdout
    assert cli("upstream", "reconnect", "up").exit_code == 1
    mended = cli("upstream", "add", "up", "--replace", "--env", "HOME", "--json", "--", *fake("work").command)
    assert json.loads(mended.stdout)["credential_names"] == ["HOME"]

    assert json.loads(cli("upstream", "disable", "up", "--json").stdout)["status"] == "off"
    assert json.loads(cli("upstream", "enable", "up", "--json").stdout)["enabled"]
    assert json.loads(cli("upstream", "auto-accept", "up", "--json").stdout)["auto_accept"]
    cli("upstream", "remove", "up")
    assert "There are no upstreams" in cli("upstream", "list").stdout


@pytest.fixture
def import_server(cli, desk, tmp_path):
    def import_server(server, *flags, **fields):
        document = {"theme": "dark", "mcpServers": {"up": {"url": server.url} | fields}}
        (tmp_path / "mcp.json").write_text(json.dumps(document))
        return cli("upstream", "import", "mcp.json", *flags).stdout

    return import_server


def test_a_tool_that_the_file_rules_out_is_never_on(import_server, desk, fake):
    server, registered = fake("read", "delete", "admin.wipe", http=True), []
    desk.hub.tools.on("tool:registered", lambda event: registered.append(event.enabled))
    import_server(server, excludeTools=["delete", "admin.wipe"])

    assert desk.call("up__read")
    for name in ("delete", "admin.wipe"):
        with pytest.raises(DisabledError, match="the file that it was imported from has it off"):
            desk.call(desk.tools()[name]["name"])
    assert wait_until(lambda: len(registered) == 3 and registered) == [True, False, False]
    assert server.calls == [["read", {}]]


def test_an_allow_list_holds_for_later_tools_and_until_an_operator_says_otherwise(
    import_server, cli, desk, fake
):
    server = fake("read", http=True)
    import_server(server, includeTools=["read"])
    cli("upstream", "auto-accept", "up")
    server.offer("read", "later")
    cli("upstream", "add", "up", "--replace", "--url", server.url)
    states.import_state(desk.hub.database, desk.admin, EMPTY_STATE, replace=True)

    with pytest.raises(DisabledError):
        desk.call("up__later")
    tools.change_tools(desk.hub.database, desk.admin, {"up__later": {"enabled": True}})
    assert desk.call("up__later")


def test_settings_left_by_an_earlier_upstream_do_not_undo_the_file(import_server, desk, fake):
    left = {"up__delete": {"enabled": True}, "up__send": {"requires_approval": False, "priority": 3}}
    desk.hub.tools.load_state(EMPTY_STATE | {"tools": left})
    server = fake("delete", "send", http=True)
    import_server(server, disabledTools=["delete"], tools={"send": {"approval_mode": "prompt"}})

    with pytest.raises(DisabledError):
        desk.call("up__delete")
    send = desk.hub.tools.get("up__send")
    assert (send.requires_approval, send.priority) == (True, 3)


def test_every_door_names_what_was_ignored_and_what_is_off(import_server, cli, api, visitor, fake):
    server = fake("read", "delete", http=True)
    fields = {"disabledTools": ["delete"], "timeout": 5, "autoApprove": ["read"], "env": {"A": "b"}}
    previewed, added = import_server(server, "--dry-run", **fields), import_server(server, **fields)
    page = text_of(visitor("viewer").get("/upstreams/up/"), "imported")

    for text in (previewed, added, cli("upstream", "show", "up").stdout, page):
        assert "Not these tools: delete" in text
        assert "Ignored fields: timeout, autoApprove, env" in text
        assert "Ignored in the rest of the file: theme" in text
    assert "Off now: up__delete" in added
    described = api().get("/api/v1/upstreams/up").json()
    assert described["imported"]["ignored"] == ["timeout", "autoApprove", "env"]
    assert [tool["enabled"] for tool in described["tools"]] == [True, False]


def test_restoring_an_older_state_does_not_start_a_server_that_the_file_had_off(import_server, desk, fake):
    states.save_state(desk.hub.database, desk.admin, "older")
    import_server(fake("read", http=True), disabled=True)
    states.restore_state(desk.hub.database, desk.admin, "older")
    assert desk.describe()["status"] == "off"


def test_half_a_character_in_a_name_is_reported_as_a_replacement(cli, tmp_path):
    servers = {"up": {"command": "true", "disabled": True, "includeTools": ["\ud83d"]}, "\ud83d": {}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers, "\ud83d": 1}))
    report = json.loads(cli("upstream", "import", "mcp.json", "--json").stdout)
    assert (
        report["added"][0]["imported"]["only"]
        == report["ignored"]
        == [report["skipped"][0]["name"]]
        == ["\ufffd"]
    )
