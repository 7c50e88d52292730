"""Toolhub as it is installed: in an empty environment, away from the checkout."""

import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support.installs import make_environment

CHECKOUT = Path(__file__).parents[1]


def wheel(folder):
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, CHECKOUT], check=True
    )
    return next(folder.glob("*.whl"))


def git_address(folder):
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [wheel, git_address])
def test_an_installed_toolhub_serves_the_styled_dashboard_and_runs_a_call(start_server, tmp_path, source):
    pins = ["--constraint", CHECKOUT / "constraints.txt"]
    programs = make_environment(tmp_path / "venv", sys.executable, *pins, source(tmp_path)).parent
    server = start_server(env={"TOOLHUB_DATABASE_URL": ""}, start=False)
    server.start(command=[programs / "toolhub", "serve", "--port", str(server.port)])

    with httpx2.Client(base_url=server.url, trust_env=False) as browser:
        assets = re.findall(r'"(/static/[^"#]+)', browser.get("/login/").text)
        assert any(path.endswith(".css") for path in assets)
        assert {browser.get(path).status_code for path in assets} == {200}
    (server.workspace / "note.txt").write_text("hello")
    reply = server.admin.post("/api/v1/calls", json={"tool": "file_read", "arguments": {"path": "note.txt"}})
    assert "hello" in str(reply.json()["result"])
