"""The differences between two states, in terms of what holds before and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolhub.core.policy.catalog import Catalog
from toolhub.core.sentences import words
from toolhub.core.state.catalogs import rule_of
from toolhub.core.state.document import SECTIONS, Entry, State, in_order, rule_key
from toolhub.core.tools.options import DEFAULTS


@dataclass(frozen=True)
class Change:
    """Where a side is not overridden, its value is the one that code declares."""

    kind: str  # tool, namespace, plugin, upstream or rule
    name: str
    setting: str
    before: Any
    after: Any
    was_overridden: bool = True
    overridden: bool = True

    @property
    def before_text(self) -> str:
        return self._text(self.before, self.was_overridden)

    @property
    def after_text(self) -> str:
        return self._text(self.after, self.overridden)

    def _text(self, value: Any, overridden: bool) -> str:
        if self.setting == "conditions" and value:
            value = [each | {"expression": words.in_words(each["expression"])} for each in value]
        declared = not overridden and self.kind == "tool" and self.setting in DEFAULTS
        return (in_words(self.setting, value) or "none") + (" (as declared)" if declared else "")


def in_words(setting: str, value: Any) -> str:
    if isinstance(value, bool):
        return ("off", "on")[value] if setting == "enabled" else ("no", "yes")[value]
    if value is None:
        return ""
    if setting == "timer":
        then = f", then {in_words('enabled', value['then'])}" if "then" in value else ""
        return f"{in_words('enabled', value['enabled'])} until {value['until']}{then}"
    if setting == "conditions":
        return "; ".join(f"{each['type']}: {each['expression']}" for each in value)
    if setting == "rule":
        expiry = f" until {value['expires_at']}" if "expires_at" in value else ""
        return f"{rule_of(value)}{expiry}" + (f" ({value['reason']})" if "reason" in value else "")
    if isinstance(value, dict):
        return ", ".join(f"{name} {in_words(name, each)}" for name, each in value.items())
    if isinstance(value, list):
        return ", ".join(value)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def declared(catalog: Catalog, section: str, name: str) -> Entry:
    """What holds for an entry that sets nothing."""
    if section != "tools":
        return {"enabled": True, "ask": "nothing"} if section == "namespaces" else {"enabled": True}
    tool = catalog.tools.get(name)
    return DEFAULTS | tool.declaration["settings"] if tool and tool.declaration else DEFAULTS


def _as_it_holds(entry: Entry, unset: Entry) -> Entry:
    """While a timer runs, `enabled` is the timer's, and the timer says what follows."""
    if not (timer := entry.get("timer")):
        return entry
    then = entry.get("enabled", unset["enabled"])
    return {**entry, "enabled": timer["enabled"], "timer": {**timer, "then": then}}


def changes_between(before: State, after: State, catalog: Catalog) -> list[Change]:
    changes: list[Change] = []
    for section in SECTIONS:
        old, new = before.section(section), after.section(section)
        for name in sorted({*old, *new}):
            was, now = old.get(name, {}), new.get(name, {})
            if was != now:
                changes += _entry_changes(section, name, was, now, declared(catalog, section, name))
    old_rules, new_rules = ({rule_key(rule): rule for rule in side.rules} for side in (before, after))
    for key, rule in sorted((old_rules | new_rules).items()):
        if old_rules.get(key) != new_rules.get(key):
            scope = rule.get("tool") or rule.get("namespace") or "all tools"
            changes.append(Change("rule", scope, "rule", old_rules.get(key), new_rules.get(key)))
    return changes


def _entry_changes(section: str, name: str, old: Entry, new: Entry, unset: Entry) -> Iterator[Change]:
    changed = {setting for setting in {*old, *new} if old.get(setting, ...) != new.get(setting, ...)}
    old, new = _as_it_holds(old, unset), _as_it_holds(new, unset)
    if changed & {"enabled", "timer"} and "timer" in {*old, *new}:
        flips = old.get("enabled", unset["enabled"]) != new.get("enabled", unset["enabled"])
        changed = changed - {"enabled"} | ({"enabled", "timer"} if flips else {"timer"})
    for setting in in_order(dict.fromkeys(changed)):
        before, after = (side.get(setting, unset.get(setting)) for side in (old, new))
        if setting == "breaker" and (fields := [field for field in after if before[field] != after[field]]):
            before, after = ({field: side[field] for field in fields} for side in (before, after))
        yield Change(section.removesuffix("s"), name, setting, before, after, setting in old, setting in new)
