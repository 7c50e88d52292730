"""What loading a state would do, worked out before anything is written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from toolhub.core.policy.catalog import Catalog
from toolhub.core.state.catalogs import PROVIDERS
from toolhub.core.state.changes import Change, changes_between
from toolhub.core.state.document import SECTIONS, Entry, State, has_passed, rule_key, without_ended_timer
from toolhub.core.text.lists import listed
from toolhub.core.values.jsonvalues import digest

_UNSET_WHEN_EMPTY = ("conditions", "description", "timer")


@dataclass(frozen=True)
class Plan:
    catalog: Catalog
    before: State
    after: State
    notes: tuple[str, ...]

    @cached_property
    def changes(self) -> list[Change]:
        return changes_between(self.before, self.after, self.catalog)

    @property
    def digest(self) -> str:
        """Equal only for equal changes, so that a person applies just what they previewed."""
        return digest([vars(change) for change in self.changes])[:32]


def make_plan(
    catalog: Catalog, current: State, incoming: State, now: datetime, *, replace_all: bool, providers: bool
) -> Plan:
    """Without `providers`, the switches of plugins and upstreams stay as they are."""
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
    if not providers and (kept := list(_switched_providers(current, after))):
        notes.append(
            f"Only an admin may switch plugins and upstreams, so these stay as they are: {_some(kept)}."
        )
        after = replace(after, plugins=current.plugins, upstreams=current.upstreams)
    notes += _unknown_names(catalog, replace(incoming, rules=tuple(live)), after)
    return Plan(catalog, current, after, tuple(notes))


def _unknown_names(catalog: Catalog, incoming: State, after: State) -> Iterator[str]:
    """A state may come before its tools, so a name that may be a typo is pointed out, and not refused."""
    waiting = [name for name, entry in incoming.tools.items() if entry and not _is_declared(catalog, name)]
    ruled = {rule["tool"] for rule in incoming.rules if rule.get("tool")}
    namespaces = {name for name, entry in incoming.namespaces.items() if entry}
    namespaces |= {rule["namespace"] for rule in incoming.rules if rule.get("namespace")}
    used = {entry["namespace"] for entry in after.tools.values() if "namespace" in entry}
    used |= {tool.declaration["settings"]["namespace"] for tool in catalog.tools.values() if tool.declaration}
    found = {
        "Settings will wait for tools that are not registered yet": waiting,
        "The `sensitive` names of these cannot be checked against their arguments": [
            name for name in waiting if incoming.tools[name].get("sensitive")
        ],
        "Rules will wait for tools that are not registered yet": [
            name for name in ruled if not _is_declared(catalog, name)
        ],
        "No tool is in these namespaces yet": list(namespaces - used - catalog.namespaces.keys()),
        "Switches will wait for plugins that this hub does not have yet": [
            name
            for name, entry in after.plugins.items()
            if entry and f"plugin:{name}" not in catalog.providers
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
        merged[name] = {key: value for key, value in kept.items() if value or key not in _UNSET_WHEN_EMPTY}
    return merged


def _switched_providers(before: State, after: State) -> Iterator[str]:
    for section in PROVIDERS:
        old, new = before.section(section), after.section(section)
        yield from (name for name in {**old, **new} if old.get(name, {}) != new.get(name, {}))


def _is_declared(catalog: Catalog, tool: str) -> bool:
    return tool in catalog.tools and catalog.tools[tool].declaration is not None


def _some(names: list[str]) -> str:
    return listed(sorted(names), 10)
