import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import toolhub.store.models.calls
import toolhub.store.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Breaker",
            fields=[
                (
                    "tool",
                    toolhub.store.models.fields.Text(
                        blank=True, default="", primary_key=True, serialize=False
                    ),
                ),
                ("state", toolhub.store.models.fields.Text(blank=True, default="closed")),
                ("failures", toolhub.store.models.fields.JSONText(default=list)),
                ("successes", models.IntegerField(default=0)),
                ("retry_at", models.FloatField(null=True)),
                ("probe", toolhub.store.models.fields.Text(blank=True, default="")),
                ("revision", models.BigIntegerField(default=0)),
                ("changed_at", models.DateTimeField(null=True)),
                ("last_error", toolhub.store.models.fields.Text(blank=True, default="")),
                ("last_failure_at", models.DateTimeField(null=True)),
                ("failure_count", models.BigIntegerField(default=0)),
                ("rejected_count", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Budget",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                (
                    "period",
                    toolhub.store.models.fields.Text(
                        blank=True, choices=[("run", "run"), ("day", "day")], default=""
                    ),
                ),
                ("max_calls", models.BigIntegerField(null=True)),
                ("max_cost", models.DecimalField(decimal_places=6, max_digits=15, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    toolhub.store.models.fields.Text(
                        blank=True,
                        default=toolhub.store.models.calls.new_call_id,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("tool", toolhub.store.models.fields.Text(blank=True, default="")),
                ("namespace", toolhub.store.models.fields.Text(blank=True, default="")),
                (
                    "status",
                    toolhub.store.models.fields.Text(
                        blank=True,
                        choices=[
                            ("pending", "pending"),
                            ("approved", "approved"),
                            ("running", "running"),
                            ("succeeded", "succeeded"),
                            ("failed", "failed"),
                            ("timed_out", "timed_out"),
                            ("interrupted", "interrupted"),
                            ("denied", "denied"),
                            ("expired", "expired"),
                            ("cancelled", "cancelled"),
                            ("refused", "refused"),
                        ],
                        default="",
                    ),
                ),
                ("door", toolhub.store.models.fields.Text(blank=True, default="")),
                ("caller_id", toolhub.store.models.fields.Text(blank=True, default="")),
                ("caller", toolhub.store.models.fields.Text(blank=True, default="")),
                ("run_id", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("budget_id", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("parent_id", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("action", toolhub.store.models.fields.Text(blank=True, default="")),
                ("arguments", toolhub.store.models.fields.JSONText(null=True)),
                ("original_arguments", toolhub.store.models.fields.JSONText(null=True)),
                ("sensitive", toolhub.store.models.fields.JSONText(null=True)),
                ("context", toolhub.store.models.fields.JSONText(null=True)),
                ("sealed", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("definition", toolhub.store.models.fields.Text(blank=True, default="")),
                ("key_hash", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("fingerprint", toolhub.store.models.fields.Text(blank=True, default="")),
                ("join_until", models.DateTimeField(null=True)),
                ("repeat_until", models.DateTimeField(null=True)),
                ("hold_reason", toolhub.store.models.fields.Text(blank=True, default="")),
                ("rule_id", models.BigIntegerField(null=True)),
                ("rule", toolhub.store.models.fields.Text(blank=True, default="")),
                ("expires_at", models.DateTimeField(null=True)),
                ("awaited_until", models.DateTimeField(null=True)),
                ("owner", toolhub.store.models.fields.Text(blank=True, default=None, null=True)),
                ("revision", models.BigIntegerField(default=0)),
                ("result", toolhub.store.models.fields.JSONText(null=True)),
                ("rich", models.BooleanField(default=False)),
                ("truncated", models.BooleanField(default=False)),
                ("error_code", toolhub.store.models.fields.Text(blank=True, default="")),
                ("error_message", toolhub.store.models.fields.Text(blank=True, default="")),
                ("retry_after", models.FloatField(null=True)),
                ("traceback", toolhub.store.models.fields.Text(blank=True, default="")),
                ("note", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField()),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="CallTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("tool", toolhub.store.models.fields.Text(blank=True, default="")),
                ("span", models.IntegerField()),
                ("start", models.BigIntegerField()),
                ("status", toolhub.store.models.fields.Text(blank=True, default="")),
                ("bucket", models.SmallIntegerField()),
                ("count", models.BigIntegerField()),
                ("seconds", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Charge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("meter", toolhub.store.models.fields.Text(blank=True, default="")),
                ("number", models.BigIntegerField()),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Condition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("type", toolhub.store.models.fields.Text(blank=True, default="")),
                ("expression", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_by", toolhub.store.models.fields.Text(blank=True, default="")),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                (
                    "kind",
                    toolhub.store.models.fields.Text(
                        blank=True, choices=[("apprise", "apprise"), ("webhook", "webhook")], default=""
                    ),
                ),
                ("hint", toolhub.store.models.fields.Text(blank=True, default="")),
                ("sealed", toolhub.store.models.fields.Text(blank=True, default="")),
                ("topics", toolhub.store.models.fields.JSONText(default=list)),
                ("enabled", models.BooleanField(default=True)),
                ("created_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField()),
                ("cursor", models.BigIntegerField()),
                ("batch_end", models.BigIntegerField(null=True)),
                ("attempts", models.IntegerField(default=0)),
                ("due_at", models.DateTimeField()),
                ("sent_count", models.BigIntegerField(default=0)),
                ("last_sent_at", models.DateTimeField(null=True)),
                ("last_error", toolhub.store.models.fields.Text(blank=True, default="")),
                ("failing_since", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("revision", models.BigIntegerField(primary_key=True, serialize=False)),
                ("at", models.DateTimeField(db_index=True)),
                ("kind", toolhub.store.models.fields.Text(blank=True, default="")),
                ("name", toolhub.store.models.fields.Text(blank=True, default="")),
                ("actor", toolhub.store.models.fields.Text(blank=True, default="")),
                ("before", toolhub.store.models.fields.JSONText(null=True)),
                ("after", toolhub.store.models.fields.JSONText(null=True)),
                ("data", toolhub.store.models.fields.JSONText(default=dict)),
                ("process", toolhub.store.models.fields.Text(blank=True, default="")),
            ],
        ),
        migrations.CreateModel(
            name="KeyAlias",
            fields=[
                (
                    "key_hash",
                    toolhub.store.models.fields.Text(
                        blank=True, default="", primary_key=True, serialize=False
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Namespace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(null=True)),
                ("switch_until", models.DateTimeField(db_index=True, null=True)),
                ("switch_fallback", models.BooleanField(null=True)),
                ("switched_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("switched_at", models.DateTimeField(null=True)),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("description", toolhub.store.models.fields.Text(blank=True, default="")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OnceRecord",
            fields=[
                (
                    "key_hash",
                    toolhub.store.models.fields.Text(
                        blank=True, default="", primary_key=True, serialize=False
                    ),
                ),
                ("call_id", toolhub.store.models.fields.Text(blank=True, default="")),
                ("finished", models.BooleanField(default=False)),
                ("abandoned", models.BooleanField(default=False)),
                ("result", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("at", models.DateTimeField()),
                ("reason", toolhub.store.models.fields.Text(blank=True, default="")),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    toolhub.store.models.fields.Text(
                        blank=True,
                        choices=[
                            ("agent", "agent"),
                            ("viewer", "viewer"),
                            ("approver", "approver"),
                            ("operator", "operator"),
                            ("admin", "admin"),
                        ],
                        default="",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "people",
            },
        ),
        migrations.CreateModel(
            name="Plugin",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(null=True)),
                ("switch_until", models.DateTimeField(db_index=True, null=True)),
                ("switch_fallback", models.BooleanField(null=True)),
                ("switched_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("switched_at", models.DateTimeField(null=True)),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("version", toolhub.store.models.fields.Text(blank=True, default="")),
                ("description", toolhub.store.models.fields.Text(blank=True, default="")),
                ("file", toolhub.store.models.fields.Text(blank=True, default="")),
                ("digest", toolhub.store.models.fields.Text(blank=True, default="")),
                ("error", toolhub.store.models.fields.Text(blank=True, default="")),
                ("tools", toolhub.store.models.fields.JSONText(default=list)),
                ("shadowed", toolhub.store.models.fields.JSONText(default=list)),
                ("present", models.BooleanField(default=False)),
                ("served", models.BooleanField(default=False)),
                ("unloaded", models.BooleanField(default=False)),
                ("reloads", models.IntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PluginPath",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
            ],
        ),
        migrations.CreateModel(
            name="Process",
            fields=[
                (
                    "id",
                    toolhub.store.models.fields.Text(
                        blank=True, default="", primary_key=True, serialize=False
                    ),
                ),
                ("name", toolhub.store.models.fields.Text(blank=True, default="")),
                ("host", toolhub.store.models.fields.Text(blank=True, default="")),
                ("pid", models.IntegerField()),
                ("serves", models.BooleanField()),
                ("secret_digest", toolhub.store.models.fields.Text(blank=True, default="")),
                ("started_at", models.DateTimeField()),
                ("lease_until", models.DateTimeField()),
            ],
            options={
                "verbose_name_plural": "processes",
            },
        ),
        migrations.CreateModel(
            name="Provision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("current", models.BigIntegerField(default=0)),
                ("gate", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "effect",
                    toolhub.store.models.fields.Text(
                        blank=True, choices=[("deny", "deny"), ("ask", "ask"), ("allow", "allow")], default=""
                    ),
                ),
                ("tool", toolhub.store.models.fields.Text(blank=True, default="")),
                ("namespace", toolhub.store.models.fields.Text(blank=True, default="")),
                ("caller", toolhub.store.models.fields.Text(blank=True, default="")),
                ("run_id", toolhub.store.models.fields.Text(blank=True, default="")),
                ("test", toolhub.store.models.fields.Text(blank=True, default="")),
                ("reason", toolhub.store.models.fields.Text(blank=True, default="")),
                ("expires_at", models.DateTimeField(null=True)),
                ("created_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SavedState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("note", toolhub.store.models.fields.Text(blank=True, default="")),
                ("document", toolhub.store.models.fields.JSONText()),
                ("summary", toolhub.store.models.fields.Text(blank=True, default="")),
                ("automatic", models.BooleanField(default=False)),
                ("created_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Spend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bucket", toolhub.store.models.fields.Text(blank=True, default="")),
                ("calls", models.BigIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=6, default=0, max_digits=28)),
                ("updated_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Tool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(null=True)),
                ("switch_until", models.DateTimeField(db_index=True, null=True)),
                ("switch_fallback", models.BooleanField(null=True)),
                ("switched_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("switched_at", models.DateTimeField(null=True)),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("provider", toolhub.store.models.fields.Text(blank=True, default="")),
                ("declaration", toolhub.store.models.fields.JSONText(null=True)),
                ("declared_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("overrides", toolhub.store.models.fields.JSONText(default=dict)),
                ("clash", toolhub.store.models.fields.Text(blank=True, default="")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Upstream",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("enabled", models.BooleanField(null=True)),
                ("switch_until", models.DateTimeField(db_index=True, null=True)),
                ("switch_fallback", models.BooleanField(null=True)),
                ("switched_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("switched_at", models.DateTimeField(null=True)),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("transport", toolhub.store.models.fields.Text(blank=True, default="")),
                ("sealed", toolhub.store.models.fields.Text(blank=True, default="")),
                ("address", toolhub.store.models.fields.Text(blank=True, default="")),
                ("credential_names", toolhub.store.models.fields.JSONText(default=list)),
                ("auto_accept", models.BooleanField(default=False)),
                ("generation", models.BigIntegerField(default=0)),
                ("revision", models.BigIntegerField(default=0)),
                ("server", toolhub.store.models.fields.Text(blank=True, default="")),
                ("protocol", toolhub.store.models.fields.Text(blank=True, default="")),
                ("listed_at", models.DateTimeField(null=True)),
                ("warning", toolhub.store.models.fields.Text(blank=True, default="")),
                ("failing", models.BooleanField(default=False)),
                ("last_error", toolhub.store.models.fields.Text(blank=True, default="")),
                ("last_error_at", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="UpstreamLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("health", toolhub.store.models.fields.Text(blank=True, default="")),
                ("revision", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="UpstreamTool",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("remote_name", toolhub.store.models.fields.Text(blank=True, default="")),
                ("name", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("accepted", toolhub.store.models.fields.JSONText(null=True)),
                ("offered", toolhub.store.models.fields.JSONText(null=True)),
                ("digest", toolhub.store.models.fields.Text(blank=True, default="")),
                ("held", models.BooleanField(default=False)),
                ("problem", toolhub.store.models.fields.Text(blank=True, default="")),
                ("destructive", models.BooleanField(default=False)),
                ("changed_at", models.DateTimeField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", toolhub.store.models.fields.Text(blank=True, default="")),
                ("hash", toolhub.store.models.fields.Text(blank=True, default="", unique=True)),
                ("prefix", toolhub.store.models.fields.Text(blank=True, default="")),
                (
                    "role",
                    toolhub.store.models.fields.Text(
                        blank=True,
                        choices=[
                            ("agent", "agent"),
                            ("viewer", "viewer"),
                            ("approver", "approver"),
                            ("operator", "operator"),
                            ("admin", "admin"),
                        ],
                        default="",
                    ),
                ),
                ("namespaces", toolhub.store.models.fields.JSONText(null=True)),
                ("attributes", toolhub.store.models.fields.JSONText(default=dict)),
                ("trusted", models.BooleanField(default=False)),
                ("hold_seconds", models.FloatField(default=25.0)),
                ("rate_limit", toolhub.store.models.fields.Text(blank=True, default="")),
                ("budget", toolhub.store.models.fields.Text(blank=True, default="")),
                ("expires_at", models.DateTimeField(null=True)),
                ("created_by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("created_at", models.DateTimeField()),
                ("last_used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("revoked_at__isnull", True)),
                        fields=("name",),
                        name="one_live_key_per_name",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "call",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="decision",
                        serialize=False,
                        to="toolhub.call",
                    ),
                ),
                ("approved", models.BooleanField()),
                ("by", toolhub.store.models.fields.Text(blank=True, default="")),
                ("reason", toolhub.store.models.fields.Text(blank=True, default="")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["tool", "id"], name="call_by_tool"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["status", "id"], name="call_by_status"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(fields=["caller", "id"], name="call_by_caller"),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("run_id__isnull", False)), fields=["run_id", "id"], name="call_by_run"
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("parent_id__isnull", False)), fields=["parent_id"], name="call_by_parent"
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                condition=models.Q(("join_until__isnull", False)),
                fields=["fingerprint"],
                name="call_joinable",
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key_hash__isnull", False)), fields=("key_hash",), name="one_call_per_key"
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("sealed__isnull", True), ("status__in", ["pending", "approved"]), _connector="OR"
                ),
                name="secrets_only_while_waiting",
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("status", "running"), _negated=True), ("owner__isnull", False), _connector="OR"
                ),
                name="running_has_an_owner",
            ),
        ),
        migrations.AddConstraint(
            model_name="calltotal",
            constraint=models.UniqueConstraint(
                fields=("span", "tool", "start", "status", "bucket"), name="one_total"
            ),
        ),
        migrations.AddIndex(
            model_name="charge",
            index=models.Index(fields=["meter", "at"], name="charge_by_meter"),
        ),
        migrations.AddConstraint(
            model_name="charge",
            constraint=models.UniqueConstraint(fields=("meter", "number"), name="one_charge"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["name", "revision"], name="event_by_name"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["kind", "revision"], name="event_by_kind"),
        ),
        migrations.AddField(
            model_name="keyalias",
            name="call",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="toolhub.call"
            ),
        ),
        migrations.AddConstraint(
            model_name="pause",
            constraint=models.CheckConstraint(condition=models.Q(("id", 1)), name="one_pause_row"),
        ),
        migrations.AddField(
            model_name="person",
            name="user",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="person",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.CreateModel(
            name="PluginSync",
            fields=[
                (
                    "process",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="plugin_sync",
                        serialize=False,
                        to="toolhub.process",
                    ),
                ),
                ("revision", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="provision",
            name="process",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="provisions", to="toolhub.process"
            ),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.CheckConstraint(condition=models.Q(("id", 1)), name="one_revision_row"),
        ),
        migrations.AddField(
            model_name="spend",
            name="budget",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="spends", to="toolhub.budget"
            ),
        ),
        migrations.AddField(
            model_name="provision",
            name="tool",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="provisions", to="toolhub.tool"
            ),
        ),
        migrations.AddField(
            model_name="condition",
            name="tool",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="conditions", to="toolhub.tool"
            ),
        ),
        migrations.AddField(
            model_name="upstreamlink",
            name="process",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="upstream_links",
                to="toolhub.process",
            ),
        ),
        migrations.AddField(
            model_name="upstreamlink",
            name="upstream",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="links", to="toolhub.upstream"
            ),
        ),
        migrations.AddField(
            model_name="upstreamtool",
            name="upstream",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="tools", to="toolhub.upstream"
            ),
        ),
        migrations.AddConstraint(
            model_name="spend",
            constraint=models.UniqueConstraint(fields=("budget", "bucket"), name="one_spend"),
        ),
        migrations.AddConstraint(
            model_name="provision",
            constraint=models.UniqueConstraint(fields=("process", "tool"), name="one_provision"),
        ),
        migrations.AddConstraint(
            model_name="upstreamlink",
            constraint=models.UniqueConstraint(fields=("upstream", "process"), name="one_upstream_link"),
        ),
        migrations.AddConstraint(
            model_name="upstreamtool",
            constraint=models.UniqueConstraint(fields=("upstream", "remote_name"), name="one_upstream_tool"),
        ),
    ]
