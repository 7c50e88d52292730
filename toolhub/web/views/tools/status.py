"""Each tool's status right now: its own switch, its effective state, and the reason."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from toolhub.core.errors import unknown_tool
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.governed import Governed, Off, govern
from toolhub.core.policy.presets import Preset, PresetStatus, preset_status
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.policy.shortfalls import tool_shortfall
from toolhub.core.policy.visible import visible_tools
from toolhub.core.tools.breaker import BreakerState
from toolhub.runtime.hub import Hub
from toolhub.runtime.toolsets import Toolset


@dataclass
class ToolStatus:
    catalog: Catalog
    entry: ToolEntry
    now: datetime
    loaded: Toolset  # it remembers what was worked out for the tools of this process

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def description(self) -> str:
        return str((self.entry.declaration or {}).get("description", ""))

    @property
    def provider(self) -> str:
        return self.entry.provider or "script"

    @property
    def can_be_forgotten(self) -> bool:
        return bool(self.entry.app) or not self.entry.loaded

    @property
    def switched_on(self) -> bool:
        """The tool's own switch, whatever its groups' say."""
        value = self.entry.switch.read(self.now)
        return self.entry.declared.enabled if value is None else value

    @cached_property
    def governed(self) -> Governed:
        return self.loaded.governed(self.name, self.catalog) or govern(self.catalog, self.name)

    @cached_property
    def off(self) -> Off | None:
        return self.governed.off(self.now)

    @cached_property
    def state(self) -> str:
        if self.off:
            return "needs set-up" if self.off.level == "setup" else "off"
        if not self.entry.loaded:
            return "not loaded"
        if self.catalog.pause:
            return "paused"
        return "blocked" if self.breaker == BreakerState.OPEN else "on"

    def at(self, moment: datetime) -> "ToolStatus":
        """As it will be then, if nobody changes anything."""
        return replace(self, now=moment)

    @cached_property
    def countdowns(self) -> list[tuple[str, datetime]]:
        """What timers will do to its state, and when. Its own is told even if it changes nothing."""
        flips = self.governed.flips(self.now)
        found = [(_coming(self.at(end)), end) for end in flips]
        if (own := self.entry.switch.reverts_at(self.now)) and own not in flips:
            found.append((_staying(self, self.at(own)), own))
        return sorted(found, key=lambda each: each[1])

    @property
    def breaker(self) -> str:
        return self.catalog.breaker_state(self.name, self.now)

    @property
    def retry_at(self) -> float | None:
        circuit = self.catalog.tripped.get(self.name)
        return circuit.at(self.now.timestamp()).retry_at if circuit else None

    @property
    def rules(self) -> list[Rule]:
        """Those in force that reach the tool, for some caller at least."""
        namespaces = ("", self.entry.settings.namespace)
        near = (rule for rule in self.catalog.rules if rule.tool in ("", self.name))
        return [rule for rule in near if rule.namespace in namespaces and not rule.has_expired(self.now)]

    @cached_property
    def preset(self) -> PresetStatus:
        return preset_status(self.catalog, self.governed, self.now)

    @property
    def approval(self) -> str:
        """A word for what its preset alone does not tell."""
        status = self.preset
        if status.preset == Preset.NEVER:
            return "" if self.off else "denied by a rule"
        if self.governed.sign_offs:
            return "sign-off"
        if status.preset == Preset.ASK:
            return "a rule asks" if status.overruled else "asks first"
        words = ["exempt"] if status.exempt else []
        if effects := {rule.effect for rule in status.exceptions}:
            words.append("may ask" if Effect.ASK in effects else "may be denied")
        return ", ".join(words) or ("a rule allows" if status.overruled else "")

    @property
    def shortfall(self) -> str:
        return tool_shortfall(self.catalog, self.name)

    @property
    def conditions(self) -> int:
        return len(self.entry.conditions) + len((self.entry.declaration or {}).get("conditions", ()))


def _coming(later: ToolStatus) -> str:
    if later.off:
        return "goes off"
    return "comes on" if later.state == "on" else f"will be {later.state}"


def _staying(now: ToolStatus, later: ToolStatus) -> str:
    if later.switched_on != now.switched_on:
        return f"stays off when its own switch goes {'on' if later.switched_on else 'off'}"
    return f"stays {'off' if later.off else 'switched on'} when its timer ends"


def tool_statuses(hub: Hub, reader: Caller, now: datetime) -> list[ToolStatus]:
    """The declared tools that the reader sees. Settings that only wait for a tool are not listed."""
    catalog = hub.catalog
    tools = visible_tools(catalog, reader).values()
    return [ToolStatus(catalog, each, now, hub.registry) for each in tools if each.declaration]


def statuses_of(hub: Hub, names: Iterable[str]) -> list[ToolStatus]:
    catalog, now = hub.catalog, timezone.now()
    return [
        ToolStatus(catalog, catalog.tools[name], now, hub.registry) for name in names if name in catalog.tools
    ]


def status_of(hub: Hub, name: str) -> ToolStatus:
    catalog = hub.catalog
    if name not in catalog.tools:
        raise unknown_tool(name, catalog.tools)
    return ToolStatus(catalog, catalog.tools[name], timezone.now(), hub.registry)
