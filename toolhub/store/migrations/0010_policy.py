"""A namespace's ask, rules that redact, and what rules remember of a run."""

from django.db import migrations, models

from toolhub.store.models.fields import JSONText, Text

EFFECTS = [(effect, effect) for effect in ("deny", "ask", "allow", "redact")]


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0009_people")]

    operations = [
        migrations.CreateModel(
            "StartedTools",
            [
                ("run", Text(primary_key=True, serialize=False)),
                ("tools", Text()),
                ("updated_at", models.DateTimeField()),
            ],
        ),
        # Nullable, so that neither database copies a large table.
        migrations.AddField("call", "caused_by", Text(null=True, default=None)),
        migrations.AddField("call", "redactions", JSONText(null=True)),
        migrations.AddField("call", "misfit", Text(null=True, default=None)),
        migrations.AddField("namespace", "ask", Text(default="nothing")),
        migrations.AddField("rule", "hide", JSONText(default=list)),
        migrations.AddField("rule", "fields", JSONText(default=list)),
        migrations.AlterField("rule", "effect", Text(choices=EFFECTS)),
    ]
