"""The command line as people run it, in a folder where no server has ever started."""

import json
import signal
import socket
import stat
import subprocess
import sys

import pytest
from django.contrib.auth.models import User

from tests.cli.helpers import MANAGE, complaint
from tests.faults.helpers import WITNESS, tags
from tests.support.servers import TOOLHUB
from tests.support.waiting import wait_until
from toolhub.core.errors import InvalidInputError, UnknownToolError
from toolhub.store.queries import calls


@pytest.fixture
def project(start_server):
    return start_server.project(WITNESS)


@pytest.mark.slow
def test_each_command_loads_the_plugins_that_it_needs(project):
    assert "is off" in project.cli("namespace", "disable", "witness", "--for", "1h").stdout
    assert "namespace 'witness'" in complaint(
        project.cli("tool", "call", "mark", '{"tag": "off"}', check=False)
    )
    project.cli("namespace", "enable", "witness")
    assert project.cli_json("tool", "call", "mark", '{"tag": "on"}')["result"]["tag"] == "on"
    assert (tags(project), stat.S_IMODE(project.home.stat().st_mode)) == (["on"], 0o700)


def test_tools_are_switched_and_set_in_the_users_name(cli, trail):
    changed = cli("tool", "set", "code_exec", "priority=5", "category=test", "--json")
    assert json.loads(changed.stdout)["priority"] == 5
    cli("tool", "disable", "code_exec")
    assert trail("tool")[-1][0] == "tool:disabled"
    assert trail("tool")[-1][1].endswith(" (command line)")
    listed = {tool["name"]: tool for tool in json.loads(cli("tool", "list", "--json").stdout)["items"]}
    assert (listed["code_exec"]["category"], listed["code_exec"]["enabled"]) == ("test", False)
    with pytest.raises(UnknownToolError, match="Did you mean 'code_exec'"):
        cli("tool", "enable", "code_exce")


def test_approvals_are_listed_past_the_first_page(cli, register, call, monkeypatch):
    monkeypatch.setattr(calls, "PAGE_LENGTH", 1)
    register(requires_approval=True)
    held = [call({"n": n}).id for n in range(3)]
    assert [each["id"] for each in json.loads(cli("approval", "list", "--json").stdout)["items"]] == held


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


def test_a_key_takes_attributes_and_can_be_revoked(cli):
    options = ["--role", "agent", "--attr", "team=ops", "--attr", "level=3", "--namespace", "a", "--json"]
    made = json.loads(cli("key", "create", "bot", *options).stdout)
    assert (made["attributes"], made["namespaces"]) == ({"team": "ops", "level": 3}, ["a"])
    cli("key", "revoke", "bot")
    (listed,) = json.loads(cli("key", "list", "--json").stdout)["items"]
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


def test_people_are_created_changed_and_removed(cli):
    create = ("user", "create", "a", "--role", "viewer", "--password-stdin")
    with pytest.raises(InvalidInputError, match="too common"):
        cli(*create, input="password")
    cli(*create, input="a long first password\r\n")
    cli("user", "password", "a", "--password-stdin", input="a long second password\n")
    cli("user", "change", "a", "--role", "approver")
    user = User.objects.get()
    assert (user.person.role, user.check_password("a long second password")) == ("approver", True)
    cli("user", "remove", "a")
    assert json.loads(cli("user", "list", "--json").stdout)["items"] == []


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
