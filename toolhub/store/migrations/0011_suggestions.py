"""Applied and dismissed suggestions, and the indexes that keep finding them quick."""

from django.db import migrations, models

from toolhub.store.models.fields import JSONText, Text


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0010_policy")]

    operations = [
        migrations.CreateModel(
            "DismissedSuggestion",
            [
                ("subject", Text(primary_key=True, serialize=False)),
                ("by", Text()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            "AppliedSuggestion",
            [
                ("subject", Text(primary_key=True, serialize=False)),
                ("suggestion", JSONText()),
                ("undo", JSONText(null=True)),
                ("by", Text()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.AddIndex(
            "call",
            models.Index(
                fields=["tool", "caller_id", "id"],
                name="call_approved",
                condition=models.Q(approved_by__isnull=False),
            ),
        ),
        migrations.AddIndex(
            "call",
            models.Index(
                fields=["caller_id", "tool"],
                name="call_tools_used",
                condition=models.Q(refused_by__isnull=True),
            ),
        ),
        migrations.AddIndex(
            "call",
            models.Index(
                fields=["tool", "caller_id", "id"], name="call_denied", condition=models.Q(status="denied")
            ),
        ),
        migrations.AddIndex(
            "event",
            models.Index(
                fields=["name"], name="event_denials", condition=models.Q(after={"status": "denied"})
            ),
        ),
    ]
