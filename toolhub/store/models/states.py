from django.db import models

from toolhub.store.models.fields import JSONText, Text


class SavedState(models.Model):
    name = Text(unique=True)
    note = Text()
    document = JSONText()
    summary = Text()  # so that a list need not read the documents
    automatic = models.BooleanField(default=False)  # saved by a restore or an import, to undo it
    created_by = Text()
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
