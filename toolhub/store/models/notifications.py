"""Where notifications go, and how far each destination has got."""

from django.db import models

from toolhub.store.models.fields import JSONText, Text, optional_text


class Destination(models.Model):
    """Its outbox is every Event of its topics after `cursor`, so nothing is written on the call path."""

    name = Text(unique=True)
    kind = Text(choices=[("apprise", "apprise"), ("webhook", "webhook")])
    hint = Text()  # enough of the address to recognise it by
    sealed = Text()  # the address, and a webhook's signing secret
    topics = JSONText(default=list)
    group = optional_text()  # it takes only the requests that wait for this group
    enabled = models.BooleanField(default=True)
    created_by = Text()
    created_at = models.DateTimeField()

    cursor = models.BigIntegerField()  # every event up to this revision has been dealt with
    batch_end = models.BigIntegerField(null=True)  # the message in hand ends here, on every retry too
    attempts = models.IntegerField(default=0)  # at the message in hand
    due_at = models.DateTimeField()  # nothing is sent before: a sender's lease, a retry's wait, or a pause
    sent_count = models.BigIntegerField(default=0)
    last_sent_at = models.DateTimeField(null=True)
    last_error = Text()
    failing_since = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name
