"""Keys, people, and the names of other callers."""

from django.conf import settings
from django.db import models

from toolhub.core import limits
from toolhub.core.policy.callers import Caller, CallerKind, Role, without_rights
from toolhub.store.models.fields import JSONText, Text, optional_text

_ROLES = [(role.value, role.value) for role in Role]


class ApiKey(models.Model):
    name = Text()
    hash = Text(unique=True)
    prefix = Text()  # the key's first characters, to recognise it by
    role = Text(choices=_ROLES)
    namespaces = JSONText(null=True)  # NULL is every namespace; an empty list is none
    attributes = JSONText(default=dict)
    trusted = models.BooleanField(default=False)
    hold_seconds = models.FloatField(default=limits.HOLD_SECONDS)
    rate_limit = Text()
    budget = Text()
    app = optional_text()
    search = models.BooleanField(default=False)  # it is listed a few tools, and finds the rest by words
    owner = optional_text()  # a person's name
    # As in `user:7`. It is no foreign key: a key whose owner is gone must not become one that has none.
    owner_id = optional_text()
    # Set for a grant: a key that its owner gave to an OAuth client, which holds tokens in place of it.
    client_id = optional_text()
    client_name = optional_text()
    expires_at = models.DateTimeField(null=True)
    created_by = Text()
    created_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    # Set while it is switched off.
    disabled_at = models.DateTimeField(null=True)
    disabled_by = optional_text()
    disabled_reason = optional_text()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["name"], name="one_live_key_per_name", condition=models.Q(revoked_at__isnull=True)
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def enabled(self) -> bool:
        return self.disabled_at is None

    @property
    def switched_off(self) -> str:
        """What its holder is told while it is off."""
        if self.enabled:
            return ""
        reason = f": {self.disabled_reason}" if self.disabled_reason else "."
        return f"The key {self.name!r} was switched off by {self.disabled_by}{reason}"

    def as_caller(self) -> Caller:
        """By its own settings alone. `key_callers` also applies its owner's."""
        return Caller(
            kind=CallerKind.KEY,
            id=f"key:{self.pk}",
            name=self.name,
            role=Role(self.role),
            namespaces=None if self.namespaces is None else frozenset(self.namespaces),
            attributes=self.attributes,
            trusted=self.trusted,
            expires_at=self.expires_at,
            hold_seconds=self.hold_seconds,
            rate_limit=self.rate_limit or None,
            budget=self.budget or None,
            app=self.app,
            search=self.search,
            owner=self.owner,
            owner_id=self.owner_id,
            switched_off=self.switched_off,
        )


class Person(models.Model):
    """What Toolhub knows of someone who logs in, beside Django's user."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="person")
    role = Text(choices=_ROLES)  # empty for someone from the identity provider, whose groups decide it
    groups = JSONText(default=list)  # those that an admin gave
    namespaces = JSONText(null=True)  # NULL is every namespace; an empty list is none

    link_hash = optional_text()  # of the one-time link with which they set a password
    link_expires_at = models.DateTimeField(null=True)
    link_by = optional_text()  # the id of whoever made it, as in `user:7`

    issuer = optional_text()  # with `subject`, who they are at the identity provider
    subject = optional_text()
    provider_groups = JSONText(default=list)  # as of their last login

    class Meta:
        verbose_name_plural = "people"
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_person_per_subject")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class GroupRole(models.Model):
    """The role that a group gives to people from the identity provider."""

    group = Text(primary_key=True)
    role = Text(choices=_ROLES)

    def __str__(self) -> str:
        return f"{self.group} ({self.role})"


class CallerName(models.Model):
    """A script, a revoked key or a removed person. An `allow` rule for it must not pass to a namesake."""

    qualified_name = Text(primary_key=True)
    name = Text(db_index=True)
    caller_id = Text()  # the first that had this qualified name

    def as_caller(self) -> Caller:
        return without_rights(self.caller_id, self.name)
