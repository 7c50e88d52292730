"""Free, Ask or Never: all that decides whether a tool's calls run, summed up in a word."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from toolhub.core import expressions
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.tools.access import asks_for

_VERBS = {Effect.DENY: "deny", Effect.ASK: "hold", Effect.ALLOW: "waive approval for"}


class Preset(StrEnum):
    FREE = "free"  # on, and its calls run at once
    ASK = "ask"  # on, and its calls wait for a person
    NEVER = "never"  # off

    @property
    def label(self) -> str:
        return self.capitalize()


@dataclass(frozen=True)
class PresetStatus:
    """What happens to a tool's calls. Each text is a clause, such as "rule 3 denies every call"."""

    preset: Preset
    cause: str = ""  # what decides it, when that is not the tool's own switch or setting
    overruled: bool = False  # the cause beats whatever preset is set on the tool
    exceptions: tuple[Rule, ...] = ()  # the rules that treat some of its calls otherwise
    exempt: bool = False  # it is Free by its own setting, where its namespace would ask

    @property
    def exception(self) -> str:
        if not (rules := self.exceptions):
            return ""
        done = " or ".join(verb for effect, verb in _VERBS.items() if any(r.effect == effect for r in rules))
        subject = f"rule {rules[0].id}" if len(rules) == 1 else f"{len(rules):,} rules"
        return f"{subject} may {done} some calls"

    @property
    def reason(self) -> str:
        return ", but ".join(filter(None, (self.cause, self.exception)))


def preset_of(catalog: Catalog, tool: Governed, now: datetime) -> Preset:
    return preset_status(catalog, tool, now).preset


def preset_status(catalog: Catalog, tool: Governed, now: datetime) -> PresetStatus:
    """In the order of the gates. A pause and an open breaker pass, so they are no part of it."""
    if tool.switches and (off := tool.off(now)):
        is_own = off.level in ("tool", "code")
        return PresetStatus(Preset.NEVER, "" if off.level == "tool" else str(off), overruled=not is_own)
    rules = list(_rules_on(catalog, tool, now))
    blanket = {rule.effect: rule for rule in reversed(rules) if _covers_every_call(rule)}
    if rule := blanket.get(Effect.DENY):
        return PresetStatus(Preset.NEVER, f"rule {rule.id} denies every call", overruled=True)
    if tool.sign_offs:
        return PresetStatus(Preset.ASK, "it needs a sign-off", True, _with_effect(rules, Effect.DENY))
    if rule := blanket.get(Effect.ASK):
        cause = f"rule {rule.id} asks for every call"
        return PresetStatus(Preset.ASK, cause, True, _with_effect(rules, Effect.DENY))
    stricter = _with_effect(rules, Effect.DENY, Effect.ASK)
    if rule := blanket.get(Effect.ALLOW):
        waives = tool.settings.requires_approval
        return PresetStatus(
            Preset.FREE, f"rule {rule.id} waives approval" if waives else "", waives, stricter
        )
    if not tool.settings.requires_approval:
        ask = catalog.asks.get(tool.namespace, "nothing")
        exempt = asks_for(ask, tool.access)
        cause = f"someone chose that, though its namespace {tool.namespace!r} asks for {ask}"
        return PresetStatus(Preset.FREE, cause if exempt else "", exceptions=stricter, exempt=exempt)
    cause = tool.asked_by and f"its namespace {tool.asked_by!r} asks for {catalog.asks[tool.asked_by]}"
    return PresetStatus(Preset.ASK, cause, exceptions=_with_effect(rules, Effect.DENY, Effect.ALLOW))


def presets_in_words(presets: Iterable[str]) -> str:
    """A sentence on a group's tools, or nothing if it has none."""
    counts = Counter(presets)
    parts = [f"{counts[each]:,} {each.label}" for each in Preset if counts[each]]
    return f"Its tools: {', '.join(parts)}." if parts else ""


def _rules_on(catalog: Catalog, tool: Governed, now: datetime) -> Iterator[Rule]:
    """Those that can match its calls. A test that the tool alone makes true is taken out of its rule."""
    facts = {"tool": tool.name, "access": tool.access, "tags": list(tool.tags)}
    for rule in catalog.deciding_rules.about(tool.name, tool.namespace):
        if rule.has_expired(now):
            continue
        # Any other variable is an error here, which `&&` and `||` pass over only where it cannot matter.
        outcome = expressions.evaluate(rule.test, "rule", facts) if any(map(rule.reads, facts)) else None
        if outcome is not False:
            yield replace(rule, test="") if outcome is True else rule


def _covers_every_call(rule: Rule) -> bool:
    return not (rule.test or rule.caller or rule.run_id)


def _with_effect(rules: Iterable[Rule], *effects: Effect) -> tuple[Rule, ...]:
    return tuple(rule for rule in rules if rule.effect in effects)
