"""Loading a state without undoing a stop: what is switched off stays off."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Effect
from toolhub.core.state.catalogs import rule_of, switch_of
from toolhub.core.state.changes import declared
from toolhub.core.state.document import SECTIONS, Entry, State, rule_key


def keeping_off(catalog: Catalog, before: State, after: State, now: datetime) -> tuple[State, list[str]]:
    """`after` with the stops of `before` that it would lift, and those stops in words."""
    sections: dict[str, Any] = {section: dict(after.section(section)) for section in SECTIONS}
    kept = []
    for section, entries in sections.items():
        for name, old in before.section(section).items():
            if _comes_on(old, entries.get(name, {}), now):
                entries[name] = _with(entries.get(name, {}), old, "enabled", "timer")
                kept.append(f"{section.removesuffix('s')} {name!r}")

    # A tool would also come on by leaving a namespace that is off.
    for name, old in before.tools.items():
        new, usual = sections["tools"].get(name, {}), declared(catalog, "tools", name)["namespace"]
        home, target = old.get("namespace", usual), new.get("namespace", usual)
        if _comes_on(before.namespaces.get(home, {}), sections["namespaces"].get(target, {}), now):
            sections["tools"][name] = _with(new, old, "namespace")
            kept.append(f"tool {name!r} in namespace {home!r}")

    rules = {rule_key(rule): rule for rule in after.rules}
    for old in before.rules:
        # With no test, `deny` is the switch of a caller or a run. With one, it is policy.
        if old["effect"] == Effect.DENY and "test" not in old and _ends_sooner(old, rules.get(rule_key(old))):
            rules[rule_key(old)] = old
            kept.append(f"rule `{rule_of(old)}`")
    return replace(after, **sections, rules=tuple(rules.values())), kept


def _comes_on(old: Entry, new: Entry, now: datetime) -> bool:
    """Whether the new switch is not off at some time when the old one is, now or after a timer."""
    was, will = switch_of(old), switch_of(new)
    times = filter(None, (now, was.until, will.until))
    return any(was.read(time) is False and will.read(time) is not False for time in times)


def _with(new: Entry, old: Entry, *settings: str) -> Entry:
    others = {setting: value for setting, value in new.items() if setting not in settings}
    return others | {setting: old[setting] for setting in settings if setting in old}


def _ends_sooner(old: Entry, new: Entry | None) -> bool:
    if new is None:
        return True
    old_end, new_end = rule_of(old).expires_at, rule_of(new).expires_at
    return new_end is not None and (old_end is None or new_end < old_end)
