"""What the hub remembers of a run."""

from django.db import models

from toolhub.store.models.fields import Text


class StartedTools(models.Model):
    """Kept only while a rule reads `earlier`. A row that is missing is made again from the calls."""

    run = Text(primary_key=True)  # the caller's id and the run's
    tools = Text()  # JSON: for each tool, a call's id and when it started
    updated_at = models.DateTimeField()
