"""What approvers tell a caller. Earlier approvals get none: their reasons were kept from the caller."""

from django.db import migrations

from toolhub.store.models.fields import Text


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0005_plugin_marks_and_waits")]

    # Nullable, so that neither database copies a large table.
    operations = [migrations.AddField("call", "approval_reason", Text(null=True, default=None))]
