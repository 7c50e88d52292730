"""What people have done with suggestions. The suggestions themselves are worked out anew each time."""

from django.db import models

from toolhub.store.models.fields import JSONText, Text


class DismissedSuggestion(models.Model):
    subject = Text(primary_key=True)
    by = Text()
    at = models.DateTimeField()


class AppliedSuggestion(models.Model):
    """The last one that was applied for its subject."""

    subject = Text(primary_key=True)
    suggestion = JSONText()  # as the person saw it
    undo = JSONText(null=True)  # its rule's id, or what it replaced
    by = Text()
    at = models.DateTimeField()
