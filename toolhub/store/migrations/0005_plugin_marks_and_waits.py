import toolhub.store.models.fields
from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0004_timer_authors_and_extremes"),
    ]

    operations = [
        migrations.AddField(
            model_name="plugin",
            name="marks",
            field=toolhub.store.models.fields.JSONText(default=list),
        ),
        migrations.AddField(
            model_name="plugin",
            name="renamed_to",
            field=toolhub.store.models.fields.Text(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="upstreamlink",
            name="waiting_for",
            field=toolhub.store.models.fields.Text(blank=True, default=""),
        ),
    ]
