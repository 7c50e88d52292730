"""Who called and what blocked them, by the hour. The Overview adds up a day of these, and scans no calls."""

from django.db import models

from toolhub.store.models.fields import Text

WHOLE_HUB = ""  # in place of a namespace


class CallerTotal(models.Model):
    """How a caller's calls ended in one hour. Each counts in its namespace's row, and in the whole hub's."""

    namespace = Text()
    start = models.BigIntegerField()  # Unix seconds
    caller_id = Text()
    caller = Text()
    succeeded = models.BigIntegerField()
    failed = models.BigIntegerField()
    blocked = models.BigIntegerField()  # they never ran

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["namespace", "start", "caller_id"], name="one_caller_total")
        ]


class BlockedTotal(models.Model):
    """How many calls one thing kept from running in one hour. Each counts twice, as in `CallerTotal`."""

    namespace = Text()
    start = models.BigIntegerField()
    cause = Text()  # the name of a gate, or the status of a call that no gate refused
    subject = Text()  # which rule, tool, limit, caller or person
    count = models.BigIntegerField()
    last_call_id = Text()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["namespace", "start", "cause", "subject"], name="one_blocked_total"
            )
        ]
