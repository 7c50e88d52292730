"""The audit trail and the exports, over REST and on the command line."""

import csv
import json
import re

import pytest

from tests.support import desk


@pytest.fixture(scope="module")
def server(module_servers):
    server = module_servers({"desk.py": desk.SOURCE})
    for priority in (1, 2, 3):
        server.admin.patch("/api/v1/tools/echo", json={"priority": priority})
    agent = server.client()
    agent.post("/api/v1/calls", json={"tool": "echo", "arguments": {"text": "é", "password": "hunter2!"}})
    agent.post("/api/v1/calls", json={"tool": "file_read", "arguments": {"path": "nothing"}})
    return server


def test_the_trail_is_filtered_and_paged(server):
    query = {"kind": "tool:changed", "name": "echo", "limit": 2}
    first = server.admin.get("/api/v1/audit", params=query).json()
    second = server.admin.get("/api/v1/audit", params=query | {"cursor": first["next"]}).json()
    assert [each["after"]["priority"] for each in first["items"] + second["items"]] == [3, 2, 1]
    assert second["next"] is None


@pytest.mark.parametrize("path", ["audit", "exports/audit.csv"])
def test_neither_an_agent_nor_a_limited_key_reads_the_trail(server, path):
    for client in (server.client("agent"), server.client("viewer", namespaces=["desk"])):
        assert client.get(f"/api/v1/{path}").status_code == 403


@pytest.mark.parametrize(
    "path", ["audit?since=soon", "audit?cursor=x", "exports/calls.xlsx", "exports/calls.csv?status=x"]
)
def test_bad_input_is_a_problem(server, path):
    reply = server.admin.get(f"/api/v1/{path}")
    assert (reply.status_code, reply.json()["code"]) == (422, "invalid_input")


def test_an_export_is_streamed_masked_and_kept_to_the_keys_namespaces(server):
    reply = server.client("viewer", namespaces=["desk"]).get("/api/v1/exports/calls.jsonl")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert [json.loads(line)["arguments"] for line in reply.text.splitlines()] == [
        {"text": "é", "password": "[hidden]"}
    ]
    assert "hunter2" not in reply.text


@pytest.mark.slow
def test_the_command_line_lists_and_exports(server):
    listed = server.cli("audit", "list", "--name", "echo", "--since", "1h", "--limit", "1").stdout
    assert re.search(r"  tool:changed  echo  .* its priority is now 3 \(was 2\)$", listed.splitlines()[1])
    changes = server.cli("audit", "export", "--kind", "tool:changed").stdout.splitlines()
    assert [json.loads(line)["before"]["priority"] for line in changes] == [2, 1, 0]
    calls = server.cli("audit", "export-calls", "--format", "csv").stdout.splitlines()
    assert [row["tool"] for row in csv.DictReader(calls)] == ["file_read", "echo"]
