"""Only a request that is still connected can take a go."""

import asyncio
import threading

import pytest

from tests.support.waiting import eventually
from toolhub.core.policy.apps import AppTool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls.keys import create_key
from toolhub.store.writer import Job


@pytest.mark.anyio
@pytest.mark.parametrize("asks", [False, True])
async def test_a_request_that_leaves_while_the_database_is_busy_leaves_the_go_to_its_repeat(
    hub, monkeypatch, asks
):
    key = create_key(hub.database, SYSTEM, {"name": "k", "role": "agent", "app": "crm"})[0].as_caller()
    await hub.apps.declare(key, [AppTool(name="close", annotations={"destructiveHint": asks})])

    def ask():
        return hub.apps.ask(CallRequest("close", {}, key, idempotency_key="k"), 0)

    if asks:
        hub.approvals.approve(SYSTEM, (await ask()).call.id)
    commits, stalled, released, queued = [], threading.Event(), threading.Event(), asyncio.Event()
    acommit = hub.writer.acommit

    async def stall_the_go(job):
        commits.append(job)
        if len(commits) == 1 + asks:  # an approved call is first found, then claimed
            hub.writer.send(Job(lambda tx: (stalled.set(), released.wait(30))))
            await eventually(stalled.is_set)
            queued.set()
        return await acommit(job)

    monkeypatch.setattr(hub.writer, "acommit", stall_the_go)
    leaving = asyncio.create_task(ask())
    await queued.wait()
    leaving.cancel()
    await asyncio.wait([leaving])
    released.set()
    assert (await ask()).go == {}
