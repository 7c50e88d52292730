"""Plugins, and the extra paths that they are loaded from."""

from django.db import models

from toolhub.store.models.fields import JSONText, Text
from toolhub.store.models.processes import Process
from toolhub.store.models.switchable import Switchable


class Plugin(Switchable):
    """What the last load found, and apart from it, what operators have asked for."""

    name = Text(unique=True)
    version = Text()
    description = Text()
    file = Text()  # a path, or for a plugin with no file of its own, where it came from
    digest = Text()  # of the code that is running; empty when none is
    error = Text()
    tools = JSONText(default=list)
    shadowed = JSONText(default=list)  # [{"tool": name, "by": the file or provider that won}]
    present = models.BooleanField(default=False)  # False: the row is kept only for its settings
    served = models.BooleanField(default=False)  # a server, not a script or a command, found this
    marks = JSONText(default=list)  # by which it is known again once its file or its name has changed
    renamed_to = Text()  # such a row is not listed, and only keeps its old name switched off

    unloaded = models.BooleanField(default=False)
    reloads = models.IntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @property
    def has_settings(self) -> bool:
        return self.enabled is not None or self.unloaded


class PluginPath(models.Model):
    path = Text(unique=True)

    def __str__(self) -> str:
        return self.path


class PluginSync(models.Model):
    """A server's loader has acted on every request up to this revision."""

    process = models.OneToOneField(Process, models.CASCADE, primary_key=True, related_name="plugin_sync")
    revision = models.BigIntegerField()
