"""A state in memory, and the document that it is written as."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from toolhub.core.text.lists import counted
from toolhub.core.tools.options import Settings

FORMAT = "toolhub-state"
VERSION = 3  # each only adds: 2 has sign-offs, and 3 has `access`, `ask` and `redact` rules
SECTIONS = ("tools", "namespaces", "plugins", "upstreams")
NOW = "now"  # stands for the current settings wherever a saved state's name does

Entry = Mapping[str, Any]

_ORDER = list(dict.fromkeys(["enabled", "timer", *Settings.model_fields, "description", "ask", "conditions"]))


@dataclass(frozen=True)
class State:
    """Checked, JSON-ready settings. Each section maps a name to what is set for it, and to nothing else."""

    tools: Mapping[str, Entry] = field(default_factory=dict)
    namespaces: Mapping[str, Entry] = field(default_factory=dict)
    plugins: Mapping[str, Entry] = field(default_factory=dict)
    upstreams: Mapping[str, Entry] = field(default_factory=dict)
    rules: tuple[Entry, ...] = ()
    complete: bool = False  # a setting that an entry leaves out is unset, not left as it is
    notes: tuple[str, ...] = ()  # what its file held that is not in it

    def section(self, name: str) -> Mapping[str, Entry]:
        return getattr(self, name)  # type: ignore[no-any-return]

    def as_of(self, now: datetime) -> "State":
        """Without the timers that have run out."""
        sections: dict[str, Any] = {
            section: {name: without_ended_timer(entry, now) for name, entry in self.section(section).items()}
            for section in SECTIONS
        }
        return replace(self, **sections)

    def changes_by_itself(self, since: datetime, until: datetime) -> bool:
        """Whether a timer or a rule runs out in that time."""
        timers = (entry.get("timer") for section in SECTIONS for entry in self.section(section).values())
        ends = [timer["until"] for timer in timers if timer] + [rule.get("expires_at") for rule in self.rules]
        return any(has_passed(end, until) and not has_passed(end, since) for end in ends)

    @property
    def document(self) -> dict[str, Any]:
        """Equal settings give an equal document, whatever order they were made in."""
        sections = {
            section: {name: in_order(entry) for name, entry in sorted(self.section(section).items())}
            for section in SECTIONS
        }
        rules = sorted(self.rules, key=rule_key)
        # A copy, since the entries share their lists with the catalog.
        return deepcopy(
            {"format": FORMAT, "version": VERSION, "complete": self.complete, **sections, "rules": rules}
        )

    @property
    def summary(self) -> str:
        counts = {name.removesuffix("s"): sum(map(bool, self.section(name).values())) for name in SECTIONS}
        counts["rule"] = len(self.rules)
        return ", ".join(counted(count, kind) for kind, count in counts.items() if count) or "no overrides"


def in_order(entry: Entry) -> dict[str, Any]:
    return {setting: entry[setting] for setting in _ORDER if setting in entry}


def has_passed(moment: str | None, now: datetime) -> bool:
    return moment is not None and datetime.fromisoformat(moment) <= now


def without_ended_timer(entry: Entry, now: datetime) -> Entry:
    if entry.get("timer") and has_passed(entry["timer"]["until"], now):
        return {setting: value for setting, value in entry.items() if setting != "timer"}
    return entry


def rule_key(rule: Entry) -> tuple[str, ...]:
    """What makes a rule the same rule, whatever its reason, expiry and count of approvals."""
    texts = (rule.get(name, "") for name in ("tool", "namespace", "caller", "run_id", "effect", "test"))
    hidden = (f"{name} {each}" for name in ("hide", "fields") for each in rule.get(name, ()))
    return (*texts, *rule.get("approvers", ()), *hidden)


def as_text(document: Mapping[str, Any]) -> str:
    """One value a line, so that a change is one line of a diff."""
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
