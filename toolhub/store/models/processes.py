"""The processes that hold tools or run calls."""

from django.db import models

from toolhub.store.models.fields import Text
from toolhub.store.models.tools import Tool


class Process(models.Model):
    id = Text(primary_key=True)
    name = Text()
    host = Text()
    pid = models.IntegerField()
    serves = models.BooleanField()
    secret_digest = Text()
    started_at = models.DateTimeField()
    lease_until = models.DateTimeField()

    class Meta:
        verbose_name_plural = "processes"

    def __str__(self) -> str:
        return f"{self.name} on {self.host}"


class Provision(models.Model):
    """A live process has loaded this tool's function."""

    process = models.ForeignKey(Process, models.CASCADE, related_name="provisions")
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="provisions")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["process", "tool"], name="one_provision")]
