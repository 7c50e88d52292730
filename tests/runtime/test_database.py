"""Races between a commit and what follows it."""

import asyncio
import threading
from functools import partial

import pytest
from django.db import OperationalError

from tests.support.waiting import wait_until
from toolhub import Tool, UnavailableError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.calls.request import CallRequest
from toolhub.store import feed
from toolhub.store.models import Call, Pause
from toolhub.store.writer import Job
from toolhub.store.writes import access, switches


@pytest.fixture
def ahead_of_the_next_write(hub, monkeypatch):
    """After the next `skip` writes, make one share its transaction with `change`, which goes first."""

    def arrange(change, skip):
        send, sent = hub.writer.send, []

        def send_behind_the_change(job):
            sent.append(job)
            if len(sent) != skip + 1:
                return send(job)
            blocked, queued = threading.Event(), threading.Event()
            send(Job(lambda tx: (blocked.set(), queued.wait(30))))
            blocked.wait(30)
            send(Job(change))
            send(job)
            return queued.set()

        hub.housekeeper.close()  # its writes would be counted
        monkeypatch.setattr(hub.writer, "send", send_behind_the_change)

    return arrange


CHANGES = {"revocation": partial(access.revoke_key, name="bot"), "pause": partial(switches.pause, reason="")}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_claim_obeys_a_change_in_its_own_transaction(
    hub, register, key, call, ended, runs, ahead_of_the_next_write, change
):
    register(requires_approval=True)
    waiting = call(by=key())
    ahead_of_the_next_write(change, skip=1)

    hub.approvals.approve(SYSTEM, waiting.id)

    assert (ended(waiting).status, runs) == ("refused", [])


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_so_does_a_running_tools_request(hub, key, on_loop, ended, ahead_of_the_next_write, change):
    async def work(arguments, context):
        return await context.approval_gate.request("go on")

    hub.tools.register(Tool("work", execute=work))
    running = on_loop(hub.calls.submit(CallRequest("work", {}, key()))).call
    request = wait_until(Call.objects.filter(parent_id=running.id).first)
    ahead_of_the_next_write(change, skip=1)

    hub.approvals.approve(SYSTEM, request.id)

    assert (ended(request).status, ended(running).status) == ("refused", "failed")


def test_a_change_that_is_rolled_back_makes_no_verdict_stale(hub):
    def pause_and_fail(tx):
        before = tx.gate
        with pytest.raises(ZeroDivisionError), tx.savepoint():  # noqa: PT012
            switches.pause(tx, "")
            assert tx.gate > before
            raise ZeroDivisionError
        return tx.gate == before

    assert hub.commit(SYSTEM, pause_and_fail)


@pytest.fixture
def lose_reads(monkeypatch):
    """A write that calls this still commits, but until the test ends the revision cannot be read."""

    def fail():
        raise OperationalError("the connection was lost")

    return lambda: monkeypatch.setattr(feed, "current_revision", fail)


@pytest.mark.parametrize("way", ["commit", "acommit"])
def test_a_commit_that_succeeded_is_not_reported_as_unavailable(hub, lose_reads, way):
    def pause(tx):
        switches.pause(tx, "")
        lose_reads()
        return "done"

    answer = getattr(hub, way)(SYSTEM, pause)

    assert (asyncio.run(answer) if way == "acommit" else answer) == "done"
    assert Pause.objects.exists()


@pytest.mark.parametrize(("method", "write"), [("POST", "pause"), ("DELETE", "resume")])
def test_the_reply_to_such_a_pause_says_what_was_committed(hub, api, lose_reads, monkeypatch, method, write):
    operator, real = api(), getattr(switches, write)
    if write == "resume":
        operator.post("/api/v1/pause")
    monkeypatch.setattr(switches, write, lambda *given: (real(*given), lose_reads())[0])

    assert operator.request(method, "/api/v1/pause").json()["paused"] == (write == "pause")


def test_no_call_runs_on_the_catalog_that_missed_such_a_commit(hub, register, call, runs, lose_reads):
    register()
    call()
    hub.commit(SYSTEM, lambda tx: (switches.pause(tx, ""), lose_reads()))
    with pytest.raises(UnavailableError):
        call()
    assert len(runs) == 1
