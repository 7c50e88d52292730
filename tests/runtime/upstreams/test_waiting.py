"""An upstream that hangs shows what the hub is waiting for."""

import pytest

from tests.support.waiting import wait_until
from toolhub.runtime.upstreams import controls as upstreams
from toolhub.runtime.upstreams import link
from toolhub.runtime.upstreams.service import pool_of
from toolhub.store.models import UpstreamLink


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(link, "SLOW_SECONDS", 0.05)
    monkeypatch.setattr(link, "CHECK_SECONDS", 0.05)


def waiting_for():
    return "".join(UpstreamLink.objects.values_list("waiting_for", flat=True))


def test_a_program_that_never_answers_is_waited_for_until_it_is_replaced(hub, desk, fake):
    upstreams.add_upstream(hub, desk.admin, "up", fake("work", mute=True).target)
    hub.membership.join()
    pool_of(hub).connect(["up"])
    wait_until(lambda: waiting_for() == "its program to start and answer, for up to 60 seconds")
    upstreams.retarget(hub, desk.admin, "up", fake("work", http=True).target)
    wait_until(lambda: desk.describe()["available"] and not waiting_for())


def test_a_connected_upstream_that_stops_listing_is_waited_for_until_it_answers(desk, fake):
    server = fake("work", http=True)
    desk.add(server)
    server.offer("work", slow_list=True)
    wait_until(lambda: waiting_for().startswith("its list of tools"))
    server.release()
    wait_until(lambda: not waiting_for())
