"""Finding the audit entries of one call, and those of one tool among its many approvals."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0015_hourly_totals")]

    operations = [
        migrations.AddIndex("event", models.Index(fields=["name", "kind"], name="event_by_subject")),
        migrations.AddIndex(
            "event",
            models.Index(
                models.Func(
                    "data", template="SUBSTR(%(expressions)s, 13, 26)", output_field=models.TextField()
                ),
                name="event_by_call",
            ),
        ),
    ]
