"""What the hub remembers of a run."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Q

from toolhub.core.policy.callers import CallerKind, kind_of
from toolhub.core.policy.catalog import Stop
from toolhub.store.models.fields import JSONText, Text, optional_text


class Counts(NamedTuple):
    calls: int = 0
    refused: int = 0  # by a gate, or denied by a person
    approvals: int = 0  # how often a person was asked
    cost: float = 0  # of the calls that started

    @classmethod
    def sum_of(cls, parts: Iterable[Sequence[Any]]) -> "Counts":
        return cls(*map(sum, zip(*parts, strict=True)))


class Run(models.Model):
    """One conversation: a caller's calls with one run id or, with none, those for one user up to a pause.

    Its calls do not point at it. `store.queries.runs.calls_of` finds them by those same facts.
    """

    caller_id = Text()
    caller = Text()
    run_id = optional_text()
    user = optional_text()  # the first that its calls were made for
    user_verified = models.BooleanField(default=False)
    has_other_users = models.BooleanField(default=False)
    counts = JSONText(default=dict)  # `Counts` by namespace, since some readers may see only a part
    started_at = models.DateTimeField()
    last_at = models.DateTimeField()

    stopped_at = models.DateTimeField(null=True)
    stopped_by = optional_text()
    stop_reason = optional_text()

    asked = optional_text()  # the start of the first `input` in its calls' context

    class Meta:
        indexes = [
            models.Index(fields=["last_at", "id"], name="run_by_time"),
            models.Index(fields=["caller", "last_at", "id"], name="run_by_caller"),
            models.Index(
                fields=["user", "last_at", "id"], name="run_by_user", condition=Q(user__isnull=False)
            ),
            models.Index(
                fields=["caller_id", "user", "last_at"], name="run_unnamed", condition=Q(run_id__isnull=True)
            ),
            models.Index(fields=["last_at", "id"], name="run_stopped", condition=Q(stopped_at__isnull=False)),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["run_id", "caller_id"], name="one_run_per_id", condition=Q(run_id__isnull=False)
            )
        ]

    def __str__(self) -> str:
        return self.run_id or f"the calls of {self.caller}"

    @property
    def caller_kind(self) -> CallerKind | None:
        return kind_of(self.caller_id)

    @property
    def totals(self) -> Counts:
        return Counts.sum_of(self.counts.values())

    @property
    def stop(self) -> Stop | None:
        return (
            Stop(self.stopped_by or "", self.stopped_at, self.stop_reason or "") if self.stopped_at else None
        )


class StartedTools(models.Model):
    """Kept only while a rule reads `earlier`. A row that is missing is made again from the calls."""

    run = Text(primary_key=True)  # the caller's id and the run's
    tools = Text()  # JSON: for each tool, a call's id and when it started
    updated_at = models.DateTimeField()
