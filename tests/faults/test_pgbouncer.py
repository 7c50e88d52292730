"""Behind PgBouncer in transaction mode, where each transaction may get another server connection."""

import subprocess
import sys

import psycopg
import pytest

from tests.faults.helpers import WITNESS, all_calls, call
from tests.faults.load import Load
from tests.support.receivers import Receiver
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

LEFT_BEHIND = """
    SELECT name FROM pg_settings WHERE name LIKE '%timeout' AND source = 'session'
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT name FROM pg_cursors
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
"""
FREEZES = """
    import os, signal, sys, toolhub
    from toolhub.core.policy.callers import SYSTEM

    def freeze(tx):
        print("locked", flush=True)
        os.kill(os.getpid(), signal.SIGSTOP)

    def freeze_amid_rows(tx):
        def rows():
            yield from [["x" * 600_000]] * 3  # so large that some have been sent
            freeze(tx)

        tx.cursor.executemany("SELECT length(%s)", rows())

    toolhub.open().commit(SYSTEM, globals()[sys.argv[1]])
"""
SHOWS_TIMEOUTS = """
    import toolhub
    from django.db import connection, transaction

    def show(name):
        with connection.cursor() as cursor:
            cursor.execute(f"SHOW {name}")
            print(*cursor.fetchone())

    toolhub.open()
    show("lock_timeout")
    with transaction.atomic():
        show("lock_timeout")
        show("idle_in_transaction_session_timeout")
"""


@pytest.fixture
def forgetful(cluster):
    """A pool that wipes a connection after each transaction, so that relying on one fails every time."""
    with cluster.pooled(default_pool_size=2, server_reset_query_always=1) as url:
        yield url


@pytest.fixture
def single(cluster):
    """A pool of one connection, on which whatever a client leaves behind stays."""
    with cluster.pooled(default_pool_size=1) as url:
        yield url


def left_behind(url):
    with psycopg.connect(url) as connection:
        return connection.execute(LEFT_BEHIND).fetchall()


def test_nodes_migrate_together_and_keep_their_promises(forgetful, start_server):
    project = start_server.project(WITNESS, env={"TOOLHUB_DATABASE_URL": forgetful})
    nodes = [start_server(beside=project, wait=False) for _ in range(3)]
    for node in nodes:
        wait_until(node.is_ready, 90)
    admin = nodes[0].admin
    with Load(nodes) as load:
        load.let_run(120)
    load.audit()

    replay = admin.post("/api/v1/rules/what-if", json={"rule": {"effect": "deny"}, "last": 1000})
    assert replay.json()["replayed"] == len(all_calls(admin))
    with Receiver() as receiver:
        destination = {"name": "team", "url": receiver.url, "kind": "webhook", "topics": ["approval"]}
        admin.post("/api/v1/notifications", json=destination).raise_for_status()
        call(admin, "guarded", wait=0)
        assert receiver.wait_for(1).json["data"]["title"] == "guarded waits for approval"


@pytest.mark.parametrize("how", ["freeze", "freeze_amid_rows"])
def test_a_frozen_process_loses_the_write_lock(forgetful, start_server, how):
    server = start_server(WITNESS, env={"TOOLHUB_DATABASE_URL": forgetful})
    agent, command = server.client(), [sys.executable, server.write("freezes.py", FREEZES), how]
    with subprocess.Popen(command, cwd=server.folder, env=server.env, stdout=subprocess.PIPE) as frozen:
        try:
            assert frozen.stdout.readline() == b"locked\n"
            assert call(agent).json()["status"] == "succeeded"
        finally:
            frozen.kill()


def test_every_statement_has_the_timeouts_and_leaves_nothing_to_the_next_client(single, start_server):
    project = start_server.project(env={"TOOLHUB_DATABASE_URL": single})
    assert project.script(SHOWS_TIMEOUTS).stdout.split() == ["15s", "15s", "10s"]
    assert left_behind(single) == []


def test_a_timeout_in_the_address_wins(cluster, start_server):
    project = start_server.project(
        env={"TOOLHUB_DATABASE_URL": f"{cluster.url}?options=-c lock_timeout%3D40s"}
    )
    assert project.script(SHOWS_TIMEOUTS).stdout.split() == ["40s", "40s", "10s"]


def test_db_query_leaves_nothing_to_the_next_client(single, start_server):
    server = start_server(env={"TOOLHUB_DATABASE_URL": "", "TOOLHUB_DB_QUERY_URL": single})
    server.admin.patch("/api/v1/tools/db_query", json={"requires_approval": False}).raise_for_status()

    def sql(query, *params):
        body = {"tool": "db_query", "arguments": {"query": query, "params": params}}
        return server.admin.post("/api/v1/calls", json=body).json()["result"]

    assert sql("CREATE TABLE notes (n integer)")["changed"] == 0
    assert sql("INSERT INTO notes VALUES ($1)", 1).get("changed") == 1
    assert "error" in sql("INSERT INTO notes VALUES (2); INSERT INTO notes VALUES (3)")
    assert sql("SELECT n, current_setting('statement_timeout') FROM notes")["rows"] == [[1, "10s"]]
    assert left_behind(single) == []
