"""An immutable picture of everything that operators control, as of one revision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from toolhub.core.errors import ToolhubError, UnauthorizedError
from toolhub.core.hooks.tools import RISKY
from toolhub.core.policy.apps import app_of, app_tool_name
from toolhub.core.policy.callers import Caller, CallerKind, kind_of, local_caller, without_rights
from toolhub.core.policy.oauth import OAuthPolicy
from toolhub.core.policy.rule_index import RuleIndex
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.tools.access import Ask
from toolhub.core.tools.breaker import BreakerState, Circuit
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.options import Settings
from toolhub.core.upstreams.sign_ins import SignIns


@dataclass(frozen=True)
class Switch:
    """An operator's setting. None means that nobody has set it; a timed one ends by itself."""

    value: bool | None = None
    until: datetime | None = None
    fallback: bool | None = None
    by: str = ""
    at: datetime | None = None
    fallback_by: str = ""  # who set what holds after the timer, and when
    fallback_at: datetime | None = None

    def read(self, now: datetime) -> bool | None:
        return self.fallback if self.until is not None and now >= self.until else self.value

    def reverts_at(self, now: datetime) -> datetime | None:
        """The deadline of a timer that is still running."""
        return self.until if self.until and self.until > now else None

    @property
    def lasting(self) -> "Switch":
        """As it is once its timer has run out."""
        if self.until is None:
            return self
        if self.fallback is None:
            return UNSET
        # A timer from before the fallback's author was stored can only name itself.
        return Switch(self.fallback, by=self.fallback_by or "timer", at=self.fallback_at or self.until)

    def settled(self, now: datetime) -> "Switch":
        """Without a timer that has run out, whether or not housekeeping has tidied it."""
        return self if self.reverts_at(now) else self.lasting


UNSET = Switch()


@dataclass(frozen=True)
class ToolEntry:
    """A tool's row. It has no declaration while its settings wait for the tool to be registered."""

    name: str
    position: int = 0
    provider: str = ""  # "plugin:NAME", "upstream:NAME", "app:NAME", or empty for a script's tool
    declaration: Mapping[str, Any] | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)  # every setting but `enabled`
    switch: Switch = UNSET
    conditions: tuple[Condition, ...] = ()
    clash: str = ""
    loaded: bool = False  # an app's always is, since the hub cannot know

    @property
    def app(self) -> str:
        return app_of(self.provider)

    @cached_property
    def declared(self) -> Settings:
        return Settings.model_validate(self.declaration["settings"] if self.declaration else {})

    @cached_property
    def settings(self) -> Settings:
        return overridden(self.declared, self.overrides)

    @property
    def predicates(self) -> list[str]:
        """The names of its conditions in Python, which only a process that has the code can ask."""
        return [each["text"] for each in (self.declaration or {}).get("conditions", ()) if each["python"]]


def overridden(declared: Settings, overrides: Mapping[str, Any]) -> Settings:
    if not overrides:
        return declared
    return Settings.model_validate(
        {name: getattr(declared, name) for name in Settings.model_fields} | {**overrides}
    )


@dataclass(frozen=True)
class Budget:
    name: str
    period: Literal["run", "day"]
    max_calls: int | None = None
    max_cost: Decimal | None = None


@dataclass(frozen=True)
class Pause:
    by: str
    at: datetime
    reason: str = ""

    @property
    def told_again(self) -> str:
        """For someone who pauses a hub that is paused."""
        note = f", with the note “{self.reason}”" if self.reason else ""
        return f"All calls were already paused by {self.by}{note}."


@dataclass(frozen=True)
class Stop:
    """Of one run."""

    by: str
    at: datetime
    reason: str = ""

    @property
    def told(self) -> str:
        return f"This run was stopped by {self.by}" + (f": {self.reason}" if self.reason else ".")


@dataclass(frozen=True)
class Catalog:
    revision: int = -1
    tools: Mapping[str, ToolEntry] = field(default_factory=dict)
    namespaces: Mapping[str, Switch] = field(default_factory=dict)
    asks: Mapping[str, Ask] = field(default_factory=dict)  # of the namespaces that ask for anything
    providers: Mapping[str, Switch] = field(default_factory=dict)
    sign_ins: Mapping[str, SignIns] = field(default_factory=dict)  # of the upstreams that need one
    rules: tuple[Rule, ...] = ()
    budgets: Mapping[str, Budget] = field(default_factory=dict)
    keys: Mapping[str, Caller] = field(default_factory=dict)  # by the hash of the key
    people: Mapping[str, Caller] = field(default_factory=dict)  # by id, the suspended included
    namesakes: tuple[Caller, ...] = ()  # scripts, revoked keys and removed people that an `allow` rule fits
    tripped: Mapping[str, Circuit] = field(default_factory=dict)  # the breakers that are not closed
    pause: Pause | None = None
    oauth: OAuthPolicy = field(default_factory=OAuthPolicy)
    stopped_runs: Mapping[tuple[str, str | None], Stop] = field(default_factory=dict)  # by caller and run id

    @cached_property
    def keys_by_id(self) -> dict[str, Caller]:
        return {caller.id: caller for caller in self.keys.values()}

    @cached_property
    def deciding_rules(self) -> RuleIndex:
        return RuleIndex(rule for rule in self.rules if rule.effect != Effect.REDACT)

    @cached_property
    def redact_rules(self) -> RuleIndex:
        return RuleIndex(rule for rule in self.rules if rule.effect == Effect.REDACT)

    @cached_property
    def remembers_runs(self) -> bool:
        """An expired rule counts, so that the answer changes only with a revision."""
        return any(rule.reads("earlier") for rule in self.rules)

    @cached_property
    def sign_off_rules(self) -> list[Rule]:
        return [rule for rule in self.rules if rule.sign_off]

    @cached_property
    def expected_tools(self) -> frozenset[str]:
        """Names that are no typos, though no app may have used them yet."""
        apps = {key.app for key in self.keys.values() if key.app}
        return frozenset(app_tool_name(app, name) for app in apps for name in RISKY)

    def caller(self, caller_id: str, name: str) -> Caller:
        """Whoever has this id, with the rights that they have now. One who is gone has none."""
        if known := self.keys_by_id.get(caller_id) or self.people.get(caller_id):
            return known
        if kind_of(caller_id) in (CallerKind.SCRIPT, CallerKind.SYSTEM):
            return local_caller(caller_id, name)
        return without_rights(caller_id, name)

    def key_refusal(self, key: Caller, now: datetime, *, even_if_off: bool = False) -> ToolhubError | None:
        """Why a key that was let in earlier must go now."""
        if current := self.keys_by_id.get(key.id):
            return current.refusal(now, even_if_off=even_if_off)
        return UnauthorizedError(f"The key {key.name!r} has been revoked.")

    def current(self, caller: Caller) -> Caller:
        """As `caller`, for one that is in hand."""
        return self.caller(caller.id, caller.name) if caller.is_remote else caller

    @cached_property
    def callers_by_handle(self) -> dict[str, list[Caller]]:
        """Everyone whom a rule's `caller` fits."""
        found: dict[str, list[Caller]] = {}
        for caller in (*self.namesakes, *self.keys.values(), *self.people.values()):
            for handle in caller.handles:
                found.setdefault(handle, []).append(caller)
        return found

    def breaker_state(self, tool: str, now: datetime) -> BreakerState:
        circuit = self.tripped.get(tool)
        return circuit.at(now.timestamp()).state if circuit else BreakerState.CLOSED
