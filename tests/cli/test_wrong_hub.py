"""No command makes a hub that its user did not mean."""

import sys

import pytest

from tests.cli.helpers import MANAGE, complaint
from tests.support.servers import TOOLHUB, free_port
from toolhub.cli.main import COMMANDS, load_command

REMOTE = {
    "TOOLHUB_URL": f"http://127.0.0.1:{free_port()}",
    "TOOLHUB_KEY": "a-key",
    "TOOLHUB_DATABASE_URL": "",
}


def created(project):
    return {path.name for path in project.folder.iterdir()} - {"plugins", "script.py", ".env"}


@pytest.mark.parametrize(
    "command",
    [[*TOOLHUB, "state", "import", "-"], [*TOOLHUB, "pause"], [sys.executable, MANAGE, "migrate"]],
    ids=["state import", "pause", "manage.py"],
)
def test_with_a_key_and_no_hub_a_command_says_why_it_creates_none(project, command):
    project.env |= REMOTE
    line = complaint(project.run(command, input="{}", check=False))
    assert all(word in line for word in (str(project.home), "TOOLHUB_KEY", "TOOLHUB_HOME", "toolhub serve"))
    assert created(project) == set()


def test_with_a_key_in_the_env_file_a_script_creates_no_hub_until_it_names_a_folder(project):
    project.env["TOOLHUB_DATABASE_URL"] = ""
    project.write(".env", "TOOLHUB_KEY=a-key\n")
    script = """
        import os
        import toolhub

        for opens in (toolhub.open, lambda: toolhub.Hub, lambda: toolhub.Agent.create("openai", "m")):
            try:
                opens()
            except toolhub.SetupFailedError as error:
                print("TOOLHUB_KEY" in error.message)
        os.environ["TOOLHUB_HOME"] = "named"
        toolhub.open()
    """
    assert project.script(script).stdout.split() == ["True"] * 3
    assert created(project) == {"named"}


@pytest.mark.slow
@pytest.mark.parametrize("by_manage", [False, True], ids=["serve", "runserver"])
def test_with_a_key_a_server_creates_the_hub_and_commands_then_use_it(start_server, by_manage):
    server = start_server(env=REMOTE | {"TOOLHUB_URL": ""}, start=False)
    server.start(command=[sys.executable, MANAGE, "runserver", str(server.port)] if by_manage else None)
    server.cli("pause")
    assert server.admin.post("/api/v1/calls", json={"tool": "code_exec"}).status_code == 403


def test_with_a_key_the_bridge_goes_to_its_address_and_creates_nothing(project):
    project.env |= REMOTE | {"TOOLHUB_URL": "no address"}
    assert "address must look like" in complaint(project.cli("mcp", check=False))
    assert created(project) == set()


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ([*TOOLHUB, "--help"], {}),
        ([*TOOLHUB, "key"], {}),
        ([*TOOLHUB, "key", "create", "bot", "--role", "agent", "--help"], REMOTE),
        ([sys.executable, MANAGE, "runserver", "--help"], {}),
    ],
    ids=["top", "bare group", "command", "manage.py"],
)
def test_help_creates_nothing(project, command, env):
    project.env |= env
    shown = project.run(command, check=False)
    assert "usage:" in (shown.stdout + shown.stderr).lower()
    assert created(project) == set()


@pytest.mark.slow
@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_of_every_command_creates_nothing(project, name):
    subcommand = list(getattr(load_command(name), "commands", ()))[:1]
    assert f"toolhub {name}" in project.cli(name, *subcommand, "--help").stdout
    assert created(project) == set()
