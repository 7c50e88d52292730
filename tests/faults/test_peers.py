"""Several server processes on one database."""

import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.helpers import WITNESS, call, outcome, tags
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def nodes(module_servers):
    """Two nodes that start together on an empty database. The second has two workers."""
    project = module_servers.project(WITNESS)
    started = [module_servers(beside=project, arguments=("--workers", n), wait=False) for n in "12"]
    for node in started:
        wait_until(node.is_ready, 90)
    wait_until(lambda: "toolhub_servers 3.0" in started[0].admin.get("/metrics").text, 90)
    return started


@pytest.fixture
def agents(nodes):
    """One new key, at each node. Every request has its own connection, so the workers share them."""
    key = nodes[0].client().key
    clients = [node.client_for(key) for node in nodes]
    for client in clients:
        client.headers["Connection"] = "close"
    return clients


def test_a_switch_through_one_node_holds_at_once_in_the_other(nodes, agents):
    for _ in range(20):
        for enabled, status in ((False, 403), (True, 200)):
            nodes[0].admin.patch("/api/v1/tools/mark", json={"enabled": enabled}).raise_for_status()
            assert call(agents[1], tag="on" if enabled else "off").status_code == status
    assert "off" not in tags(nodes[0])


def test_a_key_revoked_through_one_node_is_dead_at_once_in_the_other(nodes):
    agent = nodes[1].client_for(nodes[0].client(name="brief").key)
    assert call(agent).status_code == 200
    nodes[0].admin.delete("/api/v1/keys/brief")
    assert call(agent, tag="revoked").status_code in (401, 403)
    assert "revoked" not in tags(nodes[0])


def test_calls_at_once_with_one_key_through_both_nodes_run_once(nodes, agents):
    with ThreadPoolExecutor(10) as threads:
        replies = list(threads.map(lambda agent: call(agent, tag="keyed", key="k", seconds=0.2), agents * 5))
    assert len({(reply.json()["id"], reply.json()["status"]) for reply in replies}) == 1
    assert tags(nodes[0]).count("keyed") == 1


def test_of_decisions_at_once_through_both_nodes_one_wins(nodes, agents):
    admins = [node.client_for(nodes[0].admin.key) for node in nodes]
    for number in range(8):
        call_id = call(agents[0], "guarded", f"race{number}", wait=0).json()["id"]
        moves = [(admins[0], "approve"), (admins[1], "approve"), (admins[number % 2], "deny")]
        with ThreadPoolExecutor(3) as threads:
            replies = [threads.submit(admin.post, f"/api/v1/calls/{call_id}/{verb}") for admin, verb in moves]
        codes = [reply.result().status_code for reply in replies]
        assert sorted(codes) == [200, 409, 409]
        expected = ("denied", 0) if codes[2] == 200 else ("succeeded", 1)
        assert (outcome(agents[1], call_id)["status"], tags(nodes[0]).count(f"race{number}")) == expected


def test_a_rule_knows_what_the_run_has_started_through_the_other_node(nodes, agents):
    spec = {"effect": "deny", "test": 'earlier.exists(e, e.tool == "mark")'}
    rule = nodes[0].admin.post("/api/v1/rules", json=spec).raise_for_status().json()

    def mark(number):
        body = {"tool": "mark", "arguments": {"tag": f"run{number // 6}"}, "run_id": f"run{number // 6}"}
        return agents[number % 2].post("/api/v1/calls", json=body).status_code

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(mark, range(60)))
    nodes[0].admin.delete(f"/api/v1/rules/{rule['id']}")
    assert (statuses.count(200), statuses.count(403)) == (10, 50)
    assert sorted(tag for tag in tags(nodes[0]) if tag.startswith("run")) == [f"run{n}" for n in range(10)]


def test_the_nodes_share_a_breaker_and_their_metrics(nodes, agents):
    nodes[0].admin.patch("/api/v1/tools/flaky", json={"breaker": {"reset_timeout": 600}})
    with_failures = [call(agent, "flaky", fail=True).status_code for agent in agents * 3]
    assert with_failures == [200, 200, 200, 503, 503, 503]
    for node in nodes * 2:
        metrics = node.client_for(nodes[0].admin.key).get("/metrics").text
        assert 'toolhub_calls_total{status="failed",tool="flaky"} 3.0' in metrics


def test_writes_from_all_processes_at_once_are_all_stored(nodes, agents):
    with ThreadPoolExecutor(12) as threads:
        replies = list(threads.map(lambda agent: call(agent, tag="many").json(), agents * 60))
    assert {reply["status"] for reply in replies} == {"succeeded"}
    assert len({reply["result"]["pid"] for reply in replies}) > 1
    stored = agents[0].get("/api/v1/calls", params={"limit": 1000, "status": "succeeded"}).json()["items"]
    assert len(stored) == tags(nodes[0]).count("many") == 120


def test_workers_end_when_their_supervisor_is_killed(nodes):
    os.kill(nodes[1].process.pid, signal.SIGKILL)
    wait_until(lambda: "toolhub_servers 1.0" in nodes[0].admin.get("/metrics").text)
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", nodes[1].port)) != 0
