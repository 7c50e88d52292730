"""A restore is planned before it takes the lock, and planned again under it if that plan no longer holds."""

import threading

import pytest

from toolhub.runtime.controls import states, tools
from toolhub.store.models import Event, SavedState
from toolhub.store.writes import restoring


@pytest.fixture
def plans(hub, register, operator, monkeypatch):
    """The threads on which plans are made. What is put in `plans.meanwhile` happens after the first."""

    class Plans(list):
        meanwhile = staticmethod(lambda: None)

    register("refund")
    register("search")
    states.save_state(hub.database, operator, "calm")
    hub.tools.set_priority("refund", 9)
    plans, make_plan = Plans(), states.make_plan

    def noted(*arguments, **options):
        plans.append(threading.current_thread().name)
        if len(plans) == 1:
            plans.meanwhile()
        return make_plan(*arguments, **options)

    monkeypatch.setattr(states, "make_plan", noted)
    return plans


def test_the_writer_plans_nothing(hub, operator, plans):
    assert len(states.restore_state(hub.database, operator, "calm").changes) == 1
    assert len(plans) == 1
    assert "toolhub-writer" not in plans


def test_a_change_that_overtakes_the_plan_is_replaced_too_and_kept_for_the_undo(hub, operator, plans):
    plans.meanwhile = lambda: hub.tools.disable("search")
    outcome = states.restore_state(hub.database, operator, "calm")
    assert [each.name for each in outcome.changes] == ["refund", "search"]
    assert SavedState.objects.get(name=outcome.undo).document["tools"]["search"] == {"enabled": False}


def test_a_timer_that_runs_out_meanwhile_is_seen(hub, operator, plans, advance):
    hub.housekeeper.close()
    tools.change_tools(hub.database, operator, {"search": {"enabled": False}}, seconds=60)
    plans.meanwhile = lambda: advance(61)
    assert [each.name for each in states.restore_state(hub.database, operator, "calm").changes] == ["refund"]


def test_a_restore_that_fails_halfway_leaves_nothing(hub, operator, plans, monkeypatch):
    before = hub.tools.get_state(), Event.objects.count(), SavedState.objects.count()
    monkeypatch.setattr(restoring, "_set_rules", lambda tx, plan: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        states.restore_state(hub.database, operator, "calm")
    assert (hub.tools.get_state(), Event.objects.count(), SavedState.objects.count()) == before


def test_the_writer_builds_no_model_for_an_event(hub, operator, plans, monkeypatch):
    threads, build = [], Event.__init__

    def noted(*arguments, **options):
        threads.append(threading.current_thread().name)
        build(*arguments, **options)

    monkeypatch.setattr(Event, "__init__", noted)
    states.restore_state(hub.database, operator, "calm")
    assert "toolhub-writer" not in threads
    changed = Event.objects.filter(kind="tool:changed").last()
    assert (changed.name, changed.actor_id, changed.before) == ("refund", operator.id, {"priority": 9})
