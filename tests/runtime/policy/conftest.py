import asyncio
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from tests.support.servers import Servers
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import keys
from toolhub.store.models import Event


@pytest.fixture(scope="session")
def plugins():
    return {"bank.py": Path(__file__).with_name("bank.py").read_text()}


@pytest.fixture(scope="session")
def bank(tmp_path_factory, plugins):
    """One server for all these tests. Each keeps its rules and limits to callers or tools of its own."""
    with Servers(tmp_path_factory) as servers:
        yield servers(plugins=plugins)


@pytest.fixture
def advance(monkeypatch):
    """Move the hub's clock forward by some seconds."""
    real, ahead = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: real() + ahead[0])

    def advance(seconds):
        ahead[0] += timedelta(seconds=seconds)

    return advance


@pytest.fixture
def on_loop(hub):
    return lambda work: asyncio.run_coroutine_threadsafe(work, hub.loop).result()


@pytest.fixture
def call_all(hub, on_loop):
    """Make calls at once, and give each one's row when it has ended or is held."""

    async def carry(request):
        ticket = await hub.calls.submit(request)
        return await hub.calls.wait(ticket, 0 if ticket.call.status == "pending" else None)

    async def carry_all(requests):
        return await asyncio.gather(*map(carry, requests))

    return lambda requests: on_loop(carry_all(requests))


@pytest.fixture
def call(call_all, operator):
    def call(arguments=None, tool="work", by=operator, **options):
        return call_all([CallRequest(tool, arguments or {}, by, **options)])[0]

    return call


@pytest.fixture
def ended(hub, on_loop):
    return lambda row: on_loop(hub.calls.waiters.watch(row.id, lambda call: call.has_ended))


@pytest.fixture
def key(hub, operator):
    def key(name="bot", role="agent", **settings):
        return keys.create_key(hub.database, operator, {"name": name, "role": role} | settings)[0].as_caller()

    return key


@pytest.fixture
def trail(hub):
    """The audit trail of one topic."""
    events = Event.objects.order_by("revision").values_list("kind", "actor", "before", "after")
    return lambda topic: list(events.filter(kind__startswith=f"{topic}:"))
