from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.faults.helpers import WITNESS, call, outcome, tags
from tests.support.databases import POSTGRES_URL
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def test_after_a_kill_a_pending_call_can_be_approved_and_a_running_one_is_interrupted(start_server):
    server = start_server(WITNESS)
    agent, admin = server.client(), server.admin
    pending = call(agent, "guarded", "pending", wait=0).json()
    running = call(agent, "mark", "running", wait=0, key="k", until="never").json()
    admin.patch("/api/v1/tools/guarded", json={"approval_timeout": 1})
    overdue = call(agent, "guarded", "overdue", wait=0).json()
    wait_until(lambda: tags(server))
    server.kill()
    wait_until(lambda: datetime.now(UTC) > datetime.fromisoformat(overdue["expires_at"]))
    server.start()

    assert admin.post(f"/api/v1/calls/{overdue['id']}/approve").status_code == 409
    assert admin.post(f"/api/v1/calls/{pending['id']}/approve").status_code == 200
    statuses = [outcome(agent, each["id"])["status"] for each in (pending, running, overdue)]
    assert statuses == ["succeeded", "interrupted", "expired"]
    retry = call(agent, "mark", "running", key="k", until="never").json()
    assert (retry["id"], "may or may not" in retry["error"]["message"]) == (running["id"], True)
    assert tags(server) == ["running", "pending"]


def test_sigterm_lets_running_calls_end_and_keeps_pending_ones(start_server):
    server = start_server(WITNESS)
    agent = server.client()
    unattended = call(agent, "mark", "unattended", wait=0, until="later").json()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(call, agent, "mark", "running", until="go")
        waiting = threads.submit(call, agent, "guarded", "pending", wait=50)
        wait_until(
            lambda: len(tags(server)) == 2 and agent.get("/api/v1/calls?status=pending").json()["items"]
        )
        server.process.terminate()
        pending = waiting.result(20).json()
        (server.workspace / "go").touch()
        assert (running.result().json()["status"], pending["status"]) == ("succeeded", "pending")
    (server.workspace / "later").touch()
    server.process.wait(30)

    assert "once a server starts" in server.cli("approval", "approve", pending["id"]).stdout
    server.start()
    assert [outcome(agent, each["id"])["status"] for each in (unattended, pending)] == ["succeeded"] * 2
    assert sorted(tags(server)) == ["pending", "running", "unattended"]


@pytest.mark.skipif(bool(POSTGRES_URL), reason="PostgreSQL is backed up with pg_dump.")
def test_a_backup_of_a_busy_hub_restores(start_server, tmp_path):
    server = start_server(WITNESS)
    agent, admin = server.client(), server.admin
    admin.patch("/api/v1/tools/flaky", json={"enabled": False})
    pending = call(agent, "guarded", "pending", wait=0).json()
    with ThreadPoolExecutor() as threads:
        backup = threads.submit(server.cli, "backup", str(tmp_path / "copy"))
        while not backup.done():
            assert call(agent).json()["status"] == "succeeded"
    backup.result()
    assert "already exists" in server.cli("backup", str(tmp_path / "copy"), check=False).stderr
    server.kill()

    restored = start_server(beside=server, env={"TOOLHUB_HOME": str(tmp_path / "copy")})
    agent, admin = restored.client_for(agent.key), restored.client_for(admin.key)
    assert call(agent, "flaky").json()["code"] == "disabled"
    admin.post(f"/api/v1/calls/{pending['id']}/approve")
    assert outcome(agent, pending["id"])["result"]["tag"] == "pending"
