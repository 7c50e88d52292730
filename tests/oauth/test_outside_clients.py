"""The official SDKs' clients are given only the hub's address, and a person agrees in a real browser."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.oauth.people import allow, forgive_visits, log_in_by_password
from tests.support.buttons import button
from tests.support.identity_providers import certified_provider
from tests.support.mcp_clients import REVISIONS
from tests.support.node import node, npm_package

pytestmark = pytest.mark.slow

VERSIONS = {"@modelcontextprotocol/sdk": "1.32.3", "@modelcontextprotocol/client": "2.6.0"}
TOOLS = """
    from toolhub import Plugin, tool

    plugin = Plugin("helpdesk")
    plugin.add(tool(lambda text: text, name="echo"))
    plugin.add(tool(lambda: "paid", name="pay", namespace="till"))
"""


@pytest.fixture(scope="module")
def server(module_servers):
    server = module_servers({"helpdesk.py": TOOLS}, beside=module_servers.copy_of_template(), start=False)
    with certified_provider(server.url, {"s-1": {"preferred_username": "ann", "groups": ["support"]}}) as env:
        server.env |= env
        server.start()
        server.admin.patch("/api/v1/people/viewer-person", json={"groups": ["support"]}).raise_for_status()
        who = {"enabled": True, "groups": {"support": ["helpdesk"]}}
        server.admin.patch("/api/v1/oauth", json=who).raise_for_status()
        yield server


@contextmanager
def started_client(sdk, **given):
    if sdk == "python":
        command, folder = [sys.executable, Path(__file__).with_name("python_client.py")], None
    else:
        script = Path(__file__).with_name("typescript_client.mjs").read_text()
        command, folder = [node(), "--input-type=module", "--eval", script], npm_package(sdk, VERSIONS[sdk])
    command.append(json.dumps(given | {"sdk": sdk}))
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def sign_on(page):
    page.get_by_role("link", name="Log in with single sign-on").click()
    page.get_by_label("Company login").fill("s-1")
    button(page, "Sign in").click()


@pytest.mark.parametrize(
    ("sdk", "negotiation", "person"),
    [
        ("python", "auto", "viewer-person"),
        ("python", "legacy", "ann"),
        ("@modelcontextprotocol/sdk", "legacy", "viewer-person"),
        ("@modelcontextprotocol/sdk", "legacy", "ann"),
        ("@modelcontextprotocol/client", "legacy", "viewer-person"),
        ("@modelcontextprotocol/client", "auto", "ann"),
    ],
)
def test_a_client_connects_with_no_key_calls_as_its_person_and_refreshes(
    open_page, server, sdk, negotiation, person
):
    name = f"{sdk.rpartition('/')[2]} for {person}"
    with started_client(sdk, url=f"{server.url}/mcp", name=name, negotiation=negotiation) as client:
        address = client.stdout.readline()
        assert address, "The client ended before it asked for a browser."
        page = open_page(server, address, role=None)
        if person == "ann":
            sign_on(page)
        else:
            log_in_by_password(page, person)
        for words in (name, "helpdesk"):
            expect(page.locator("body")).to_contain_text(words)
        allow(page, server)
        # A second address here would mean that a refresh had failed.
        seen = json.loads(client.stdout.readline())
        assert client.wait(30) == 0
    forgive_visits(page)

    assert (seen["revision"], seen["answers"]) == (REVISIONS[negotiation], [name] * 3)
    assert ("echo" in seen["tools"], "pay" in seen["tools"]) == (True, False)
    assert len(set(seen["tokens"])) == 6, "Each refresh replaces both tokens."
    assert [token for token in seen["tokens"] if token in server.output] == []

    calls = [
        call
        for call in server.admin.get("/api/v1/calls").json()["items"]
        if call["arguments"]["text"] == name
    ]
    assert [(call["user"], call["user_verified"]) for call in calls] == [(person, True)] * 3
    roles = {each["name"]: each["role"] for each in server.admin.get("/api/v1/people").json()["items"]}
    assert roles[person] == (None if person == "ann" else "viewer")
