"""Runs, with a row for each one in the history that is there."""

from datetime import timedelta

from django.db import migrations, models
from django.db.models import Case, F, Q, When

from toolhub.store.models.fields import JSONText, Text

_PAUSE = timedelta(minutes=30)


def _optional_text():
    return Text(blank=True, default=None, null=True)


def find_runs(apps, schema_editor):
    Run, Call = apps.get_model("toolhub", "Run"), apps.get_model("toolhub", "Call")
    facts = ("caller_id", "run_id", "caller", "user", "user_id", "namespace", "status", "action", "repeats")
    calls = (
        Call.objects.annotate(
            unnamed_user=Case(When(run_id=None, then=F("user"))), was_held=~Q(hold_reason="")
        )
        .order_by("caller_id", "run_id", "unnamed_user", "id")
        .values_list(*facts, "created_at", "unnamed_user", "was_held", "context", named=True)
    )
    runs, last_key = [], None
    for call in calls.iterator():
        key = (call.caller_id, call.run_id, call.unnamed_user)
        if key != last_key or (not call.run_id and call.created_at - runs[-1].last_at >= _PAUSE):
            if len(runs) >= 1000:
                Run.objects.bulk_create(runs)
                runs = []
            who = {"caller_id": call.caller_id, "caller": call.caller, "run_id": call.run_id}
            runs.append(Run(**who, counts={}, started_at=call.created_at, last_at=call.created_at))
            last_key = key
        _add(runs[-1], call)
    Run.objects.bulk_create(runs)


def _add(run, call):
    """What old calls cost was not recorded."""
    times = 1 + (call.repeats or 0)
    counts = run.counts.setdefault(call.namespace, [0, 0, 0, 0])
    counts[0] += 0 if call.action else times
    counts[1] += times if call.status in ("refused", "denied") else 0
    counts[2] += call.was_held
    run.last_at = max(run.last_at, call.created_at)
    if call.user and not run.user:
        run.user, run.user_verified = call.user, call.user_id is not None
    run.has_other_users |= bool(call.user) and call.user != run.user
    if not run.asked and call.context and call.context.get("input"):
        run.asked = str(call.context["input"])[:500]


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0012_repeats_and_search"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("caller_id", Text(blank=True, default="")),
                ("caller", Text(blank=True, default="")),
                ("run_id", _optional_text()),
                ("user", _optional_text()),
                ("user_verified", models.BooleanField(default=False)),
                ("has_other_users", models.BooleanField(default=False)),
                ("counts", JSONText(default=dict)),
                ("started_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("stopped_at", models.DateTimeField(null=True)),
                ("stopped_by", _optional_text()),
                ("stop_reason", _optional_text()),
                ("asked", _optional_text()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["last_at", "id"], name="run_by_time"),
                    models.Index(fields=["caller", "last_at", "id"], name="run_by_caller"),
                    models.Index(
                        condition=Q(user__isnull=False), fields=["user", "last_at", "id"], name="run_by_user"
                    ),
                    models.Index(
                        condition=Q(run_id__isnull=True),
                        fields=["caller_id", "user", "last_at"],
                        name="run_unnamed",
                    ),
                    models.Index(
                        condition=Q(stopped_at__isnull=False), fields=["last_at", "id"], name="run_stopped"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=Q(run_id__isnull=False),
                        fields=("run_id", "caller_id"),
                        name="one_run_per_id",
                    )
                ],
            },
        ),
        migrations.RunPython(find_runs, migrations.RunPython.noop),
    ]
