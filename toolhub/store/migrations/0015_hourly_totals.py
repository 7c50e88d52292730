import time
from typing import Any

from django.db import migrations, models

from toolhub.store.models.fields import Text

_BLOCKED = "status IN ('refused', 'denied', 'expired', 'cancelled')"
_CALLS = "1 + COALESCE(repeats, 0)"
_HOUR = "FROM toolhub_call WHERE id >= %s AND id < %s AND ended_at IS NOT NULL AND action = '' AND {within}"
_CALLERS = f"""
    INSERT INTO toolhub_callertotal (namespace, start, caller_id, caller, succeeded, failed, blocked)
    SELECT {{namespace}}, %s, caller_id, MAX(caller),
        SUM(CASE WHEN status = 'succeeded' THEN 1 ELSE 0 END),
        SUM(CASE WHEN status = 'succeeded' OR {_BLOCKED} THEN 0 ELSE 1 END),
        SUM(CASE WHEN {_BLOCKED} THEN {_CALLS} ELSE 0 END)
    {_HOUR} GROUP BY 1, 3
"""
_CAUSES = f"""
    INSERT INTO toolhub_blockedtotal (namespace, start, cause, subject, count, last_call_id)
    SELECT {{namespace}}, %s, COALESCE(refused_by, status),
        COALESCE(CASE
            WHEN status = 'denied' THEN
                (SELECT d."by" FROM toolhub_decision d WHERE d.call_id = toolhub_call.id AND d.final)
            WHEN refused_by = 'rules' THEN CAST(rule_id AS TEXT)
            WHEN refused_by IN ('caller', 'scope', 'backlog') THEN caller_id
            WHEN refused_by IN ('loaded', 'pause') OR status = 'cancelled' OR namespace = '' THEN ''
            ELSE tool
        END, ''),
        SUM({_CALLS}), MAX(id)
    {_HOUR} AND {_BLOCKED} GROUP BY 1, 3, 4
"""


def add_up_the_last_day(apps: Any, editor: Any) -> None:
    """By the hour in which each call was made, which its id tells."""
    hour = int(time.time()) // 3600 * 3600
    with editor.connection.cursor() as cursor:
        for start in range(hour - 86_400, hour + 1, 3600):
            ids = [f"{moment * 1_000_000:014x}" for moment in (start, start + 3600)]
            for sql in (_CALLERS, _CAUSES):
                for namespace, within in (("CAST('' AS TEXT)", "TRUE"), ("namespace", "namespace <> ''")):
                    cursor.execute(sql.format(namespace=namespace, within=within), [start, *ids])


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0014_key_switch"),
    ]

    operations = [
        migrations.CreateModel(
            name="CallerTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", Text()),
                ("start", models.BigIntegerField()),
                ("caller_id", Text()),
                ("caller", Text()),
                ("succeeded", models.BigIntegerField()),
                ("failed", models.BigIntegerField()),
                ("blocked", models.BigIntegerField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("namespace", "start", "caller_id"), name="one_caller_total"
                    )
                ]
            },
        ),
        migrations.CreateModel(
            name="BlockedTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", Text()),
                ("start", models.BigIntegerField()),
                ("cause", Text()),
                ("subject", Text()),
                ("count", models.BigIntegerField()),
                ("last_call_id", Text()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("namespace", "start", "cause", "subject"), name="one_blocked_total"
                    )
                ]
            },
        ),
        migrations.RunPython(add_up_the_last_day, migrations.RunPython.noop),
    ]
