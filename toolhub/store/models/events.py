"""The audit trail, which is also the feed, and the counter that orders it."""

from django.db import models

from toolhub.core.history import events
from toolhub.core.policy.callers import CallerKind, kind_of
from toolhub.store.models.fields import JSONText, Text, optional_text

# An approval's `data` begins `{"call_id":"ID"`, in every release. SQLite uses an index on this only if the
# numbers are written out, which `Substr` does not do.
CALL_ID = models.Func("data", template="SUBSTR(%(expressions)s, 13, 26)", output_field=models.TextField())


class Revision(models.Model):
    """One row, locked first by every write."""

    current = models.BigIntegerField(default=0)
    gate = models.BigIntegerField(default=0)  # the last revision that could change a verdict

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_revision_row")]


class Event(models.Model):
    revision = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    kind = Text()
    name = Text()
    actor = Text()
    actor_id = optional_text()  # NULL in rows from before ids were stored
    before = JSONText(null=True)
    after = JSONText(null=True)
    data = JSONText(default=dict)
    process = Text()

    class Meta:
        indexes = [
            models.Index(fields=["name", "revision"], name="event_by_name"),
            models.Index(fields=["kind", "revision"], name="event_by_kind"),
            models.Index(fields=["name", "kind"], name="event_by_subject"),
            models.Index(CALL_ID, name="event_by_call"),
            models.Index(
                fields=["name"], name="event_denials", condition=models.Q(after={"status": "denied"})
            ),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def actor_kind(self) -> CallerKind | None:
        return kind_of(self.actor_id)

    def as_event(self) -> events.Event:
        return events.Event(
            self.kind,
            self.name,
            self.at,
            self.actor,
            self.before,
            self.after,
            self.data,
            self.revision,
            self.process,
            self.actor_id,
        )
