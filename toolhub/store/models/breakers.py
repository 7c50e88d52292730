from django.db import models

from toolhub.core.tools.breaker import BreakerState, Circuit
from toolhub.store.models.fields import JSONText, Text


class Breaker(models.Model):
    """A tool's circuit breaker. A tool that never failed has no row."""

    tool = Text(primary_key=True)
    state = Text(default=BreakerState.CLOSED.value)
    failures = JSONText(default=list)  # Unix times
    successes = models.IntegerField(default=0)
    retry_at = models.FloatField(null=True)  # Unix time
    probe = Text()  # the id of the last probe, which holds the place only while it is running
    revision = models.BigIntegerField(default=0)  # of the last transition
    changed_at = models.DateTimeField(null=True)
    last_error = Text()
    last_failure_at = models.DateTimeField(null=True)
    failure_count = models.BigIntegerField(default=0)
    rejected_count = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.tool}: {self.state}"

    @property
    def circuit(self) -> Circuit:
        return Circuit(BreakerState(self.state), tuple(self.failures), self.successes, self.retry_at)
