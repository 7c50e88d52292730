from django.db import models

from toolhub.core.policy.catalog import Switch
from toolhub.store.models.fields import Text


class Switchable(models.Model):
    """A row with an operator's switch. NULL means that nobody has set it."""

    enabled = models.BooleanField(null=True)
    switch_until = models.DateTimeField(null=True, db_index=True)
    switch_fallback = models.BooleanField(null=True)
    switched_by = Text()
    switched_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def switch(self) -> Switch:
        return Switch(
            self.enabled, self.switch_until, self.switch_fallback, self.switched_by, self.switched_at
        )
