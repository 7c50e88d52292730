"""What loading a state would do, worked out before anything is written."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from toolhub.core.policy.catalog import Catalog
from toolhub.core.state.catalogs import PROVIDERS
from toolhub.core.state.changes import Change, changes_between
from toolhub.core.state.document import SECTIONS, Entry, State, has_passed, rule_key, without_ended_timer
from toolhub.core.state.keeping_off import keeping_off
from toolhub.core.text.lists import listed
from toolhub.core.values.jsonvalues import digest

_AS_IF_UNSET: dict[str, object] = {"conditions": [], "description": "", "timer": None, "ask": "nothing"}


@dataclass(frozen=True)
class Plan:
    catalog: Catalog
    before: State
    after: State
    notes: tuple[str, ...]
    unknown: list[str]  # what the state names and the hub does not have
    kept_off: list[str]

    @cached_property
    def changes(self) -> list[Change]:
        return changes_between(self.before, self.after, self.catalog)

    @cached_property
    def digest(self) -> str:
        """Equal only for equal changes, so that a person applies just what they previewed."""
        return digest([vars(change) for change in self.changes])[:32]


def make_plan(
    catalog: Catalog,
    current: State,
    incoming: State,
    now: datetime,
    *,
    replace_all: bool,
    providers: bool,
    keep_off: State | None,
) -> Plan:
    """Without `providers`, the switches of plugins and upstreams stay as they are.

    `keep_off` holds the stops that must not be lifted.
    """
    sections = {
        section: _merged({} if replace_all else current.section(section), incoming, section, now)
        for section in SECTIONS
    }
    live = [rule for rule in incoming.rules if not has_passed(rule.get("expires_at"), now)]
    rules = {rule_key(rule): rule for rule in (*(() if replace_all else current.rules), *live)}
    after = State(**sections, rules=tuple(rules.values()), complete=True, notes=())

    notes = [*incoming.notes]
    if expired := len(incoming.rules) - len(live):
        notes.append(f"Rules that have expired are left out: {expired}.")
    if unknown := [
        name for name, entry in after.upstreams.items() if entry and name not in current.upstreams
    ]:
        notes.append(f"Upstreams that this hub does not have are left out: {_some(unknown)}.")
    after = replace(after, upstreams={name: after.upstreams.get(name, {}) for name in current.upstreams})
    after, kept_off = keeping_off(catalog, keep_off, after, now) if keep_off else (after, [])
    if kept_off:
        notes.append(f"Kept off, though this state would switch them on: {_some(kept_off)}.")
    if not providers and (kept := list(_switched_providers(current, after))):
        notes.append(
            f"Only an admin may switch plugins and upstreams, so these stay as they are: {_some(kept)}."
        )
        after = replace(after, plugins=current.plugins, upstreams=current.upstreams)
    named = replace(incoming, rules=tuple(live))
    unknown_names = _unknown_names(catalog, named, after)
    notes += _waiting_notes(unknown_names, named, after)
    in_words = [f"{kind} {name!r}" for kind, names in unknown_names.items() for name in sorted(names)]
    return Plan(catalog, current, after, tuple(notes), in_words, kept_off)


def _unknown_names(catalog: Catalog, incoming: State, after: State) -> dict[str, set[str]]:
    used = {entry["namespace"] for entry in after.tools.values() if "namespace" in entry}
    used |= {tool.declaration["settings"]["namespace"] for tool in catalog.tools.values() if tool.declaration}
    declared = {name for name, tool in catalog.tools.items() if tool.declaration}
    return {
        "tool": {*incoming.tools, *_in_rules(incoming, "tool")} - declared - catalog.expected_tools,
        "namespace": {*incoming.namespaces, *_in_rules(incoming, "namespace")} - used - {*catalog.namespaces},
        "plugin": {name for name in incoming.plugins if f"plugin:{name}" not in catalog.providers},
        "upstream": {name for name in incoming.upstreams if f"upstream:{name}" not in catalog.providers},
    }


def _waiting_notes(unknown: Mapping[str, set[str]], incoming: State, after: State) -> Iterator[str]:
    """A state may come before its tools, so a name that may be a typo is pointed out, and not refused."""
    waiting = [name for name in unknown["tool"] if incoming.tools.get(name)]
    namespaces = {name for name, entry in incoming.namespaces.items() if entry}
    namespaces |= _in_rules(incoming, "namespace")
    found = {
        "Settings will wait for tools that are not registered yet": waiting,
        "The `sensitive` names of these cannot be checked against their arguments": [
            name for name in waiting if incoming.tools[name].get("sensitive")
        ],
        "Rules will wait for tools that are not registered yet": unknown["tool"]
        & _in_rules(incoming, "tool"),
        "No tool is in these namespaces yet": unknown["namespace"] & namespaces,
        "Switches will wait for plugins that this hub does not have yet": [
            name for name in unknown["plugin"] if after.plugins.get(name)
        ],
    }
    return (f"{words}: {_some(names)}." for words, names in found.items() if names)


def _merged(current: Mapping[str, Entry], incoming: State, section: str, now: datetime) -> dict[str, Entry]:
    merged = dict(current)
    for name, given in incoming.section(section).items():
        entry = {} if incoming.complete else dict(current.get(name, {}))
        if "enabled" in given:
            entry.pop("timer", None)
        kept = without_ended_timer({**entry, **given}, now)
        merged[name] = {key: value for key, value in kept.items() if value != _AS_IF_UNSET.get(key, ...)}
    return merged


def _switched_providers(before: State, after: State) -> Iterator[str]:
    for section in PROVIDERS:
        old, new = before.section(section), after.section(section)
        yield from (name for name in {**old, **new} if old.get(name, {}) != new.get(name, {}))


def _in_rules(state: State, field: str) -> set[str]:
    return {rule[field] for rule in state.rules if rule.get(field)}


def _some(names: Collection[str]) -> str:
    return listed(sorted(names), 10)
