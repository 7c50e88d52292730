"""The official conformance suite. What it may fail is what docs/mcp.md lists as left out, and no more."""

import json
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

from tests.support.mcp_clients import REVISIONS
from tests.support.node import npm_command
from tests.support.servers import Server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# The suite cannot send a key, so this adds the one in a file.
KEYED = """
    from pathlib import Path

    from toolhub.asgi import application as hub

    async def application(scope, receive, send):
        if scope.get("path") == "/mcp":
            scope["headers"] = [*scope["headers"], (b"authorization", b"Bearer " + Path("key").read_bytes())]
        await hub(scope, receive, send)
"""


@pytest.fixture(scope="module")
def keyed_hub(module_servers):
    project = module_servers.project(
        {"tools.py": Path(__file__).with_name("conformance_tools.py").read_text()}
    )
    project.write("keyed.py", KEYED)
    server = Server(project.folder, project.env["TOOLHUB_DATABASE_URL"])
    command = [sys.executable, "-m", "uvicorn", "keyed:application", "--port", str(server.port)]
    with (project.folder / f"server-{server.port}.log").open("w") as log:
        server.process = subprocess.Popen(
            command, cwd=server.folder, env=server.env, stdout=log, stderr=log, start_new_session=True
        )
    module_servers.callback(server.close)
    wait_until(server.is_ready, 90)
    return server


def is_left_out(name):
    manual = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text()
    first_cells = re.findall(
        r"^\| (.*?) \|", manual.partition("### Left out")[2].partition("\n#")[0], re.MULTILINE
    )
    return any(fnmatch(name, pattern) for pattern in re.findall(r"`(.*?)`", " ".join(first_cells)))


@pytest.mark.parametrize("hold", [25, 60], ids=["plain", "streamed"])
@pytest.mark.parametrize("revision", REVISIONS.values())
def test_every_scenario_that_applies_passes(keyed_hub, revision, hold, tmp_path):
    keyed_hub.write("key", keyed_hub.client(hold_seconds=hold).key)
    url = f"{keyed_hub.url}/mcp"
    suite = npm_command("@modelcontextprotocol/conformance", "0.2.0-alpha.12", "conformance")
    options = ["--url", url, "--suite", "all", "--spec-version", revision, "--output-dir", tmp_path]
    done = subprocess.run([*suite, "server", *options], capture_output=True, text=True, timeout=100)
    scenarios = {
        re.fullmatch(r"server-(.*)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]: json.loads(path.read_text())
        for path in tmp_path.glob("*/checks.json")
    }
    applying = {name: checks for name, checks in scenarios.items() if not is_left_out(name)}
    faults = [
        (name, check["id"], check.get("errorMessage"))
        for name, checks in applying.items()
        for check in checks
        if check["status"] in ("FAILURE", "WARNING") and not is_left_out(check["id"])
    ]
    assert faults == []
    passed = [
        name for name, checks in applying.items() if any(each["status"] == "SUCCESS" for each in checks)
    ]
    assert len(passed) == {"2025-11-25": 14, "2026-07-28": 15}[revision], done.stdout + done.stderr
