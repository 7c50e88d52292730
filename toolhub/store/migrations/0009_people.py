"""People's groups and logins, keys' owners, sign-offs, and many decisions to a call."""

from django.db import migrations, models

from toolhub.store.models.fields import JSONText, Text

_ROLES = [(role, role) for role in ("agent", "viewer", "approver", "operator", "admin")]
# Each call had one decision at most, which settled it.
_COPY_DECISIONS = """
    INSERT INTO toolhub_newdecision
        (call_id, approved, "by", by_id, reason, "at", person, person_id, edited, final, void)
    SELECT old.call_id, old.approved, old."by", old.by_id, old.reason, old."at",
        CASE WHEN old.by_id LIKE 'user:%' THEN old."by" END,
        CASE WHEN old.by_id LIKE 'user:%' THEN old.by_id END,
        made.original_arguments IS NOT NULL, TRUE, ''
    FROM toolhub_decision old JOIN toolhub_call made ON made.id = old.call_id
    ORDER BY old."at"
"""
_COPY_BACK = """
    INSERT INTO toolhub_decision (call_id, approved, "by", by_id, reason, "at")
    SELECT call_id, approved, "by", by_id, reason, "at" FROM toolhub_newdecision WHERE final
"""
# A person acts for themselves, and so must not sign off a call that they made before this.
_NOTE_USERS = """
    UPDATE toolhub_call SET "user" = caller, user_id = caller_id
    WHERE status IN ('pending', 'approved') AND caller_id LIKE 'user:%'
"""


def _note_who_approved(apps, _):  # type: ignore[no-untyped-def]
    decisions = apps.get_model("toolhub", "Decision").objects.filter(approved=True)
    calls = apps.get_model("toolhub", "Call").objects
    for name in decisions.values_list("by", flat=True).distinct():
        calls.filter(id__in=decisions.filter(by=name).values("call_id")).update(approved_by=[name])


def _optional_text() -> Text:
    return Text(null=True, default=None)


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0008_apps")]

    operations = [
        migrations.AlterField("person", "role", Text(choices=_ROLES)),
        migrations.AddField("person", "groups", JSONText(default=list)),
        migrations.AddField("person", "namespaces", JSONText(null=True)),
        migrations.AddField("person", "link_hash", _optional_text()),
        migrations.AddField("person", "link_expires_at", models.DateTimeField(null=True)),
        migrations.AddField("person", "link_by", _optional_text()),
        migrations.AddField("person", "issuer", _optional_text()),
        migrations.AddField("person", "subject", _optional_text()),
        migrations.AddField("person", "provider_groups", JSONText(default=list)),
        migrations.AddConstraint(
            "person", models.UniqueConstraint(fields=("issuer", "subject"), name="one_person_per_subject")
        ),
        migrations.CreateModel(
            "GroupRole",
            [("group", Text(primary_key=True, serialize=False)), ("role", Text(choices=_ROLES))],
        ),
        migrations.AddField("apikey", "owner", _optional_text()),
        migrations.AddField("apikey", "owner_id", _optional_text()),
        migrations.AddField("destination", "group", _optional_text()),
        migrations.AddField("rule", "approvers", JSONText(default=list)),
        migrations.AddField("rule", "approvals", models.IntegerField(default=1)),
        # Nullable, so that neither database copies a large table.
        migrations.AddField("call", "user_id", _optional_text()),
        migrations.AddField("call", "stated_hash", _optional_text()),
        migrations.AddField("call", "sign_offs", JSONText(null=True)),
        migrations.AddField("call", "approved_by", JSONText(null=True)),
        migrations.AddField("call", "edits", models.IntegerField(null=True)),
        migrations.AddIndex(
            "call",
            models.Index(fields=["user", "id"], name="call_by_user", condition=models.Q(user__isnull=False)),
        ),
        # The primary key changes, so the rows move to a new table.
        migrations.CreateModel(
            "NewDecision",
            [
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("call", models.ForeignKey("toolhub.call", models.CASCADE, related_name="decisions")),
                ("approved", models.BooleanField()),
                ("by", Text()),
                ("by_id", _optional_text()),
                ("reason", Text()),
                ("at", models.DateTimeField()),
                ("person", _optional_text()),
                ("person_id", _optional_text()),
                ("edited", models.BooleanField(default=False)),
                ("final", models.BooleanField(default=False)),
                ("void", Text()),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("call",), name="one_final_decision", condition=models.Q(final=True)
                    ),
                    models.UniqueConstraint(
                        fields=("call", "person_id"),
                        name="one_approval_per_person",
                        condition=models.Q(approved=True, void=""),
                    ),
                ],
            },
        ),
        migrations.RunSQL(_COPY_DECISIONS, _COPY_BACK),
        migrations.DeleteModel("Decision"),
        migrations.RenameModel("NewDecision", "Decision"),
        migrations.RunPython(_note_who_approved, migrations.RunPython.noop),
        migrations.RunSQL(_NOTE_USERS, migrations.RunSQL.noop),
    ]
