"""A disk that fills: first as the free space shows it, and then when only a failed write does."""

import errno
import os
import resource
import shutil
import sqlite3
from contextlib import suppress
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection

from tests.support.servers import PASSWORD
from toolhub import UnavailableError
from toolhub.core.limits import MIB
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime import disk as keeping
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import groups, keys
from toolhub.runtime.why.explanation import explain
from toolhub.store.disk import reserve, watch
from toolhub.store.disk.failures import is_out_of_room
from toolhub.store.disk.space import Space, database_file, measure
from toolhub.store.models import Call
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Job
from toolhub.store.writes import admission, switches

GIB = 1024 * MIB
only_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about SQLite's files.")


@pytest.fixture
def disk(hub, register, monkeypatch):
    """A volume of 64 MiB, of which `disk.free` is left. `disk.looks` counts the readings."""
    register()
    hub.housekeeper.close()
    monkeypatch.setattr(keeping, "TRIAL_SECONDS", 0)
    disk = SimpleNamespace(free=60 * MIB, looks=0)

    def measure():
        disk.looks += 1
        return Space(64 * MIB, disk.free)

    def leave(free):
        disk.free = free
        hub.tidy()

    monkeypatch.setattr(watch, "measure", measure)
    disk.leave = leave
    leave(disk.free)
    return disk


def no_room():
    cause = sqlite3.OperationalError("database or disk is full")
    cause.sqlite_errorname = "SQLITE_FULL"
    raise OperationalError(str(cause)) from cause


@pytest.mark.parametrize(
    ("space", "is_low", "takes_calls"),
    [
        (Space(64 * MIB, 50 * MIB), False, True),
        (Space(64 * MIB, 12 * MIB), True, True),
        (Space(64 * MIB, 7 * MIB), True, False),
        (Space(64 * MIB, 7 * MIB, reusable=40 * MIB), False, True),
        (Space(64 * MIB, MIB, reusable=40 * MIB), True, False),  # the log could not grow
        (Space(4000 * GIB, 20 * GIB), False, True),
        (Space(4000 * GIB, 500 * MIB), True, True),
        (Space(4000 * GIB, 100 * MIB), True, False),
    ],
)
def test_the_marks_suit_small_disks_and_huge_ones(space, is_low, takes_calls):
    assert (space.is_low, space.largest_write > 0) == (is_low, takes_calls)


def test_it_warns_everywhere_while_calls_still_run(disk, call, read, api, caplog):
    assert "whoever runs this server" not in read("/")
    disk.leave(12 * MIB)

    assert call().status == "succeeded"
    assert "disk is nearly full. 12.0 MB of 64.0 MB is left" in read("/")
    assert [each.levelname for each in caplog.records if "nearly full" in each.message] == ["WARNING"]
    health = api().get("/healthz")
    assert (health.status_code, health.json()["warning"]) == (200, "The database's disk is nearly full.")
    assert 'toolhub_disk_state{state="low"} 1.0' in api().get("/metrics").text


def test_calls_are_refused_with_no_row_until_room_returns(hub, disk, call, read, api, runs):
    earlier = call(idempotency_key="once")
    disk.leave(7 * MIB)

    for tool in ("work", "misspelt"):
        with pytest.raises(UnavailableError, match="disk is full"):
            call({"n": 1}, tool)
    assert call(idempotency_key="once").id == earlier.id
    assert (Call.objects.count(), len(runs)) == (1, 1)
    assert api().get("/healthz").status_code == 503
    assert "New calls are refused" in read("/")
    why = explain(hub.database, hub.registry, SYSTEM, "work")
    assert (why.code, [each.gate for each in why.gates if each.code]) == ("unavailable", ["disk"])

    disk.leave(30 * MIB)
    assert call({"n": 1}).status == "succeeded"
    assert api().get("/healthz").json() == {"status": "ok"}
    assert "whoever runs this server" not in read("/")


def test_operators_can_act_while_calls_are_refused(hub, disk, register, key, call, ended, admin):
    register("guarded", requires_approval=True)
    waiting = call({"answer": "x" * 100_000}, "guarded", by=key())
    disk.leave(7 * MIB)

    assert admin.post("/login/", {"username": "admin", "password": PASSWORD}).status_code == 302
    hub.approvals.approve(SYSTEM, waiting.id)
    assert ended(waiting).status == "succeeded"
    assert not Call.objects.get(id=waiting.id).truncated  # it cannot be had again, so it may pass the floor
    keys.revoke_key(hub.database, SYSTEM, "bot")
    groups.pause(hub.database, SYSTEM, "")


def test_operators_are_promised_no_room_that_another_program_has_taken(disk, read):
    disk.leave(7 * MIB)
    assert "kept for you" in read("/")
    disk.leave(0)
    assert "Changes may fail too" in read("/")


def test_large_calls_cannot_pass_the_floor_between_two_looks(hub, disk, call, call_all):
    disk.free = 9 * MIB  # housekeeping has yet to see it
    with pytest.raises(UnavailableError, match="a call this large"):
        call({"text": "x" * MIB})
    assert call().status == "succeeded"
    assert hub.commit(SYSTEM, lambda tx: [tx.disk.take(200_000) for _ in range(3)]) == [True, True, False]


def test_a_result_that_does_not_fit_is_delivered_whole_and_stored_cut(hub, disk):
    disk.free = 9 * MIB

    def huge() -> str:
        return "x" * 2 * MIB

    hub.tools.register(huge)
    assert hub.tools.execute_sync("huge", {}) == "x" * 2 * MIB
    row = Call.objects.get()
    assert (row.status, row.truncated, len(row.result)) == ("succeeded", True, 4000)
    assert "no room" in row.note


def test_ordinary_calls_seldom_look_at_the_disk(disk, call_all):
    call_all([CallRequest("work", {}, SYSTEM)])
    disk.looks = 0
    call_all([CallRequest("work", {"n": n}, SYSTEM) for n in range(50)])
    assert disk.looks == 0


def test_a_failed_write_is_believed_over_the_free_space(hub, disk, call, read, api, monkeypatch):
    with monkeypatch.context() as quota:
        quota.setattr(admission, "insert", lambda tx, calls: calls and no_room())
        quota.setattr(keeping, "write_and_delete", lambda tx, size: no_room())
        with pytest.raises(UnavailableError, match="or a quota"):
            call()
        hub.tidy()
        assert api().get("/healthz").status_code == 503
        assert "Changes may fail too" in read("/")
    hub.tidy()
    assert call().status == "succeeded"


def test_the_health_check_makes_a_write_that_needs_room(disk, api, monkeypatch):
    client = api()
    monkeypatch.setattr("toolhub.runtime.database.write_and_delete", lambda tx, size: no_room())
    assert "disk is full" in client.get("/healthz").text


def test_a_write_that_finds_no_room_fails_alone(hub, disk):
    jobs = [Job(lambda tx: no_room()), Job(lambda tx: switches.pause(tx, ""))]
    hub.commit(SYSTEM, lambda tx: [hub.writer.send(job) for job in jobs])  # so that they share a batch
    hub.commit(SYSTEM, lambda tx: None)
    assert "Nothing was saved" in jobs[0].error.message
    assert hub.refresh().pause


def test_the_overview_tells_of_any_outage_of_writes(hub, disk, read, monkeypatch):
    def refuse(tx):
        raise OperationalError("attempt to write a readonly database")

    read("/")
    with monkeypatch.context() as outage, suppress(UnavailableError):
        outage.setattr(Transaction, "flush", refuse)
        groups.pause(hub.database, SYSTEM, "")
    assert "The database takes no changes" in read("/")
    groups.resume(hub.database, SYSTEM)
    assert "whoever runs this server" not in read("/")


@only_sqlite
def test_the_reserve_is_given_up_by_halves_and_taken_back(hub):
    roomy, path = Space(64 * MIB, 60 * MIB), f"{database_file()}-reserve"
    with suppress(FileNotFoundError):
        os.remove(path)
    assert reserve.refill(roomy)
    reserve.make_room()
    assert reserve.refill(Space(64 * MIB, 9 * MIB))
    assert os.path.getsize(path) == 2 * MIB
    assert reserve.refill(roomy)
    assert os.stat(path).st_blocks * 512 >= os.path.getsize(path) == 4 * MIB


@only_sqlite
def test_calls_do_not_get_a_reserve_that_a_quota_will_not_give_back(hub, disk, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    hub.membership.process.serves = True
    with monkeypatch.context() as quota:
        quota.setattr(os, "posix_fallocate", refuse)
        for _ in range(2):  # as another worker would
            reserve.make_room()
        hub.tidy()
        assert hub.database.disk.state.is_full
    hub.tidy()
    assert not hub.database.disk.state.is_full


@only_sqlite
def test_freed_pages_and_a_limit_on_file_size_are_counted(hub, register, call, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=GIB, free=GIB))
    register()
    call({"answer": "x" * MIB})
    before = measure().reusable
    Call.objects.all().delete()
    assert measure().reusable - before > MIB
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (200 * MIB, -1))
    assert (measure().total, measure().is_file_limit) == (200 * MIB, True)


def test_sqlites_own_error_is_recognised(tmp_path):
    small = sqlite3.connect(tmp_path / "small")
    small.execute("PRAGMA max_page_count=2")
    with pytest.raises(sqlite3.OperationalError) as full:
        small.execute("CREATE TABLE large AS SELECT zeroblob(100000)")
    with pytest.raises(sqlite3.OperationalError) as other:
        small.execute("SELECT * FROM missing")
    small.close()
    assert (is_out_of_room(full.value), is_out_of_room(other.value)) == (True, False)
