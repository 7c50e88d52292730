from django.db import migrations, models

import toolhub.store.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0003_ids_and_gates"),
    ]

    operations = [
        migrations.AddField(
            model_name="calltotal",
            name="fastest",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="calltotal",
            name="slowest",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="namespace",
            name="fallback_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="namespace",
            name="fallback_by",
            field=toolhub.store.models.fields.Text(blank=True, default=None, null=True),
        ),
        migrations.AddField(
            model_name="plugin",
            name="fallback_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="plugin",
            name="fallback_by",
            field=toolhub.store.models.fields.Text(blank=True, default=None, null=True),
        ),
        migrations.AddField(
            model_name="tool",
            name="fallback_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="tool",
            name="fallback_by",
            field=toolhub.store.models.fields.Text(blank=True, default=None, null=True),
        ),
        migrations.AddField(
            model_name="upstream",
            name="fallback_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="upstream",
            name="fallback_by",
            field=toolhub.store.models.fields.Text(blank=True, default=None, null=True),
        ),
    ]
