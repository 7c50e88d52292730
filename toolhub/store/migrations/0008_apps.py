"""A key's app, and what a call that runs in an app keeps."""

from django.db import migrations

from toolhub.store.models.fields import Text


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0007_four_hour_totals")]

    # Nullable, so that neither database copies a large table.
    operations = [
        migrations.AddField("apikey", "app", Text(null=True, default=None)),
        migrations.AddField("call", "user", Text(null=True, default=None)),
        migrations.AddField("call", "sealed_secrets", Text(null=True, default=None)),
    ]
