from django.db import migrations, models

from toolhub.store.models.fields import optional_text


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0013_runs"),
    ]

    operations = [
        migrations.AddField("apikey", "disabled_at", models.DateTimeField(null=True)),
        migrations.AddField("apikey", "disabled_by", optional_text()),
        migrations.AddField("apikey", "disabled_reason", optional_text()),
    ]
