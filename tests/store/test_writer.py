import asyncio
import threading
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import IntegrityError
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

import toolhub
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import Call, CallTotal, Event, Namespace
from toolhub.store.models.calls import first_id_at
from toolhub.store.writer import Job
from toolhub.store.writes import retention


def create(name):
    def write(tx):
        tx.record(EventKind.NAMESPACE_CREATED, name)
        Namespace.objects.create(name=name)

    return write


async def test_one_bad_write_in_a_batch_fails_alone_and_leaves_no_event(hub):
    queued = threading.Event()
    hub.writer.send(Job(lambda tx: queued.wait(30)))
    writes = [asyncio.create_task(hub.acommit(SYSTEM, create(name))) for name in ("a", "a", "b")]
    await asyncio.sleep(0)
    queued.set()
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(each) for each in outcomes] == [type(None), IntegrityError, type(None)]
    assert hub.read(lambda: list(Event.objects.order_by("pk").values_list("pk", "name"))) == [
        (1, "a"),
        (2, "b"),
    ]


def test_retention_deletes_old_ended_calls_in_batches_and_keeps_the_audit(hub, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    hub.commit(SYSTEM, create("kept"))
    now = timezone.now()
    Event.objects.update(at=now - timedelta(days=400))
    for number, (days, status) in enumerate([*[(31, "succeeded")] * 3, (31, "pending"), (29, "failed")]):
        at = now - timedelta(days=days)
        ended = None if status == "pending" else at
        Call.objects.create(id=f"{first_id_at(at)}{number}", status=status, created_at=at, ended_at=ended)
    left = []
    while hub.commit(SYSTEM, lambda tx: retention.delete_old(tx, 30)):
        left.append(Call.objects.count())
    assert left == [3, 2]
    assert sorted(Call.objects.values_list("status", flat=True)) == ["failed", "pending"]
    assert Event.objects.get().name == "kept"


def test_keeping_calls_for_ever_still_clears_the_bookkeeping(hub):
    at = timezone.now() - timedelta(days=400)
    Call.objects.create(id=first_id_at(at), status="succeeded", created_at=at, ended_at=at)
    for span in (60, 3600):
        CallTotal.objects.create(span=span, start=at.timestamp(), bucket=0, count=1, seconds=0)
    for key, end in {"ended": at, "live": at + timedelta(days=401)}.items():
        Session.objects.create(session_key=key, expire_date=end)
    while hub.commit(SYSTEM, lambda tx: retention.delete_old(tx, 0)):
        pass
    assert (Call.objects.count(), CallTotal.objects.get().span) == (1, 3600)
    assert Session.objects.get().session_key == "live"


def test_a_database_from_a_newer_release_is_not_opened(hub):
    hub.close()
    future = MigrationRecorder.Migration.objects.create(app="toolhub", name="9999_future")
    try:
        with pytest.raises(toolhub.SetupFailedError, match="newer Toolhub"):
            toolhub.open()
    finally:
        future.delete()
