"""`toolhub --remote`, against a real server."""

import json
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from typer.testing import CliRunner

from tests.support.servers import free_port
from tests.support.waiting import wait_until
from toolhub.cli.main import COMMANDS, app
from toolhub.core.errors import ToolhubError

SHOP = """
    from toolhub import Plugin

    plugin = Plugin("shop")

    @plugin.tool
    def find(order: str = ""):
        return {"error": "No such order."} if order == "?" else order

    @plugin.tool(requires_approval=True)
    def refund(amount: int, password: str = ""):
        return amount
"""


@pytest.fixture(scope="module")
def server(module_servers):
    server = module_servers({"shop.py": SHOP})
    server.operator = server.client("operator", name="pipeline")
    return server


@pytest.fixture
def remote(server, monkeypatch, tmp_path):
    """Run a line in this process, which may not touch its own database, and give what it prints."""
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "TOOLHUB_URL": server.url,
        "TOOLHUB_KEY": server.operator.key,
        "no_proxy": "*",
    }.items():
        monkeypatch.setenv(name, value)

    def remote(line, exit_code=0, **options):
        done = CliRunner().invoke(
            app, ["--remote", *shlex.split(line)], **{"catch_exceptions": False} | options
        )
        assert done.exit_code == exit_code, done.output
        return done.output

    return remote


def complaint(remote, line, **env):
    with pytest.raises(ToolhubError) as raised:
        remote(line, env=env)
    return raised.value.message


def test_switches_bear_the_keys_name(server, remote):
    assert "`toolhub --remote resume`" in remote("pause --reason Fire")
    assert "already paused by pipeline" in remote("pause --reason Flood")
    remote("resume")
    assert server.admin.get("/api/v1/pause").json()["paused"] is False
    remote("namespace disable shop --for 1h")
    assert "'shop' was switched off by pipeline, until 20" in remote("tool set find priority=4")
    assert ["shop", "off", "2", "nothing", "-"] in [
        line.split() for line in remote("namespace list").splitlines()
    ]
    remote("namespace enable shop")
    remote("tool disable find")
    assert "A call would be refused" in remote("tool why find {} --mode planning")
    assert "off: it was switched off by pipeline" in remote("tool list")
    assert remote("tool enable find") == "find is on.\n"
    assert json.loads(remote("tool reset find priority --json"))["overridden"] == ["enabled"]
    assert "loaded" in complaint(remote, "tool forget find")
    server.admin.post("/api/v1/namespaces", json={"name": "é 50%?#"})
    assert "Removed" in remote("namespace remove 'é 50%?#'")


def test_a_call_gives_its_result_its_error_or_its_refusal(remote):
    line = """tool call find '{"order": "A1"}' --idempotency-key once"""
    assert remote(line) == "A1\n"
    assert json.loads(remote(f"{line} --json"))["replayed"]
    assert "No such order." in remote("""tool call find '{"order": "?"}'""", 1, catch_exceptions=True)
    refused = remote("""tool call find '{"order": []}' --json""", 1, catch_exceptions=True)
    assert json.loads(refused)["status"] == "refused"
    assert "Did you mean 'find'" in complaint(remote, "tool call fnid")


def test_a_call_waits_for_its_approval(server, remote):
    def approve():
        (call,) = wait_until(lambda: server.admin.get("/api/v1/calls?status=pending").json()["items"])
        server.admin.post(f"/api/v1/calls/{call['id']}/approve", json={"reason": "Fine"})

    with ThreadPoolExecutor() as pool:
        pool.submit(approve)
        lines = remote("""tool call refund '{"amount": 7}'""").splitlines()
    assert lines[0].startswith("Waiting for approval: toolhub --remote approval approve ")
    assert lines[1:] == ["The approver wrote: Fine", "7"]


def test_calls_are_decided_and_rules_are_kept(server, remote):
    calls = [
        {"tool": "refund", "arguments": {"amount": n, "password": "hunter22"}, "wait": 0} for n in (1, 2)
    ]
    first, second = (server.admin.post("/api/v1/calls", json=call).json()["id"] for call in calls)
    assert [line.split()[0] for line in remote("approval list").splitlines()] == ["ID", first, second]
    assert "hunter22" in remote(f"approval reveal {first}")
    allowed = json.loads(remote(f"rule allow {first} --json"))["id"]
    assert remote(f"""approval approve {first} --arguments '{{"amount": 5}}'""") == "Approved refund.\n"
    assert server.admin.get(f"/api/v1/calls/{first}?wait=20").json()["result"] == 5
    assert remote(f"approval deny {second} --reason No") == "Denied refund.\n"

    assert "would have been denied" in remote("rule add deny --tool refund --dry-run")
    added = json.loads(remote("rule add ask --when 'args.amount > 9' --json"))["id"]
    assert remote(f"rule change {added} test=false") == f"Changed rule {added}: ask when false\n"
    for each in (allowed, added):
        remote(f"rule remove {each}")
    assert "There are no rules" in remote("rule list")


def test_policy_is_checked_and_imported_without_lifting_a_stop(server, remote, tmp_path):
    remote("state save calm")
    policy = json.loads(remote("state export"))
    policy["tools"]["refund"]["priority"] = 2
    (tmp_path / "policy.json").write_text(json.dumps(policy), "utf-16")
    remote("tool disable find")
    line = "state import policy.json --replace --keep-off"
    assert "It would make 1 change" in remote(f"{line} --check", 1)
    assert "To undo it: toolhub --remote state restore auto-" in remote(line)
    assert "tool 'find'" in remote(f"{line} --check")
    assert "tool,find,false" in remote("state export --csv")
    assert "Before policy.json was imported" in remote("state list")
    assert len(json.loads(remote("state diff calm --json"))["items"]) == 2
    assert "Made 2 changes." in remote("state restore calm")
    remote("state delete calm")
    assert "no saved state" in complaint(remote, "state export calm")


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"TOOLHUB_URL": None}, "needs TOOLHUB_URL"),
        ({"TOOLHUB_KEY": ""}, "needs TOOLHUB_KEY"),
        ({"TOOLHUB_URL": "127.0.0.1:1"}, "must look like"),
        ({"TOOLHUB_KEY": "a\nb"}, "no key has"),
        ({"TOOLHUB_KEY": "wrong"}, "refuses TOOLHUB_KEY"),
    ],
)
def test_a_wrong_variable_is_named(remote, env, words):
    assert words in complaint(remote, "pause", **env)


def test_other_mistakes_are_named(server, remote):
    assert "Cannot reach" in complaint(remote, "pause", TOOLHUB_URL=f"http://127.0.0.1:{free_port()}")
    assert "role viewer, which may not" in complaint(remote, "pause", TOOLHUB_KEY=server.client("viewer").key)
    assert "nothing named '../pause'" in complaint(remote, "state delete ../pause")
    assert "(got 'soon')" in complaint(remote, "tool set find timeout=soon")
    for name in COMMANDS.keys() - {
        "state",
        "pause",
        "resume",
        "tool",
        "namespace",
        "rule",
        "approval",
        "suggestion",
        "run",
    }:
        assert f"`{name}` does not take --remote" in complaint(remote, name)


@pytest.mark.parametrize("ending", ["/", "/api/v1", "/api/v1/", "/mcp"])
def test_the_address_may_be_that_of_a_door(server, remote, ending):
    assert "refund" in remote("tool list", env={"TOOLHUB_URL": server.url + ending})


@pytest.mark.parametrize(("status", "words"), [(200, "not as a hub"), (308, "/moved"), (502, "proxy")])
def test_another_sites_answer_does_not_pass_for_a_hubs(remote, status, words):
    class Site(BaseHTTPRequestHandler):
        def do_DELETE(self):
            self.wfile.write(b"HTTP/1.0 %d X\r\nLocation: /moved\r\n\r\n{}" % status)

    with HTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.handle_request, daemon=True).start()
        assert words in complaint(remote, "resume", TOOLHUB_URL=f"http://127.0.0.1:{site.server_port}")


def test_it_reads_the_env_file_and_needs_no_django_or_data_folder(server, project):
    project.write(".env", f"TOOLHUB_URL={server.url}\nTOOLHUB_KEY={server.operator.key}\nno_proxy=*\n")
    project.env["TOOLHUB_DATABASE_URL"] = ""
    script = """
        import sys
        from toolhub.cli.main import app

        for name in ("state", "tool", "namespace", "rule", "approval"):
            app(["--remote", name, "list"], standalone_mode=False)
        app(["--remote", "resume"], standalone_mode=False)
        assert "django" not in sys.modules
    """
    assert "refund" in project.script(script).stdout
    assert not project.home.exists()


def test_tools_are_chosen_by_name_and_pattern(remote):
    assert remote("tool preset never 'fin?' refund") == "find is Never.\nrefund is Never.\n"
    assert remote("tool reset 'fin?' refund enabled") == "find is on.\nrefund is on.\n"
