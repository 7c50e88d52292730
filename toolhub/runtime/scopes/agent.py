"""One agent's scope, behind `agent.tools`: its settings stay in memory, under the operators' ceiling."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from toolhub.core.errors import unknown_tool
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind, EventTopic
from toolhub.core.policy.callers import local_caller
from toolhub.core.state.layers import layer_document, read_layer
from toolhub.core.tools.options import Settings, checked_settings
from toolhub.core.tools.tool import Tool
from toolhub.runtime.controls.tools import change_tools, check_loaded_settings
from toolhub.runtime.scopes.base import Scope, ScopeParts, warn_if_mistyped
from toolhub.runtime.scopes.registrations import Registration, for_agent
from toolhub.runtime.toolsets import AgentToolset, LoadedTool

_unnamed = itertools.count(1)


class AgentScope(Scope):
    door = "agent"
    toolset: AgentToolset

    def __init__(self, parts: ScopeParts, name: str | None) -> None:
        script = parts.membership.process.name
        # Retries join by caller, so agents that are not given one name must not be one caller.
        caller = local_caller(f"agent:{script}/{name or f'#{next(_unnamed)}'}", name or script)
        self._providers: dict[str, str] = {}  # by tool; it outlasts an unload, so that the tool comes back
        super().__init__(parts, AgentToolset(), caller)

    def register(self, tools: Sequence[Tool], options: Mapping[str, Any]) -> None:
        toolset = self.toolset
        with self._announcing([tool.name for tool in tools if tool.name in toolset.loaded]):
            with toolset.lock:
                entries = {
                    tool.name: for_agent(
                        self.parts.registry, toolset.loaded.get(tool.name), tool.with_options(**options)
                    )
                    for tool in tools
                }
                self.declare(
                    {name: each.loaded for name, each in entries.items() if not each.loaded.provider}
                )
                for name, entry in entries.items():
                    self._keep(name, entry)
                new = self.load({name: each.loaded for name, each in entries.items()})
            self.announce(new)

    def unregister(self, names: Collection[str]) -> bool:
        toolset = self.toolset
        with toolset.lock:
            gone = self.drop(names)
            for name in names:
                for kept in (toolset.overrides, toolset.conditions, toolset.predicates, self._providers):
                    kept.pop(name, None)
        self.announce([], gone)
        return bool(gone)

    def keep_only(self, names: Collection[str]) -> None:
        """Drop every other tool, and put these in this order."""
        self.unregister({*self.toolset.names(), *self._providers} - {*names})
        with self.toolset.lock:
            loaded = self.toolset.loaded
            self.toolset.loaded = {name: loaded[name] for name in names if name in loaded} | loaded
            self.toolset.changed()

    def follow(self, provider: str, offered: Mapping[str, LoadedTool]) -> None:
        """A plugin was reloaded or unloaded: its old code must not go on running here."""
        with self.toolset.lock:
            names = [name for name, each in self._providers.items() if each == provider]
            new = self.load({name: offered[name] for name in names if name in offered}) if names else []
            gone = self.drop([name for name in names if name not in offered])
        self.announce(new, gone)

    def change(self, name: str, settings: Mapping[str, Any]) -> None:
        toolset = self.toolset
        if name not in toolset.loaded:
            raise unknown_tool(name, toolset.names())
        if "breaker" in settings:  # breakers are shared by name, and so is their config
            change_tools(self.database, self.caller, {name: settings})
            return
        checked = checked_settings(f"Tool {name!r}", settings)
        before = self._settings(name)
        with self._announcing([name]), toolset.lock:
            toolset.overrides[name] = {**toolset.overrides.get(name, {}), **checked}
            toolset.changed(name)
        if "enabled" not in checked and self._settings(name) != before:
            self.emit(EventKind.TOOL_CHANGED, name)

    def switch_namespace(self, name: str, enabled: bool) -> None:
        checked_settings("The namespace", {"namespace": name})
        warn_if_mistyped(name, self._used_namespaces())
        with self._announcing([]), self.toolset.lock:
            self.toolset.namespaces[name] = enabled
            self.toolset.changed()

    def get_state(self) -> dict[str, Any]:
        toolset = self.toolset
        with toolset.lock:
            own = {name: self._own_settings(name) for name in toolset.loaded}
            return layer_document(toolset.overrides | own, toolset.conditions, toolset.namespaces)

    def load_state(self, state: Any) -> None:
        overrides, conditions, namespaces = read_layer(state)
        check_loaded_settings(self.database.refresh(), overrides)
        toolset = self.toolset
        with self._announcing([name for name in overrides if name in toolset.loaded]), toolset.lock:
            for name, settings in overrides.items():
                toolset.overrides[name] = {**toolset.overrides.get(name, {}), **settings}
            toolset.conditions.update({name: tuple(each) for name, each in conditions.items()})
            toolset.namespaces.update(namespaces)
            toolset.changed()

    def hears(self, event: Event) -> bool:
        if event.topic == EventTopic.NAMESPACE:
            return event.name in self._used_namespaces() and self.toolset.namespaces.get(event.name, True)
        if event.topic == EventTopic.APPROVAL:
            return bool(event.caller_id == self.caller.id)
        if event.name not in self.toolset.loaded or event.kind == EventKind.TOOL_REGISTERED:
            return False
        return event.kind not in (EventKind.TOOL_ENABLED, EventKind.TOOL_DISABLED) or self._is_on(event.name)

    def _used_namespaces(self) -> set[str]:
        tools = self.listed(self.database.catalog)
        return {space for tool in tools for space in (tool.namespace, tool.settings.namespace)}

    def _keep(self, name: str, entry: Registration) -> None:
        toolset = self.toolset
        own = dict(toolset.overrides.get(name, {}))
        if name in toolset.loaded:
            toolset.overrides[name] = {key: own[key] for key in own.keys() - entry.given} | entry.overrides
        else:
            toolset.overrides[name] = entry.overrides | own  # a state that has waited for the tool wins
        if entry.predicates is not None:
            toolset.predicates[name] = tuple(entry.predicates)
        self._providers[name] = entry.loaded.provider

    def _settings(self, name: str) -> Settings | None:
        found = self.find(name, self.database.catalog)
        return found.settings if found else None

    def _own_settings(self, name: str) -> dict[str, Any]:
        """What this agent chose for a tool, at registration or since."""
        loaded = self.toolset.loaded[name]
        declared = loaded.tool.declaration["settings"]
        basics = {"namespace", "priority", "tags", "category"}
        chosen = basics if loaded.provider else basics | loaded.tool.given_options.keys()
        saved = {key: value for key, value in declared.items() if key in chosen}
        return saved | {"enabled": True} | dict(self.toolset.overrides.get(name, {}))

    def _is_on(self, name: str) -> bool:
        return self.toolset.overrides.get(name, {}).get("enabled") is not False

    @contextmanager
    def _announcing(self, names: list[str]) -> Iterator[None]:
        """Announce each switch, of these tools or of a namespace, that the block really changes."""
        tools, namespaces = {name: self._is_on(name) for name in names}, self.toolset.namespaces.copy()
        yield
        for name, was_on in tools.items():
            if self._is_on(name) != was_on:
                self.emit(EventKind.TOOL_DISABLED if was_on else EventKind.TOOL_ENABLED, name)
        for name, on in self.toolset.namespaces.copy().items():
            if on != namespaces.get(name, True):
                self.emit(EventKind.NAMESPACE_ENABLED if on else EventKind.NAMESPACE_DISABLED, name)
