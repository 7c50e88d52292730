"""A tool with every layer applied: its declaration, the operators' settings, and an agent's own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from toolhub.core.policy.catalog import UNSET, Catalog, Switch, ToolEntry, overridden
from toolhub.core.policy.sign_offs import SignOff, strictest
from toolhub.core.tools.access import Access, asks_for
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.options import Settings
from toolhub.core.tools.tool import Tool, token_cost

# Once an operator has set one of these, no agent can set it otherwise.
_OPERATORS_WIN = ("rate_limit", "cost", "breaker", "timeout", "approval_timeout")


@dataclass(frozen=True)
class Off:
    """Why a tool is off."""

    level: Literal["tool", "namespace", "plugin", "upstream", "code", "agent", "setup"]
    name: str = ""
    switch: Switch = UNSET

    def __str__(self) -> str:
        if self.level == "setup":
            return f"it needs set-up: {self.name}"
        if self.level == "code":
            return (
                "the file that it was imported from has it off" if self.name else "its code declares it off"
            )
        if self.level == "agent":
            return f"this agent has {f'its namespace {self.name!r}' if self.name else 'it'} switched off"
        subject = "it" if self.level == "tool" else f"its {self.level} {self.name!r}"
        return f"{subject} was switched off" + (f" by {self.switch.by}" if self.switch.by else "")


@dataclass(frozen=True)
class Layer:
    """One agent's own settings for a tool."""

    overrides: Mapping[str, Any] = field(default_factory=dict)
    conditions: tuple[Condition, ...] = ()
    off_namespaces: Collection[str] = ()


@dataclass(frozen=True)
class Governed:
    name: str
    settings: Settings
    conditions: tuple[Condition, ...]
    namespace: str  # where operators see the tool; `settings.namespace` is where its agent put it
    token_cost: int
    switches: tuple[tuple[Off, bool], ...]  # each with the value that holds while it is unset
    tool: Tool | None = None  # None when the function lives in another process
    upstream: str = ""  # the one that provides it, if any
    app: str = ""  # the one that runs it, if any
    sign_offs: tuple[SignOff, ...] = ()  # an agent may add its own to the operators'
    # Rules read these two, so they are as operators see them, whatever an agent has set.
    access: Access = "unknown"
    tags: Sequence[str] = ()
    asked_by: str = ""  # the namespace whose `ask` is the only cause of `requires_approval`

    @cached_property
    def effective_tool(self) -> Tool:
        """The Tool loaded here, with these settings in place of its declared ones."""
        assert self.tool
        changes = {
            name: value
            for name in Settings.model_fields
            if (value := getattr(self.settings, name)) != getattr(self.tool, name)
        }
        return self.tool.with_options(**changes)

    def off(self, now: datetime) -> Off | None:
        for reason, default in self.switches:
            value = reason.switch.read(now)
            if value is False:
                return replace(reason, switch=reason.switch.settled(now)) if reason.switch.until else reason
            if value is None and not default:
                return Off("code", self.upstream) if reason.level == "tool" else reason
        return None

    def flips(self, now: datetime) -> list[datetime]:
        """When running timers will turn the tool on or off, soonest first. Not every timer does."""
        ends = {end for reason, _ in self.switches if (end := reason.switch.reverts_at(now))}
        steps = pairwise([now, *sorted(ends)])
        return [end for start, end in steps if bool(self.off(start)) != bool(self.off(end))]


def govern(catalog: Catalog, name: str, tool: Tool | None = None, layer: Layer | None = None) -> Governed:
    """Apply the layers to the declaration loaded here or, without `tool`, to the stored one."""
    entry = catalog.tools.get(name) or ToolEntry(name)
    declaration = tool.declaration if tool else entry.declaration or {}
    ceiling = overridden(tool, entry.overrides) if tool else entry.settings
    settings = _narrowed(ceiling, entry, layer) if layer else ceiling
    namespace = entry.settings.namespace if layer and entry.declaration else ceiling.namespace

    groups = dict.fromkeys((namespace, settings.namespace))
    asked_by = ""
    if catalog.asks and not (settings.requires_approval or "requires_approval" in entry.overrides):
        asking = (each for each in groups if asks_for(catalog.asks.get(each, "nothing"), ceiling.access))
        if asked_by := next(asking, ""):
            settings = overridden(settings, {"requires_approval": True})

    switches = [(Off("tool", name, entry.switch), ceiling.enabled)]
    for group in groups:
        switches.append((Off("namespace", group, catalog.namespaces.get(group, UNSET)), True))
    if entry.provider and not entry.app:  # an app's switch is its namespace's
        kind, _, provider = entry.provider.partition(":")
        switch = catalog.providers.get(entry.provider, UNSET)
        switches.append((Off("plugin" if kind == "plugin" else "upstream", provider, switch), True))
    if declaration.get("needs_setup"):
        switches.insert(0, (Off("setup", declaration["needs_setup"]), False))
    if layer and layer.overrides.get("enabled") is False:
        switches.append((Off("agent"), False))
    if layer and settings.namespace in layer.off_namespaces:
        switches.append((Off("agent", settings.namespace), False))

    declared = tool.conditions if tool else _stored_conditions(declaration)
    return Governed(
        name=name,
        settings=settings,
        conditions=(*declared, *entry.conditions, *(layer.conditions if layer else ())),
        namespace=namespace,
        token_cost=tool.token_cost if tool else _stored_cost(name, declaration),
        switches=tuple(each for each in switches if each[0].switch != UNSET or not each[1]),
        tool=tool,
        upstream=entry.provider.partition("upstream:")[2],
        app=entry.app,
        sign_offs=strictest([ceiling.sign_off, settings.sign_off, _unseen_sign_off(entry, tool)]),
        access=ceiling.access,
        tags=ceiling.tags,
        asked_by=asked_by,
    )


def _unseen_sign_off(entry: ToolEntry, tool: Tool | None) -> SignOff:
    """That of a script's own tool under another's name. No admin saw it, so no override loosens it."""
    own = tool.sign_off if tool else SignOff()
    return own if own and not entry.declared.sign_off.implies(own) else SignOff()


def _narrowed(ceiling: Settings, entry: ToolEntry, layer: Layer) -> Settings:
    own = {
        name: value
        for name, value in layer.overrides.items()
        if not (name in _OPERATORS_WIN and name in entry.overrides)
    }
    if entry.overrides.get("requires_approval") or (entry.provider and ceiling.requires_approval):
        own.pop("requires_approval", None)
    if entry.provider or "not_sensitive" in entry.overrides:
        own.pop("not_sensitive", None)
    if "sensitive" in own:
        own["sensitive"] = list(dict.fromkeys([*ceiling.sensitive, *own["sensitive"]]))
    return overridden(ceiling, own)


def _stored_conditions(declaration: Mapping[str, Any]) -> list[Condition]:
    """The declared conditions that can be asked without the code."""
    declared = declaration.get("conditions", ())
    return [Condition(each["type"], each["text"]) for each in declared if not each["python"]]


def _stored_cost(name: str, declaration: Mapping[str, Any]) -> int:
    return token_cost(name, declaration.get("description", ""), declaration.get("parameters", {}))
