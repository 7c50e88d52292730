"""Tools, their namespaces and their stored conditions."""

from django.db import models

from toolhub.store.models.fields import JSONText, Text
from toolhub.store.models.switchable import Switchable


class Namespace(Switchable):
    name = Text(unique=True)
    description = Text()
    ask = Text(default="nothing")

    def __str__(self) -> str:
        return self.name


class Tool(Switchable):
    """The last declaration and, apart from it, the operators' overrides. Ids give registration order."""

    name = Text(unique=True)
    provider = Text()  # "plugin:NAME", "upstream:NAME", "app:NAME", or empty for a script's tool
    declaration = JSONText(null=True)  # NULL while the settings wait for the tool
    declared_by = Text()
    overrides = JSONText(default=dict)
    clash = Text()

    def __str__(self) -> str:
        return self.name


class Condition(models.Model):
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="conditions")
    type = Text()
    expression = Text()
    created_by = Text()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.expression
