"""A call's place in its trace, kept until its span has been sent."""

from django.db import migrations, models

import toolhub.store.models.fields


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0016_event_indexes")]

    operations = [
        migrations.AddField("call", "trace", toolhub.store.models.fields.optional_text()),
        migrations.AddIndex(
            "call",
            models.Index(
                fields=["ended_at"],
                name="call_span_owed",
                condition=models.Q(ended_at__isnull=False, trace__isnull=False),
            ),
        ),
    ]
