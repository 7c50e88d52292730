"""Refusals that are counted on one row, and keys that search for their tools."""

from django.db import migrations, models

from toolhub.store.models.fields import Text


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0011_suggestions"),
    ]

    operations = [
        migrations.AddField(
            model_name="apikey",
            name="search",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="call",
            name="repeat_cause",
            field=Text(blank=True, default=None, null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="repeated_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="call",
            name="repeats",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("join_until__isnull", False)),
                fields=["caller_id", "tool", "join_until"],
                name="call_joinable_by_caller",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("repeat_cause__isnull", False)),
                fields=["id", "caller_id", "repeat_cause"],
                name="call_repeated",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)),
                fields=["status", "expires_at", "id", "namespace", "created_at", "awaited_until", "owner"],
                name="call_deadlines",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("sign_offs__isnull", False)),
                fields=["status", "expires_at"],
                name="call_signed",
            ),
        ),
    ]
