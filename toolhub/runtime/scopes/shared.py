"""The operators' scope, behind `hub.tools`: changes are stored, and hold for everyone."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from toolhub.core.history.events import Event
from toolhub.core.policy.callers import local_caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed, govern
from toolhub.core.tools.tool import Tool
from toolhub.runtime.controls.groups import change_namespace
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.scopes.agent import AgentScope
from toolhub.runtime.scopes.base import Scope, ScopeParts, warn_if_mistyped
from toolhub.runtime.scopes.registrations import for_hub
from toolhub.runtime.toolsets import LoadedTool

logger = logging.getLogger(__name__)


class SharedScope(Scope):
    door = "python"

    def __init__(self, parts: ScopeParts) -> None:
        script = parts.membership.process.name
        super().__init__(parts, parts.registry, local_caller(f"script:{script}", script))

    def register(self, tools: Sequence[Tool], options: Mapping[str, Any]) -> None:
        with self.toolset.lock:
            added = {tool.name: for_hub(self.toolset, tool, options) for tool in tools}
            # A plugin's row is the plugin's to declare.
            self.declare({name: each for name, each in added.items() if not each.provider})
            new = self.load(added)
        self.announce(new)

    def provide(self, provider: str, tools: Iterable[Tool], source: str) -> list[str]:
        """Replace a plugin's or an upstream's tools. Gives the names that another provider has already."""
        with self.toolset.lock:
            loaded = self.toolset.loaded
            offered = {tool.name: LoadedTool(tool, provider, source) for tool in tools}
            taken = [name for name in offered if name in loaded and loaded[name].provider != provider]
            for name in taken:
                del offered[name]
            self.declare(offered)
            new = self.load(offered)
            gone = self.drop(
                [name for name in loaded if loaded[name].provider == provider and name not in offered]
            )
        for scope in self.parts.scopes.all():
            if isinstance(scope, AgentScope):
                scope.follow(provider, offered)
        self.announce(new, gone)
        return taken

    def withdraw(self, provider: str) -> None:
        self.provide(provider, (), "")

    def listed(self, catalog: Catalog) -> list[Governed]:
        """The tools loaded here, then the plugins' and upstreams' tools that a server holds."""
        elsewhere = [
            govern(catalog, name)
            for name, entry in catalog.tools.items()
            if entry.provider and entry.loaded and not entry.app and name not in self.toolset.loaded
        ]
        return self.toolset.all(catalog) + elsewhere

    def find(self, name: str, catalog: Catalog) -> Governed | None:
        """Any process's tool. A script's is gone once no script holds it; a plugin's is only not loaded."""
        if found := super().find(name, catalog):
            return found
        entry = catalog.tools.get(name)
        return govern(catalog, name) if entry and (entry.loaded or entry.provider) else None

    def change(self, name: str, settings: Mapping[str, Any]) -> None:
        change_tools(self.database, self.caller, {name: settings})

    def switch_namespace(self, name: str, enabled: bool) -> None:
        change_namespace(self.database, self.caller, name, enabled=enabled, create=True)
        declared = (entry for entry in self.database.catalog.tools.values() if entry.declaration)
        warn_if_mistyped(name, {entry.settings.namespace for entry in declared})

    def get_state(self) -> dict[str, Any]:
        from toolhub.runtime.controls.states import export_state

        return export_state(self.database)

    def load_state(self, state: Any) -> None:
        from toolhub.runtime.controls.states import import_state

        for note in import_state(self.database, self.caller, state).notes:
            logger.warning("%s", note)

    def hears(self, event: Event) -> bool:
        return True
