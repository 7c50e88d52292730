"""The hub that each release wrote opens whole, and carries on."""

import hashlib
import json
import sys

import pytest

from tests.releases import upgrading
from toolhub.core.history.sentences.telling import UNKNOWN


def lost(before, after):
    """Each row of which a value has not survived. New tables, columns and rows are welcome."""
    return [
        (table, row)
        for table, rows in before.items()
        for row in rows
        if not any(row.items() <= kept.items() for kept in after.get(table, ()))
    ]


def within(old, new):
    """Whether a document says all that an older one did."""
    if isinstance(old, dict):
        return all(name in new and within(value, new[name]) for name, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.fixture(scope="module")
def upgraded(release, module_servers):
    project = module_servers.project()
    release.install(project)
    return project, json.loads(project.run([sys.executable, "-P", upgrading.__file__]).stdout)


@pytest.fixture(scope="module")
def server(upgraded, module_servers):
    server = module_servers(beside=upgraded[0])
    yield server
    server.close()


@pytest.fixture(scope="module")
def admin(server, release):
    return server.client_for(release.facts["admin_key"])


@pytest.fixture(scope="module")
def agent(server, release):
    return server.client_for(release.facts["agent_key"])


def runs(server, tool):
    log = server.workspace / "runs.txt"
    return [line for line in log.read_text().splitlines() if line.startswith(tool)] if log.exists() else []


def call(agent, tool, **arguments):
    return agent.post("/api/v1/calls", json={"tool": tool, "arguments": arguments}).json()


def test_every_row_and_value_survives_the_migrations(upgraded, release):
    before, after = upgraded[1]["before"], upgraded[1]["after"]
    assert release.facts["pending_call"]["id"] in [row["id"] for row in before["toolhub_call"]]
    assert lost(before, after) == []


@pytest.mark.parametrize("after", [{}, {"t": []}, {"t": [{"id": 1}]}, {"t": [{"id": 1, "on": None}]}])
def test_a_lost_table_row_column_or_value_is_noticed(after):
    before = {"t": [{"id": 1, "on": False}]}
    assert lost(before, after) == [("t", {"id": 1, "on": False})]
    assert lost(before, {"t": [{"id": 1, "on": False, "new": 0}, {"id": 2}], "u": []}) == []


def test_the_pending_call_can_be_approved_and_runs_once_with_its_secret(release, server, admin, agent):
    pending = release.facts["pending_call"]
    path = f"/api/v1/calls/{pending['id']}"
    assert (agent.get(path).json()["status"], runs(server, "refund")) == ("pending", [])

    assert admin.post(f"{path}/approve").is_success
    assert agent.get(path, params={"wait": 30}).json()["status"] == "succeeded"
    assert admin.post(f"{path}/approve").status_code == 409
    assert runs(server, "refund") == ["refund {order} to {iban}".format(**pending["request"]["arguments"])]


def test_its_audit_entries_read_as_sentences_and_are_found_by_call(release, admin):
    entries = admin.get("/api/v1/audit", params={"limit": 1000}).json()["items"]
    assert entries[-1]["revision"] == 1
    assert [each for each in entries if UNKNOWN in each["sentence"]] == []
    found = admin.get("/api/v1/audit", params={"call_id": release.facts["pending_call"]["id"]}).json()
    assert "asked to call refund" in found["items"][-1]["sentence"]


def test_the_keyed_call_is_replayed(release, server, agent):
    keyed = release.facts["keyed_call"]
    again = agent.post(
        "/api/v1/calls", json=keyed["request"], headers={"Idempotency-Key": keyed["key"]}
    ).json()
    assert (again["id"], again["replayed"], again["result"]) == (keyed["id"], True, keyed["result"])
    assert "ship A1" not in runs(server, "ship")


def test_its_rule_and_its_switch_still_hold(agent):
    assert "Too many parcels" in call(agent, "ship", order="B1", parcels=11)["detail"]
    assert call(agent, "ship", order="B1", parcels=10)["status"] == "succeeded"
    assert call(agent, "purge")["code"] == "disabled"


def test_a_key_keeps_its_role(admin, agent):
    assert (admin.get("/api/v1/keys").status_code, agent.get("/api/v1/keys").status_code) == (200, 403)


def test_the_person_logs_in_with_their_role(release, server):
    browser = server.client_for("none")
    browser.get("/login/")
    login = {"username": release.facts["person"], "password": release.facts["password"]}
    browser.post("/login/", data=login | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    assert (browser.get("/approvals/").status_code, browser.get("/keys/").status_code) == (200, 403)


def test_the_upstream_gets_its_credential_and_keeps_its_pin(release, agent):
    answer = call(agent, "ledger__token_digest")
    assert hashlib.sha256(release.facts["ledger_token"].encode()).hexdigest() in json.dumps(answer["result"])


@pytest.mark.parametrize("source", ["saved state", "state file"])
def test_its_settings_come_back(release, admin, source):
    released = json.loads(release.state_file)
    del released["version"]
    assert admin.post("/api/v1/state?replace=true", json={"format": "toolhub-state", "version": 1}).is_success
    assert not within(released, admin.get("/api/v1/state").json())

    if source == "saved state":
        reply = admin.post("/api/v1/states/released/restore")
    else:
        reply = admin.post("/api/v1/state", content=release.state_file)
    assert reply.json()["notes"] == []
    assert within(released, admin.get("/api/v1/state").json())


def test_the_routes_outside_the_api_answer(admin):
    assert (admin.get("/healthz").status_code, admin.get("/metrics").status_code) == (200, 200)
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize"}
    hello["params"] = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "a", "version": "1"},
    }
    assert admin.post(
        "/mcp", json=hello, headers={"Accept": "application/json, text/event-stream"}
    ).is_success
