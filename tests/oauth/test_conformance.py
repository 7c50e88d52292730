"""The official suite's authorization scenarios. All must pass but those in docs/oauth-conformance.md."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.mcp_clients import REVISIONS
from tests.support.node import npm_command
from tests.support.servers import free_port

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
# The suite is content with a client that gives up, so each scenario's sign-ins must also end as they should.
REFUSED = ["not signed in"]
ENDINGS = {
    "auth/scope-step-up": ["sign_in_required", "succeeded"],
    "auth/scope-retry-limit": ["broken"],
    "auth/authorization-server-migration": ["needs_sign_in", "succeeded"],
    "auth/resource-mismatch": REFUSED,
    "auth/iss-supported-missing": REFUSED,
    "auth/iss-wrong-issuer": REFUSED,
    "auth/iss-unexpected": REFUSED,
    "auth/iss-normalized": REFUSED,
    "auth/metadata-issuer-mismatch": REFUSED,
}


@pytest.fixture(scope="module")
def suite():
    return npm_command("@modelcontextprotocol/conformance", "0.2.0-alpha.12", "conformance")


def left_out():
    manual = (ROOT / "docs" / "oauth-conformance.md").read_text().partition("## Left out")[2]
    manual = manual.partition("\n## ")[0]
    return set(re.findall(r"`(.*?)`", " ".join(re.findall(r"(?m)^\| (.*?) \| \S", manual))))


def results(folder):
    """The folder of each scenario that ran."""
    found = {
        re.sub(r"-\d{4}-\d\d-\d\dT.*", "", str(path.parent.relative_to(folder))): path.parent
        for path in folder.rglob("checks.json")
    }
    return {name: path for name, path in found.items() if name not in left_out()}


def checks(folder, *statuses):
    return [
        check for check in json.loads((folder / "checks.json").read_text()) if check["status"] in statuses
    ]


def faults(scenarios):
    return [
        (name, check["id"], check.get("errorMessage") or check["description"])
        for name, folder in scenarios.items()
        for check in checks(folder, "FAILURE", "WARNING", "SKIPPED")
    ]


@pytest.mark.parametrize("revision", REVISIONS.values())
def test_the_hub_conforms_as_an_authorization_server(suite, server, admin, revision, tmp_path):
    port = free_port()
    client = admin.register(f"http://127.0.0.1:{port}/callback")
    options = ["--url", server.url, "--resource", f"{server.url}/mcp", "--client-id", client["client_id"]]
    options += ["--port", str(port), "--spec-version", revision, "--output-dir", tmp_path]
    with subprocess.Popen([*suite, "authorization", *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            admin.open(next(line.strip() for line in process.stdout if line.startswith(server.url)))
            admin.press("Allow")
            process.communicate(timeout=60)
        finally:
            process.kill()
    scenarios = results(tmp_path)
    assert faults(scenarios) == []
    assert {check["id"] for folder in scenarios.values() for check in checks(folder, "SUCCESS")} == {
        "authorization-server-metadata",
        "authorization-server-metadata-cimd",
        "authorization-code-grant",
    }


@pytest.mark.parametrize(("revision", "count"), [("2025-03-26", 2), ("2025-11-25", 13), ("2026-07-28", 24)])
def test_the_hub_conforms_as_a_client(suite, server, admin, revision, count, tmp_path):
    # The suite has no way to choose all of auth/* and no more, so a shell turns the others away.
    driver = f"{shlex.quote(sys.executable)} -m tests.oauth.conformance_driver"
    command = f'test "${{MCP_CONFORMANCE_SCENARIO%/*}}" = auth && exec {driver}'
    options = ["--command", command, "--suite", "all", "--spec-version", revision, "--timeout", "90000"]
    hub = {"url": server.url, "key": server.admin.key, "cookies": dict(admin.cookies)}
    done = subprocess.run(
        [*suite, "client", *options, "--output-dir", tmp_path],
        cwd=ROOT,
        env=server.env | {"HUB": json.dumps(hub)},
        capture_output=True,
        text=True,
    )
    scenarios = {name: folder for name, folder in results(tmp_path).items() if name.startswith("auth/")}
    for name, folder in scenarios.items():
        print(name, (folder / "stderr.txt").read_text())
    assert faults(scenarios) == []
    endings = {name: (folder / "stdout.txt").read_text().splitlines() for name, folder in scenarios.items()}
    assert endings == {name: ENDINGS.get(name, ["succeeded"]) for name in scenarios}
    assert sum(bool(checks(folder, "SUCCESS")) for folder in scenarios.values()) == count, done.stdout


def test_the_manual_leaves_out_each_scenario_that_no_revision_runs(suite):
    listed = subprocess.run([*suite, "list"], capture_output=True, text=True, check=True).stdout
    extensions = set(re.findall(r"- (auth/\S+) \[extension\]", listed))
    assert set() < extensions <= left_out() <= set(re.findall(r"- (\S+) \[", listed))
