"""MCP servers whose tools Toolhub governs, their pinned definitions, and each process's connection."""

from enum import StrEnum
from functools import cached_property

from django.db import models

from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.store.models.fields import JSONText, Text
from toolhub.store.models.processes import Process
from toolhub.store.models.switchable import Switchable


class Health(StrEnum):
    IDLE = "idle"  # nobody is trying to connect
    CONNECTING = "connecting"
    CONNECTED = "connected"
    BROKEN = "broken"  # the last attempt to connect failed
    NEEDS_SIGN_IN = "needs_sign_in"


class Upstream(Switchable):
    name = Text(unique=True)
    transport = Text()
    sealed = Text()  # the whole Target, encrypted
    address = Text()  # what may be shown of it
    credential_names = JSONText(default=list)  # of its headers or variables
    auto_accept = models.BooleanField(default=False)
    imported = JSONText(null=True)  # an ImportRecord, if it came from a client's file
    generation = models.BigIntegerField(default=0)  # a connection made for another generation is replaced
    revision = models.BigIntegerField(default=0)  # of the last change that an operator waits to see applied

    auth = Text(default="headers")
    oauth_client_id = Text()
    oauth_scope = Text()
    oauth_issuer = Text()  # the one provider that a registered client's secret is sent to
    realm = Text()  # a digest of what its tokens are for. Sign-ins end when it changes.
    sealed_challenge = Text()  # how it last asked for a sign-in, encrypted; empty if it has not

    server = Text()  # the name and version that it gave
    protocol = Text()
    listed_at = models.DateTimeField(null=True)  # NULL until the first list, which needs no review
    warning = Text()
    failing = models.BooleanField(default=False)
    last_error = Text()
    last_error_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def import_record(self) -> ImportRecord:
        return ImportRecord.model_validate(self.imported or {})


class UpstreamTool(models.Model):
    """Agents get the tool only while what is offered is what was accepted."""

    upstream = models.ForeignKey(Upstream, models.CASCADE, related_name="tools")
    remote_name = Text()
    name = Text(unique=True)
    accepted = JSONText(null=True)
    offered = JSONText(null=True)  # NULL once the upstream no longer lists it
    digest = Text()  # of `offered`
    needs_review = models.BooleanField(default=False, db_column="held")
    problem = Text()
    destructive = models.BooleanField(default=False)  # any accepted definition has said so
    changed_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["upstream", "remote_name"], name="one_upstream_tool")]

    def __str__(self) -> str:
        return self.name


class UpstreamLink(models.Model):
    upstream = models.ForeignKey(Upstream, models.CASCADE, related_name="links")
    process = models.ForeignKey(Process, models.CASCADE, related_name="upstream_links")
    health = Text()
    waiting_for = Text()  # while a step of connecting or listing is slow
    revision = models.BigIntegerField()  # the process has applied the upstream's changes up to here

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upstream", "process"], name="one_upstream_link")]
