"""The tools whose functions this process has loaded: the hub's own, and each agent's."""

import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed, Layer, govern
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.tool import Tool


@dataclass(frozen=True)
class LoadedTool:
    tool: Tool
    provider: str = ""  # empty for a script's own tool
    source: str = ""  # tells one version of the code from another

    @property
    def definition(self) -> str:
        return f"{self.tool.definition_digest}:{self.source}"


class Toolset:
    """Tools in registration order. Change it under `lock`, and call `changed` afterwards."""

    def __init__(self) -> None:
        self.loaded: dict[str, LoadedTool] = {}
        self.lock = threading.RLock()
        self.version = 0  # rises with each change
        self._cache: dict[str, tuple[tuple[object, ...], Governed]] = {}
        self._all: tuple[object, object, list[Governed]] = (None, None, [])
        self._by_namespace: tuple[object, object, dict[str, list[str]]] = (None, None, {})

    def changed(self, *names: str) -> None:
        """Forget what was worked out for these tools, or for all."""
        # A new dict, so that a reader that is halfway through cannot put something stale back.
        cache = self._cache.copy() if names else {}
        for name in names:
            cache.pop(name, None)
        self._cache = cache
        self.version += 1

    def names(self) -> list[str]:
        return list(self.loaded)

    def layer(self, name: str) -> Layer | None:
        return None

    def governed(self, name: str, catalog: Catalog) -> Governed | None:
        cache = self._cache
        loaded = self.loaded.get(name)
        if loaded is None:
            return None
        entry = catalog.tools.get(name)
        if cached := cache.get(name):
            (was_loaded, was_entry, namespaces, providers), governed = cached
            same_switches = namespaces is catalog.namespaces and providers is catalog.providers
            if was_loaded is loaded and was_entry is entry and same_switches:
                return governed
        governed = govern(catalog, name, loaded.tool, self.layer(name))
        cache[name] = ((loaded, entry, catalog.namespaces, catalog.providers), governed)
        return governed

    def find(self, name: str, catalog: Catalog) -> tuple[LoadedTool | None, Governed]:
        """A tool's code and its settings, of one version. Without the code, the stored settings."""
        while True:
            loaded, governed = self.loaded.get(name), self.governed(name, catalog)
            if not (loaded and governed):
                return None, govern(catalog, name)
            if loaded.tool is governed.tool:  # otherwise it was reloaded between the two reads
                return loaded, governed

    def all(self, catalog: Catalog) -> list[Governed]:
        cache, (was_cache, was_catalog, tools) = self._cache, self._all
        if was_cache is not cache or was_catalog is not catalog:
            tools = [governed for name in self.names() if (governed := self.governed(name, catalog))]
            self._all = (cache, catalog, tools)
        return tools.copy()

    def names_within(self, namespaces: Collection[str] | None, catalog: Catalog) -> list[str]:
        """With None, all. An agent may ask for a wrong name in a loop, so this reads no tool twice."""
        if namespaces is None:
            return self.names()
        cache, (was_cache, was_catalog, grouped) = self._cache, self._by_namespace
        if was_cache is not cache or was_catalog is not catalog:
            grouped = defaultdict(list)
            for tool in self.all(catalog):
                grouped[tool.namespace].append(tool.name)
            self._by_namespace = (cache, catalog, grouped)
        return list(chain.from_iterable(grouped.get(each, ()) for each in sorted(namespaces)))


class AgentToolset(Toolset):
    """One agent's tools and its own in-memory settings, which may wait for a tool to be registered."""

    def __init__(self) -> None:
        super().__init__()
        self.overrides: dict[str, Mapping[str, Any]] = {}
        self.conditions: dict[str, tuple[Condition, ...]] = {}
        self.predicates: dict[str, tuple[Condition, ...]] = {}  # from code, so no state removes them
        self.namespaces: dict[str, bool] = {}

    def layer(self, name: str) -> Layer:
        off = [namespace for namespace, on in self.namespaces.copy().items() if not on]
        return Layer(
            self.overrides.get(name, {}), self.predicates.get(name, ()) + self.conditions.get(name, ()), off
        )
