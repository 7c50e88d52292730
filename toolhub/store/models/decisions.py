"""What approvers have decided on calls."""

from django.db import models
from django.db.models import Q

from toolhub.core.policy.callers import CallerKind, kind_of
from toolhub.store.models.fields import Text, optional_text


class Decision(models.Model):
    """An approval or a denial. A sign-off takes several."""

    call = models.ForeignKey("Call", models.CASCADE, related_name="decisions")
    approved = models.BooleanField()
    by = Text()
    by_id = optional_text()  # NULL in rows from before ids were stored
    reason = Text()
    at = models.DateTimeField()
    person = optional_text()  # whom it counts as: whoever was logged in, or the key's owner
    person_id = optional_text()
    edited = models.BooleanField(default=False)
    final = models.BooleanField(default=False)  # it settled the call
    void = Text()  # why an approval no longer counts

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["call"], name="one_final_decision", condition=Q(final=True)),
            models.UniqueConstraint(
                fields=["call", "person_id"],
                name="one_approval_per_person",
                condition=Q(approved=True, void=""),
            ),
        ]

    @property
    def by_kind(self) -> CallerKind | None:
        return kind_of(self.by_id)

    def in_words(self, signers: list[str] | None) -> str:
        """As in `approved by ann and bob`, for a final one. `signers` are those who gave a sign-off."""
        return (
            f"approved by {' and '.join(signers or [self.by])}" if self.approved else f"denied by {self.by}"
        )
