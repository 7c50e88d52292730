"""The command line as people run it, in a folder where no server has ever started."""

import json
import signal
import socket
import stat
import subprocess
import sys

import pytest

from tests.cli.helpers import MANAGE, complaint
from tests.faults.helpers import WITNESS, tags
from tests.support.servers import TOOLHUB
from tests.support.waiting import wait_until


@pytest.fixture
def project(start_server):
    return start_server.project(WITNESS)


@pytest.mark.slow
def test_tools_are_switched_set_and_called(project):
    assert "is off" in project.cli("namespace", "disable", "witness", "--for", "1h").stdout
    assert "namespace 'witness'" in complaint(
        project.cli("tool", "call", "mark", '{"tag": "off"}', check=False)
    )
    project.cli("namespace", "enable", "witness")
    assert project.cli_json("tool", "call", "mark", '{"tag": "on"}')["result"]["tag"] == "on"
    assert project.cli_json("tool", "set", "mark", "priority=5", "category=test")["priority"] == 5
    project.cli("tool", "disable", "flaky")
    listed = {tool["name"]: tool for tool in project.cli_json("tool", "list")["items"]}
    assert (listed["mark"]["category"], listed["flaky"]["enabled"], tags(project)) == ("test", False, ["on"])
    assert "Did you mean 'mark'" in complaint(project.cli("tool", "enable", "mork", check=False))
    assert stat.S_IMODE(project.home.stat().st_mode) == 0o700


@pytest.mark.slow
def test_a_call_waits_for_an_approval_from_another_command(project):
    command = [*TOOLHUB, "tool", "call", "guarded", json.dumps({"tag": "\x1b[2J"})]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project.folder, env=project.env, **pipes) as caller:
        call_id = caller.stderr.readline().split()[-1]
        listing = project.cli("approval", "list").stdout
        project.cli("approval", "approve", call_id, "--arguments", '{"tag": "edited"}')
        assert json.loads(caller.stdout.read())["tag"] == "edited"
    assert (call_id in listing, "\x1b" in listing) == (True, False)
    assert "already" in complaint(project.cli("approval", "deny", call_id, check=False))


@pytest.mark.slow
def test_a_key_takes_attributes_and_can_be_revoked(project):
    made = project.cli_json(
        "key",
        "create",
        "bot",
        "--role",
        "agent",
        "--attr",
        "team=ops",
        "--attr",
        "level=3",
        "--namespace",
        "a",
    )
    assert (made["attributes"], made["namespaces"]) == ({"team": "ops", "level": 3}, ["a"])
    project.cli("key", "revoke", "bot")
    (listed,) = project.cli_json("key", "list")["items"]
    assert listed["revoked_at"]
    assert made["key"] not in str(listed)


def test_a_busy_port_gets_one_line(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"127.0.0.1:{port}" in complaint(project.cli("serve", "--port", port, check=False))


def test_an_unwritable_data_folder_gets_one_line(project):
    project.env["TOOLHUB_HOME"] = str(project.write("a-file", "") / "home")
    assert "Cannot write to the data folder" in complaint(project.cli("serve", "--port", "0", check=False))


def test_the_deployment_check_is_clean_with_an_https_address(project):
    project.env["TOOLHUB_URL"] = "https://tools.example.com"
    checked = project.run([sys.executable, MANAGE, "check", "--deploy", "--fail-level", "WARNING"])
    assert "no issues (0 silenced)" in checked.stdout


@pytest.mark.slow
def test_runserver_starts_the_same_server(start_server):
    server = start_server(WITNESS, start=False)
    server.start(command=[sys.executable, MANAGE, "runserver", str(server.port)])
    assert "/setup/" in server.output
    assert server.admin.get("/api/v1/tools/mark").json()["loaded"]


@pytest.mark.slow
def test_the_demo_brings_approvals_and_trips_a_breaker_in_a_folder_of_its_own(start_server):
    server = start_server(arguments=["--demo"])
    assert not server.home.exists()
    server.env |= {"TOOLHUB_HOME": f"{server.home}-demo", "TOOLHUB_DATABASE_URL": ""}
    waiting = wait_until(
        lambda: server.admin.get("/api/v1/calls?status=pending&tool=order_refund").json()["items"]
    )
    server.admin.post(f"/api/v1/calls/{waiting[0]['id']}/approve")
    refund = server.admin.get(f"/api/v1/calls/{waiting[0]['id']}?wait=20").json()
    assert refund["result"]["refunded"] == refund["arguments"]["amount"]
    for state in ("open", "closed"):
        wait_until(
            lambda s=state: server.admin.get("/api/v1/tools/shipping_quote").json()["breaker_state"] == s, 50
        )


@pytest.mark.slow
def test_people_are_created_changed_and_removed(project):
    stdin = ("--password-stdin",)
    assert "too common" in complaint(
        project.cli("user", "create", "a", "--role", "viewer", *stdin, input="password", check=False)
    )
    project.cli("user", "create", "a", "--role", "viewer", *stdin, input="a long first password\r\n")
    project.cli("user", "password", "a", *stdin, input="a long second password\n")
    project.cli("user", "change", "a", "--role", "approver")
    check = """
        import toolhub
        toolhub.open()
        from django.contrib.auth.models import User
        print([(u.person.role, u.check_password("a long second password")) for u in User.objects.all()])
    """
    assert project.script(check).stdout == "[('approver', True)]\n"
    project.cli("user", "remove", "a")
    assert project.cli_json("user", "list")["items"] == []


@pytest.fixture
def no_hub(cli, tmp_path, monkeypatch):
    """Run a command in this process, as if in a folder that has no hub."""
    monkeypatch.setenv("TOOLHUB_HOME", str(tmp_path / "absent"))
    monkeypatch.setenv("TOOLHUB_DATABASE_URL", "")
    return lambda words: cli(*words.split(), catch_exceptions=True)


@pytest.mark.parametrize("words", ["pause", "approval list", "backup copy", "tool disable code_exec"])
def test_a_command_for_an_existing_hub_refuses_the_wrong_folder(no_hub, tmp_path, words):
    message = no_hub(words).exception.message
    assert str(tmp_path / "absent") in message
    assert "TOOLHUB_HOME" in message
    assert no_hub(f"{words} --help").exit_code == 0


def test_a_new_hub_is_announced_once(project):
    project.env["TOOLHUB_DATABASE_URL"] = ""
    assert project.cli("key", "list").stderr == f"Created a new hub in {project.home}.\n"
    assert project.cli("pause").stderr == ""


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_an_env_file_in_another_encoding_is_named(no_hub, tmp_path, encoding):
    (tmp_path / ".env").write_text("# café\n", encoding)
    assert ".env is not UTF-8" in no_hub("key list").exception.message


@pytest.mark.parametrize("url", ["http://[x", "http://localhost:abc"])
def test_a_malformed_address_gets_one_line(project, url):
    project.env["TOOLHUB_URL"] = url
    assert "TOOLHUB_URL must look like" in complaint(project.cli("key", "list", check=False))


@pytest.mark.parametrize("options", ["--role Admin", "--role admin --for 1h30m"])
def test_a_bad_option_is_a_usage_error_in_plain_words(no_hub, options):
    done = no_hub(f"key create bot {options}")
    assert (done.exit_code, "Invalid value" in done.stderr, "Value error" in done.stderr) == (2, True, False)


@pytest.mark.slow
def test_a_stopping_server_says_what_it_waits_for(start_server):
    source = """
        import asyncio
        from toolhub import Plugin

        plugin = Plugin("slow")

        @plugin.tool
        async def linger():
            await asyncio.sleep(60)
    """
    server = start_server({"slow.py": source})
    call = server.admin.post("/api/v1/calls", json={"tool": "linger", "arguments": {}, "wait": 0}).json()
    server.process.send_signal(signal.SIGINT)
    wait_until(lambda: f"Waiting for running calls to end: linger ({call['id']})" in server.output)
