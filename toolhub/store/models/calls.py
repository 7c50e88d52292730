"""Calls, the keys that stand for them, and their totals."""

import os
import time
from datetime import UTC, datetime
from functools import cache
from typing import Any

from django.db import models
from django.db.models import Q
from django.db.models.base import ModelState

from toolhub.core.errors import DeniedError, ToolhubError, error_class, with_advice
from toolhub.core.history.status import OPEN, WAITING, Status
from toolhub.core.policy.apps import app_of
from toolhub.core.policy.callers import CallerKind, kind_of
from toolhub.core.policy.sign_offs import Tally, tallies_of
from toolhub.core.policy.users import CallUser
from toolhub.store.models.decisions import Decision
from toolhub.store.models.fields import JSONText, Text, optional_text


def new_call_id() -> str:
    """Ids sort by time, so history is paged, and cut by age, on the primary key alone."""
    return f"{time.time_ns() // 1000:014x}{os.urandom(6).hex()}"


def first_id_at(moment: datetime) -> str:
    """Calls made before `moment` have smaller ids than this."""
    return f"{max(int(moment.timestamp() * 1_000_000), 0):014x}"


def moment_of(call_id: str) -> datetime:
    return datetime.fromtimestamp(int(call_id[:14], 16) / 1_000_000, UTC)


class Call(models.Model):
    """One call. Arguments and context are stored masked; `sealed` holds them whole while the call waits."""

    id = Text(primary_key=True, default=new_call_id)
    tool = Text()
    namespace = Text()
    status = Text(choices=[(status.value, status.value) for status in Status])
    door = Text()
    caller_id = Text()
    caller = Text()
    user = optional_text()  # for whom it is made
    user_id = optional_text()  # NULL while the user is only the caller's word
    run_id = optional_text()
    budget_id = optional_text()
    parent_id = optional_text()
    action = Text()  # set when the row is a running tool's own request for approval

    arguments = JSONText(null=True)
    original_arguments = JSONText(null=True)  # what the caller sent, when an approver edited it
    sensitive = JSONText(null=True)
    context = JSONText(null=True)
    sealed = optional_text()
    sealed_secrets = optional_text()  # while an app runs it, to be scrubbed from the outcome
    definition = Text()  # a digest of the tool as it was when the call was held

    key_hash = optional_text()
    fingerprint = Text()  # a keyed hash of caller, tool and arguments
    stated_hash = optional_text()  # a keyed hash of the user and the `custom` that were sent
    join_until = models.DateTimeField(null=True)  # until then, a retry without a key joins this call
    repeat_until = models.DateTimeField(null=True)  # until then, it does so even after delivery

    held_by = optional_text()  # the name of the gate
    hold_reason = Text()
    rule_id = models.BigIntegerField(null=True)
    rule = Text()
    caused_by = optional_text()  # the earlier call of its run, but for which its rule would not match
    expires_at = models.DateTimeField(null=True)
    awaited_until = models.DateTimeField(null=True)  # the caller is known to wait until then
    approval_reason = optional_text()  # what its approver, and those of its steps, tell the caller
    # These two are kept in step with its decisions, so that showing a call takes no second query.
    sign_offs = JSONText(null=True)  # each with `approvers`, `approvals` and `given`; NULL for a plain ask
    approved_by = JSONText(null=True)  # the names of those whose approval stands
    edits = models.IntegerField(null=True)  # how often approvers have changed its arguments

    owner = optional_text()  # the process or app that runs it; NULL lets any server claim it
    revision = models.BigIntegerField(default=0)  # when it started, to tell it from a later breaker state

    result = JSONText(null=True)
    rich = models.BooleanField(default=False)  # the result is MCP content blocks
    truncated = models.BooleanField(default=False)
    redactions = JSONText(null=True)  # each with `rule_id`, `rule` and `count`
    misfit = optional_text()  # why the result, with those values hidden, breaks its output schema
    refused_by = optional_text()  # the name of the gate
    error_code = Text()
    error_message = Text()
    retry_after = models.FloatField(null=True)
    traceback = Text()
    note = Text()
    trace = optional_text()  # its span's ids, until the span is sent. See `runtime.tracing.service`

    # Set on a refusal that also stands for later ones. See `store.writes.repeated_refusals`.
    repeat_cause = optional_text()  # what they have in common
    repeats = models.BigIntegerField(null=True)
    repeated_at = models.DateTimeField(null=True)

    created_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["tool", "id"], name="call_by_tool"),
            models.Index(fields=["status", "id"], name="call_by_status"),
            models.Index(fields=["caller", "id"], name="call_by_caller"),
            models.Index(fields=["run_id", "id"], name="call_by_run", condition=Q(run_id__isnull=False)),
            models.Index(fields=["user", "id"], name="call_by_user", condition=Q(user__isnull=False)),
            models.Index(fields=["parent_id"], name="call_by_parent", condition=Q(parent_id__isnull=False)),
            models.Index(fields=["fingerprint"], name="call_joinable", condition=Q(join_until__isnull=False)),
            models.Index(
                fields=["caller_id", "tool", "join_until"],
                name="call_joinable_by_caller",
                condition=Q(join_until__isnull=False),
            ),
            models.Index(
                fields=["id", "caller_id", "repeat_cause"],
                name="call_repeated",
                condition=Q(repeat_cause__isnull=False),
            ),
            # All that pages and housekeeping ask of waiting calls, over and over. To reach these columns in
            # the row, SQLite would read through the arguments.
            models.Index(
                fields=["status", "expires_at", "id", "namespace", "created_at", "awaited_until", "owner"],
                name="call_deadlines",
                condition=Q(expires_at__isnull=False),
            ),
            models.Index(
                fields=["status", "expires_at"], name="call_signed", condition=Q(sign_offs__isnull=False)
            ),
            models.Index(
                fields=["ended_at"],
                name="call_span_owed",
                condition=Q(ended_at__isnull=False, trace__isnull=False),
            ),
            # For suggestions: whose calls people approve or deny, and which tools each caller uses.
            models.Index(
                fields=["tool", "caller_id", "id"],
                name="call_approved",
                condition=Q(approved_by__isnull=False),
            ),
            models.Index(
                fields=["tool", "caller_id", "id"],
                name="call_denied",
                condition=Q(status=Status.DENIED.value),
            ),
            models.Index(
                fields=["caller_id", "tool"], name="call_tools_used", condition=Q(refused_by__isnull=True)
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["key_hash"], name="one_call_per_key", condition=Q(key_hash__isnull=False)
            ),
            models.CheckConstraint(
                condition=Q(sealed__isnull=True) | Q(status__in=[status.value for status in WAITING]),
                name="secrets_only_while_waiting",
            ),
            models.CheckConstraint(
                condition=~Q(status=Status.RUNNING.value) | Q(owner__isnull=False),
                name="running_has_an_owner",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.tool} {self.id}"

    @classmethod
    def new(cls, **fields: Any) -> "Call":
        """As `Call(**fields)`, which is slow, since it visits each of fifty fields."""
        return cls._holding(_call_defaults() | {"id": new_call_id()} | fields)

    @classmethod
    def _holding(cls, values: dict[str, Any]) -> "Call":
        call = cls.__new__(cls)
        vars(call).update(values, _state=ModelState())
        return call

    def unsaved_copy(self) -> "Call":
        return self._holding(vars(self))

    @property
    def caller_kind(self) -> CallerKind | None:
        return kind_of(self.caller_id)

    @property
    def made_for(self) -> CallUser:
        return CallUser(self.user or "", self.user_id)

    @property
    def user_verified(self) -> bool:
        return self.user_id is not None

    @property
    def tallies(self) -> list[Tally]:
        return tallies_of(self.sign_offs)

    @property
    def decision(self) -> Decision | None:
        """The one that settled it."""
        return self.decisions.filter(final=True).first()

    @property
    def app(self) -> str:
        """The app that runs it, if any."""
        return app_of(self.owner)

    @property
    def has_ended(self) -> bool:
        return self.status not in OPEN

    @property
    def is_collected(self) -> bool:
        """Its caller is not known to have missed the outcome."""
        return self.join_until == self.repeat_until

    def is_overdue(self, now: datetime) -> bool:
        return self.status in WAITING and self.expires_at is not None and self.expires_at <= now

    @property
    def answered_with_error(self) -> bool:
        """The tool ran to its end and returned an error of its own, which is in `result`."""
        return self.status == Status.FAILED and self.result is not None

    @property
    def error(self) -> ToolhubError | None:
        if not self.error_code:
            return None
        message = (
            with_advice(self.error_message) if self.error_code == DeniedError.code else self.error_message
        )
        return error_class(self.error_code)(message, retry_after=self.retry_after, call_id=self.id)

    @property
    def duration(self) -> float | None:
        """Seconds from the function's start to its end."""
        return (
            (self.ended_at - self.started_at).total_seconds() if self.started_at and self.ended_at else None
        )


@cache
def _call_defaults() -> dict[str, Any]:
    return {field.attname: field.get_default() for field in Call._meta.concrete_fields}


class KeyAlias(models.Model):
    """An idempotency key that `dedupe_seconds` answered with an earlier call, which it now stands for."""

    key_hash = Text(primary_key=True)
    call = models.ForeignKey(Call, models.CASCADE, related_name="+")


class CallTotal(models.Model):
    """How many calls ended in a span of time, by status and by latency bucket."""

    tool = Text()  # empty for all tools together
    SPANS = (60, 3600, 14_400)  # a step of the charts of an hour, a day and a week

    span = models.IntegerField()  # seconds; 0 is all time
    start = models.BigIntegerField()  # Unix seconds
    status = Text()
    bucket = models.SmallIntegerField()  # see `core.history.latency`: coarse for all time, else fine
    count = models.BigIntegerField()
    seconds = models.FloatField()
    fastest = models.FloatField(null=True)  # NULL in rows from before the extremes were stored
    slowest = models.FloatField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["span", "tool", "start", "status", "bucket"], name="one_total")
        ]


class OnceRecord(models.Model):
    """A key claimed through a tool's `idempotency_store`."""

    key_hash = Text(primary_key=True)
    call_id = Text()
    finished = models.BooleanField(default=False)
    abandoned = models.BooleanField(default=False)
    result = Text()  # sealed, since nothing says what in it is secret
    created_at = models.DateTimeField(db_index=True)
