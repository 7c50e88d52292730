"""Ids beside names, the gate that refused or held each call, and the names that scripts have called by."""

from django.db import migrations, models
from django.db.models import Case, Q, Value, When

from toolhub.store.models.fields import Text

# The first that fits names the gate. Any other refusal is left without one.
_GATES = [
    (Q(error_code="forbidden") & ~Q(rule=""), "rules"),
    (Q(error_code="forbidden"), "scope"),
    (Q(error_code="unknown_tool"), "loaded"),
    (Q(error_code="idempotency_conflict"), "retry"),
    (Q(error_code="disabled", error_message__startswith="All tools were paused"), "pause"),
    (Q(error_code="disabled"), "switches"),
    (Q(error_code="definition_changed"), "definition"),
    (Q(error_code="condition_failed", error_message__contains=" (Python)`"), "predicates"),
    (Q(error_code="condition_failed"), "conditions"),
    (Q(error_code="invalid_arguments"), "arguments"),
    (Q(error_code="breaker_open"), "breaker"),
    (Q(error_code__in=["rate_limited", "budget_exhausted"]), "limits"),
    (Q(error_code="too_large", error_message__endswith="pending calls."), "backlog"),
]


def fill_in(apps, schema_editor):
    """Old decisions and events get no id: a name alone cannot say whose it was."""
    calls = apps.get_model("toolhub", "Call").objects
    gate = Case(*(When(test, then=Value(name)) for test, name in _GATES))
    calls.filter(status="refused").update(refused_by=gate)

    CallerName = apps.get_model("toolhub", "CallerName")
    by_scripts = calls.exclude(caller_id__startswith="key:").exclude(caller_id__startswith="user:")
    rows = [
        CallerName(qualified_name=f"{caller_id.partition(':')[0]}:{name}", name=name, caller_id=caller_id)
        for caller_id, name in by_scripts.values_list("caller_id", "caller").distinct()
    ]
    CallerName.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0002_upstream_imported")]

    operations = [
        # Nullable, so that neither database copies a large table.
        migrations.AddField("call", "refused_by", Text(null=True, default=None)),
        migrations.AddField("call", "held_by", Text(null=True, default=None)),
        migrations.AddField("decision", "by_id", Text(null=True, default=None)),
        migrations.AddField("event", "actor_id", Text(null=True, default=None)),
        migrations.CreateModel(
            "CallerName",
            [
                ("qualified_name", Text(primary_key=True, serialize=False)),
                ("name", Text(db_index=True)),
                ("caller_id", Text()),
            ],
        ),
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("upstreamtool", "held", "needs_review"),
                migrations.AlterField(
                    "upstreamtool", "needs_review", models.BooleanField(default=False, db_column="held")
                ),
            ]
        ),
        migrations.RunPython(fill_in, migrations.RunPython.noop),
    ]
