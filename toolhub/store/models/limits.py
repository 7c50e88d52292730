"""What has been used of rate limits and budgets."""

from django.db import models

from toolhub.store.models.fields import Text


class Charge(models.Model):
    """One admitted call against a rate limit, whose meter is `tool:NAME` or `key:ID`."""

    meter = Text()
    number = models.BigIntegerField()  # counts up within a meter, so the Nth newest is one look-up
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["meter", "at"], name="charge_by_meter")]
        constraints = [models.UniqueConstraint(fields=["meter", "number"], name="one_charge")]


class Budget(models.Model):
    name = Text(unique=True)
    period = Text(choices=[("run", "run"), ("day", "day")])
    max_calls = models.BigIntegerField(null=True)
    max_cost = models.DecimalField(null=True, max_digits=15, decimal_places=6)

    def __str__(self) -> str:
        return self.name


class Spend(models.Model):
    budget = models.ForeignKey(Budget, models.CASCADE, related_name="spends")
    bucket = Text()  # a run's id, or a UTC date
    calls = models.BigIntegerField(default=0)
    cost = models.DecimalField(default=0, max_digits=28, decimal_places=6)
    updated_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["budget", "bucket"], name="one_spend")]
