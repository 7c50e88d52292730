"""Tokens for the upstreams that need a sign-in, and the sign-ins that are under way."""

from django.conf import settings
from django.db import models

from toolhub.store.models.fields import Text
from toolhub.store.models.upstreams import Upstream


class SignIn(models.Model):
    upstream = models.ForeignKey(Upstream, models.CASCADE, related_name="sign_ins")
    owner = Text()  # "hub", or the person's id
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    sealed = Text()  # the MCP SDK's record of the tokens, encrypted
    written_by = Text()  # the process that wrote it, where peers would learn of its death
    serial = models.BigIntegerField()  # the revision of the sign-in, which a refresh leaves alone
    signed_in_by = Text()
    signed_in_at = models.DateTimeField()
    lost_because = Text()  # empty while it works
    wanted_scope = Text()  # what the upstream has asked for since, which the next sign-in adds

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upstream", "owner"], name="one_sign_in")]


class SignInStep(models.Model):
    """What the MCP SDK keeps while a browser is at the provider."""

    key = Text(unique=True)
    state_hash = Text(db_index=True)  # by which the provider's callback finds its upstream
    upstream = models.ForeignKey(Upstream, models.CASCADE, related_name="sign_in_steps")
    person = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    sealed = Text()
    expires_at = models.DateTimeField()
