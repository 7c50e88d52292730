"""What a migration works out from old rows. tests/releases checks that none loses anything."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import Call, CallerName, Event, Run
from toolhub.store.models.calls import new_call_id
from toolhub.store.queries.overview import Activity, activity, blocked
from toolhub.store.queries.totals import PERIODS, combined, series


def migrate(name=None):
    executor = MigrationExecutor(connection)
    return executor.migrate([("toolhub", name)] if name else executor.loader.graph.leaf_nodes()).apps


@pytest.fixture
def old_models(transactional_db):
    yield migrate("0002_upstream_imported")
    migrate()


def test_old_refusals_get_their_gate_and_old_scripts_their_names(old_models):
    refusals = {
        "predicates": ("condition_failed", "the custom condition `is_admin (Python)` is false", ""),
        "conditions": ("condition_failed", "the mode condition `mode == 'x'` is false", ""),
        "rules": ("forbidden", "A rule denies this call", "deny work"),
        "scope": ("forbidden", "'bot' is limited", ""),
        "pause": ("disabled", "All tools were paused by ann.", ""),
        "switches": ("disabled", "Tool 'work' is off", ""),
        "arguments": ("invalid_arguments", "'n' is required", ""),
    }
    calls, now = old_models.get_model("toolhub", "Call").objects, timezone.now()
    for gate, (code, message, rule) in refusals.items():
        error = {"error_code": code, "error_message": message, "rule": rule}
        calls.create(id=gate, status="refused", caller_id="key:1", caller="bot", created_at=now, **error)
    for caller_id, name in {
        "user:1": "ann",
        "agent:app.py/clerk": "clerk",
        "script:app.py": "app.py",
    }.items():
        calls.create(
            id=name, status="failed", error_code="forbidden", caller_id=caller_id, caller=name, created_at=now
        )
    old_models.get_model("toolhub", "Event").objects.create(
        revision=1, at=now, kind="hub:paused", actor="ann"
    )

    migrate()

    assert dict(Call.objects.exclude(refused_by=None).values_list("id", "refused_by")) == {
        gate: gate for gate in refusals
    }
    assert {row.pk: row.as_caller().qualified_name for row in CallerName.objects.all()} == {
        name: name for name in ("agent:clerk", "script:app.py")
    }
    assert Event.objects.get().as_event().actor_kind is None


def test_the_weeks_chart_keeps_the_calls_from_before_its_own_totals(old_models):
    now = timezone.now()
    hour = int(now.timestamp()) // 3600 * 3600
    for ago in range(10):
        old_models.get_model("toolhub", "CallTotal").objects.create(
            span=3600,
            tool="work",
            start=hour - 3600 * ago,
            status="succeeded",
            bucket=10,
            count=2,
            seconds=2.2,
        )

    migrate()

    week = combined(series("work", PERIODS["week"], now))
    assert (week.calls, week.percentile(0.5)) == (20, pytest.approx(1.1))


def test_each_old_decision_stays_the_one_that_settled_its_call(old_models):
    calls, now = old_models.get_model("toolhub", "Call").objects, timezone.now()
    for name, approved, original in [("ann", True, {"n": 1}), ("bob", True, None), ("cy", False, None)]:
        made = calls.create(id=name, status="denied", created_at=now, original_arguments=original)
        old_models.get_model("toolhub", "Decision").objects.create(
            call=made, approved=approved, by=name, reason=f"{name} says so", at=now
        )
    calls.create(id="undecided", status="pending", created_at=now)

    migrate()

    found = {
        call.id: (
            call.approved_by,
            *call.decisions.values_list("approved", "by", "reason", "at", "edited", "final"),
        )
        for call in Call.objects.all()
    }
    assert found == {
        "ann": (["ann"], (True, "ann", "ann says so", now, True, True)),
        "bob": (["bob"], (True, "bob", "bob says so", now, False, True)),
        "cy": (None, (False, "cy", "cy says so", now, False, True)),
        "undecided": (None,),
    }
    Call.objects.get(id="ann").decisions.create(approved=True, by="dee", at=now)


def test_a_persons_waiting_call_is_for_that_person_who_so_cannot_sign_it_off(old_models):
    calls = old_models.get_model("toolhub", "Call").objects
    for caller_id in ("user:7", "key:7"):
        calls.create(
            id=caller_id, status="pending", caller="ann", caller_id=caller_id, created_at=timezone.now()
        )

    migrate()

    assert {call.id: call.made_for for call in Call.objects.all()} == {
        "user:7": ("ann", "user:7"),
        "key:7": ("", None),
    }


def test_the_overview_knows_the_day_before_its_own_totals(transactional_db):
    old, now = migrate("0014_key_switch"), timezone.now()
    try:
        common = {"tool": "work", "caller_id": "key:1", "caller": "bot", "created_at": now, "ended_at": now}
        for fields in (
            {"status": "succeeded", "namespace": "shop"},
            {"status": "timed_out", "namespace": "till"},
            {"status": "refused", "namespace": "shop", "refused_by": "rules", "rule_id": 7, "repeats": 4},
            {"status": "refused", "refused_by": "loaded", "repeats": 1},
            {"status": "denied", "namespace": "till"},
        ):
            call = old.get_model("toolhub", "Call").objects.create(id=new_call_id(), **common, **fields)
        old.get_model("toolhub", "Decision").objects.create(
            call=call, approved=False, by="ann", at=now, final=True
        )
    finally:
        migrate()

    assert activity(SYSTEM, 0) == {"key:1": Activity("key:1", "bot", 1, 1, 8)}
    assert activity(replace(SYSTEM, namespaces=frozenset({"shop"})), 0)["key:1"].calls == 6
    causes = [each[:3] for each in blocked(SYSTEM, 0, 9)[0]]
    assert causes == [("rules", "7", 5), ("loaded", "", 2), ("denied", "ann", 1)]


def test_old_calls_get_their_runs(old_models):
    calls, start = old_models.get_model("toolhub", "Call").objects, timezone.now()
    for number, (minutes, key, fields) in enumerate(
        [
            (0, 1, {"run_id": "chat", "context": {"input": "Refund A-39"}}),
            (1, 2, {"run_id": "chat", "status": "refused"}),
            (2, 1, {}),
            (31, 1, {}),
            (61, 1, {}),
            (99, 1, {"run_id": "chat", "status": "denied", "hold_reason": "It asks."}),
        ]
    ):
        common = {"status": "succeeded", "caller_id": f"key:{key}", "caller": f"bot{key}"}
        calls.create(id=str(number), created_at=start + timedelta(minutes=minutes), **common | fields)
    migrate()
    assert [
        (run.caller, run.run_id, run.asked, *run.totals) for run in Run.objects.order_by("started_at")
    ] == [
        ("bot1", "chat", "Refund A-39", 2, 1, 1, 0),
        ("bot2", "chat", None, 1, 1, 0, 0),
        ("bot1", None, None, 2, 0, 0, 0),
        ("bot1", None, None, 1, 0, 0, 0),
    ]
