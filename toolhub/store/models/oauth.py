"""Clients that connect with OAuth. What a person grants one is an `ApiKey`."""

from django.db import models

from toolhub.core.policy.oauth import GRANT_DAYS, OAuthPolicy
from toolhub.store.models.access import ApiKey
from toolhub.store.models.fields import JSONText, Text, optional_text


class OAuthSettings(models.Model):
    """One row at most."""

    enabled = models.BooleanField(default=False)
    groups = JSONText(default=dict)  # each group's namespaces, where null is all of them
    days = models.IntegerField(default=GRANT_DAYS)

    def as_policy(self) -> OAuthPolicy:
        return OAuthPolicy(self.enabled, self.groups, self.days)


class OAuthClient(models.Model):
    id = Text(primary_key=True)  # one that the hub chose, or the address of its metadata document
    name = Text()
    redirect_uris = JSONText(default=list)
    secret_hash = optional_text()
    registered_from = optional_text()  # a network address
    fetch_after = models.DateTimeField(null=True)  # until then, a document's copy here is fresh
    is_used = models.BooleanField(default=False)  # someone has agreed to it
    created_at = models.DateTimeField(db_index=True)
    expires_at = models.DateTimeField()


class Consent(models.Model):
    """One time that a person agreed. Its code is exchanged first, and then each refresh token in turn."""

    id = Text(primary_key=True)
    client = models.ForeignKey(OAuthClient, models.CASCADE, related_name="consents")
    person_id = Text()  # as in `user:7`
    namespaces = JSONText(null=True)  # NULL is every namespace
    redirect_uri = optional_text()  # NULL when the request named none
    code_challenge = Text()
    scope = Text()  # as it was asked for: the hub gives it no meaning
    key = models.ForeignKey(ApiKey, models.CASCADE, null=True, related_name="consents")
    exchanges = models.IntegerField(default=0)
    exchanged_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()  # of the code, and once that is exchanged, of the refresh tokens
