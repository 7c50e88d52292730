"""Registering many tools one by one, which stores the later ones in batches."""

import pytest

from tests.support.waiting import wait_until
from toolhub import Tool, TooLargeError, UnavailableError
from toolhub.core import limits
from toolhub.runtime import bursts
from toolhub.store import models
from toolhub.store.writes import declarations

NAMES = [f"tool{number}" for number in range(40)]


@pytest.fixture(autouse=True)
def _batches_start_early_however_slow_the_machine(monkeypatch):
    monkeypatch.setattr(bursts, "_WRITTEN_SINGLY", 1)
    monkeypatch.setattr(bursts, "_LONGEST_GAP_SECONDS", 600)


def register(tools, names):
    for name in names:
        tools.register(Tool(name, execute=len))


def stored():
    return list(models.Provision.objects.order_by("tool_id").values_list("tool__name", flat=True))


def test_every_tool_is_stored_in_order_and_can_be_switched_or_removed_at_once(hub, tools):
    register(tools, NAMES[:20])
    hub.tools.disable(NAMES[19])
    register(tools, NAMES[20:])
    tools.unregister(NAMES[-1])

    assert tools.list_enabled() == NAMES[:19] + NAMES[20:-1]
    assert stored() == NAMES[:-1]


def test_the_tool_that_passes_the_limit_is_refused(hub, monkeypatch):
    monkeypatch.setattr(limits, "TOOLS", len(NAMES))
    register(hub.tools, NAMES)
    with pytest.raises(TooLargeError):
        register(hub.tools, ["more"])
    assert hub.tools.list() == stored() == NAMES


@pytest.mark.slow
def test_a_batch_lost_to_an_outage_is_stored_after_it(hub, monkeypatch, caplog):
    def outage(*arguments):
        raise UnavailableError("The database is away.")

    register(hub.tools, ["first"])
    with monkeypatch.context() as patch:
        patch.setattr(declarations, "declare", outage)
        register(hub.tools, ["second"])
        assert hub.tools.execute_sync("second") == 0
        wait_until(lambda: "could not be stored yet" in caplog.text)

    wait_until(lambda: stored() == ["first", "second"])
