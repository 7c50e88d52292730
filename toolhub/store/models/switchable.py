from django.db import models

from toolhub.core.policy.catalog import Switch
from toolhub.store.models.fields import Text, optional_text


class Switchable(models.Model):
    """A row with an operator's switch. NULL means that nobody has set it."""

    enabled = models.BooleanField(null=True)
    switch_until = models.DateTimeField(null=True, db_index=True)
    switch_fallback = models.BooleanField(null=True)
    switched_by = Text()
    switched_at = models.DateTimeField(null=True)
    fallback_by = optional_text()
    fallback_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def switch(self) -> Switch:
        return Switch(
            self.enabled,
            self.switch_until,
            self.switch_fallback,
            self.switched_by,
            self.switched_at,
            self.fallback_by or "",
            self.fallback_at,
        )

    @switch.setter
    def switch(self, switch: Switch) -> None:
        self.enabled = switch.value
        self.switch_until = switch.until
        self.switch_fallback = switch.fallback
        self.switched_by = switch.by
        self.switched_at = switch.at
        self.fallback_by = switch.fallback_by or None
        self.fallback_at = switch.fallback_at
