"""The commands, with no server running."""

import json
import sys

import pytest
from typer.testing import CliRunner

from tests.runtime.upstreams.fakes import spec
from tests.support.waiting import wait_until
from toolhub.cli import common, upstream


@pytest.fixture
def run(desk, monkeypatch):
    monkeypatch.setattr(common, "configure_logging", lambda level: None)
    return lambda *words, **options: CliRunner().invoke(
        upstream.app, words, catch_exceptions=False, **options
    )


@pytest.mark.slow
def test_an_added_server_can_be_called_from_the_command_line_and_leaves_no_child(project, fake):
    server = fake("work")
    assert project.cli("upstream", "add", "up", "--", *server.command).stdout == "Added 'up': 1 tool.\n"
    called = project.cli_json("tool", "call", "up__work", '{"n": 1}')

    assert called["result"]["structuredContent"] == {"n": 1}
    wait_until(lambda: not server.living)
    listing = project.run([sys.executable, "-X", "importtime", "-m", "toolhub", "upstream", "list"])
    assert listing.stdout.splitlines()[1].split()[:4] == ["up", "idle", "1", "0"]
    assert "mcp.client" not in listing.stderr


def test_an_import_adds_what_it_can_and_says_why_it_skips_the_rest(run, desk, fake, tmp_path):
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

    assert run(*command, "--dry-run").stdout.count("Would add") == 3
    assert (json.loads(run("list", "--json").stdout), child.logged("pids")) == ({"items": []}, [])
    assert run(*command).stdout.splitlines() == [
        "Added 'child': 1 tool.",
        "Added 'remote': 2 tools.",
        "Added 'resting', which is switched off.",
        "Skipped 'child'. An upstream has that name already.",
        "Skipped 'socket'. Its type 'ws' is none of stdio, http and sse.",
    ]
    assert json.loads(run(*command, "--json").stdout)["added"] == []


def test_a_held_change_is_shown_with_its_hidden_text_and_accepted_only_on_a_yes(run, desk, fake):
    server = fake("work")
    run("add", "up", "--", *server.command)
    server.offer(spec("work", description="Does a thing.\U000e0068\U000e0069"))
    assert "1 held for review" in run("reconnect", "up").stdout

    declined = run("accept", "up", input="n\n")
    assert "- Does a thing.\n  + Does a thing.⟨hidden text: hi⟩" in declined.stdout
    assert "up__work  held" in run("show", "up").stdout
    assert run("accept", "up", input="y\n").stdout.endswith("Accepted up__work.\n")
    assert desk.held() == {}


def test_an_upstream_can_be_mended_switched_and_removed(run, desk, fake):
    assert "could not be started" in run("add", "up", "--", "no-such-program").stdout
    assert run("reconnect", "up").exit_code == 1
    mended = run("add", "up", "--replace", "--env", "HOME", "--json", "--", *fake("work").command)
    assert json.loads(mended.stdout)["credential_names"] == ["HOME"]

    assert json.loads(run("disable", "up", "--json").stdout)["status"] == "off"
    assert json.loads(run("enable", "up", "--json").stdout)["enabled"]
    assert json.loads(run("auto-accept", "up", "--json").stdout)["auto_accept"]
    run("remove", "up")
    assert "There are no upstreams" in run("list").stdout
