"""Clients that connect with OAuth, and the keys that people grant them."""

from django.db import migrations, models

from toolhub.store.models.fields import JSONText, Text, optional_text


class Migration(migrations.Migration):
    dependencies = [("toolhub", "0018_upstream_sign_ins")]

    operations = [
        migrations.AddField("apikey", "client_id", optional_text()),
        migrations.AddField("apikey", "client_name", optional_text()),
        migrations.CreateModel(
            "OAuthSettings",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("enabled", models.BooleanField(default=False)),
                ("groups", JSONText(default=dict)),
                ("days", models.IntegerField(default=30)),
            ],
        ),
        migrations.CreateModel(
            "OAuthClient",
            [
                ("id", Text(primary_key=True, serialize=False)),
                ("name", Text()),
                ("redirect_uris", JSONText(default=list)),
                ("secret_hash", optional_text()),
                ("registered_from", optional_text()),
                ("fetch_after", models.DateTimeField(null=True)),
                ("is_used", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(db_index=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            "Consent",
            [
                ("id", Text(primary_key=True, serialize=False)),
                ("client", models.ForeignKey("toolhub.oauthclient", models.CASCADE, related_name="consents")),
                ("person_id", Text()),
                ("namespaces", JSONText(null=True)),
                ("redirect_uri", optional_text()),
                ("code_challenge", Text()),
                ("scope", Text()),
                ("key", models.ForeignKey("toolhub.apikey", models.CASCADE, null=True, related_name="consents")),
                ("exchanges", models.IntegerField(default=0)),
                ("exchanged_at", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
    ]
