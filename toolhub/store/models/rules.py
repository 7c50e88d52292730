"""Rules, and the control that pauses every tool."""

from django.db import models

from toolhub.core.policy import catalog, rules
from toolhub.store.models.fields import JSONText, Text


class Rule(models.Model):
    effect = Text(choices=[(effect.value, effect.value) for effect in rules.Effect])
    tool = Text()
    namespace = Text()
    caller = Text()
    run_id = Text()
    test = Text()
    reason = Text()
    approvers = JSONText(default=list)
    approvals = models.IntegerField(default=1)
    hide = JSONText(default=list)
    fields = JSONText(default=list)
    expires_at = models.DateTimeField(null=True)
    created_by = Text()
    created_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.as_rule())

    def as_rule(self) -> rules.Rule:
        return rules.Rule(
            rules.Effect(self.effect),
            self.pk,
            self.tool,
            self.namespace,
            self.caller,
            self.run_id,
            self.test,
            self.reason,
            self.expires_at,
            self.approvers,
            self.approvals,
            self.hide,
            self.fields,
        )


class Pause(models.Model):
    """While this one row exists, every call is refused."""

    by = Text()
    at = models.DateTimeField()
    reason = Text()

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_pause_row")]

    def as_pause(self) -> catalog.Pause:
        return catalog.Pause(self.by, self.at, self.reason)
