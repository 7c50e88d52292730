from django.conf import settings
from django.db import migrations, models

from toolhub.store.models.fields import Text


def _id():
    return models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


def _person():
    return models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")


class Migration(migrations.Migration):
    dependencies = [
        ("toolhub", "0017_call_trace"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField("upstream", "auth", Text(default="headers")),
        migrations.AddField("upstream", "oauth_client_id", Text()),
        migrations.AddField("upstream", "oauth_scope", Text()),
        migrations.AddField("upstream", "oauth_issuer", Text()),
        migrations.AddField("upstream", "realm", Text()),
        migrations.AddField("upstream", "sealed_challenge", Text()),
        migrations.CreateModel(
            "SignIn",
            [
                ("id", _id()),
                ("upstream", models.ForeignKey("toolhub.upstream", models.CASCADE, related_name="sign_ins")),
                ("owner", Text()),
                ("person", _person()),
                ("sealed", Text()),
                ("written_by", Text()),
                ("serial", models.BigIntegerField()),
                ("signed_in_by", Text()),
                ("signed_in_at", models.DateTimeField()),
                ("lost_because", Text()),
                ("wanted_scope", Text()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("upstream", "owner"), name="one_sign_in")]
            },
        ),
        migrations.CreateModel(
            "SignInStep",
            [
                ("id", _id()),
                ("key", Text(unique=True)),
                ("state_hash", Text(db_index=True)),
                (
                    "upstream",
                    models.ForeignKey("toolhub.upstream", models.CASCADE, related_name="sign_in_steps"),
                ),
                ("person", _person()),
                ("sealed", Text()),
                ("expires_at", models.DateTimeField()),
            ],
        ),
    ]
