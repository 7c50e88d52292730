"""From a catalog to the state that it holds, and from a state to the catalog that it would give."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from toolhub.core.policy.catalog import Catalog, Switch, ToolEntry
from toolhub.core.policy.rules import Effect, Rule
from toolhub.core.state.document import Entry, State, rule_key
from toolhub.core.state.schema import written
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.options import Settings

PROVIDERS = {"plugins": "plugin:", "upstreams": "upstream:"}
_RULE_TEXTS = ("tool", "namespace", "caller", "run_id", "test", "reason")
_RULE_LISTS = ("approvers", "hide", "fields")


def state_of(catalog: Catalog, descriptions: Mapping[str, str], now: datetime) -> State:
    """What has nothing set is named with an empty entry, so that loading the state unsets it again."""
    tools, used = {}, set()
    for name, tool in catalog.tools.items():
        entry = _switch_entry(tool.switch, now) | dict(tool.overrides)
        if tool.conditions:
            entry["conditions"] = described(tool.conditions)
        if entry or tool.declaration:
            tools[name] = entry
        if tool.declaration:
            used.add(tool.overrides.get("namespace", tool.declaration["settings"]["namespace"]))
    namespaces: dict[str, Entry] = {name: {} for name in used}
    for name, switch in catalog.namespaces.items():
        words = {"description": descriptions[name]} if descriptions.get(name) else {}
        ask = {"ask": catalog.asks[name]} if name in catalog.asks else {}
        if entry := _switch_entry(switch, now) | words | ask:
            namespaces[name] = entry
    plugins, upstreams = (
        {
            name.removeprefix(kind): _switch_entry(switch, now)
            for name, switch in catalog.providers.items()
            if name.startswith(kind)
        }
        for kind in PROVIDERS.values()
    )
    rules = (rule_entry(rule) for rule in catalog.rules if not rule.has_expired(now))
    distinct = {rule_key(rule): rule for rule in rules}
    return State(tools, namespaces, plugins, upstreams, tuple(distinct.values()), complete=True)


def catalog_with(catalog: Catalog, state: State) -> Catalog:
    """The catalog as it would be if `state` were all that operators had set."""
    tools = {}
    for name in {**catalog.tools, **state.tools}:
        entry = state.tools.get(name, {})
        tools[name] = replace(
            catalog.tools.get(name) or ToolEntry(name),
            overrides=overrides_of(entry),
            switch=switch_of(entry),
            conditions=conditions_of(entry),
        )
    providers = {
        kind + name: switch_of(entry)
        for section, kind in PROVIDERS.items()
        for name, entry in state.section(section).items()
    }
    namespaces = {name: switch_of(entry) for name, entry in state.namespaces.items()}
    asks = {name: entry["ask"] for name, entry in state.namespaces.items() if "ask" in entry}
    rules = tuple(rule_of(entry) for entry in state.rules)
    return replace(catalog, tools=tools, namespaces=namespaces, asks=asks, providers=providers, rules=rules)


def _switch_entry(switch: Switch, now: datetime) -> dict[str, Any]:
    """`enabled` is what lasts, so that "on for 15 minutes" is never restored as "on"."""
    lasting = switch.fallback if switch.until else switch.value
    entry: dict[str, Any] = {} if lasting is None else {"enabled": lasting}
    if switch.until and switch.until > now:
        entry["timer"] = {"enabled": switch.value, "until": written(switch.until)}
    return entry


def switch_of(entry: Entry) -> Switch:
    if timer := entry.get("timer"):
        return Switch(timer["enabled"], datetime.fromisoformat(timer["until"]), entry.get("enabled"))
    return Switch(entry.get("enabled"))


def settings_of(entry: Entry) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name in Settings.model_fields}


def overrides_of(entry: Entry) -> dict[str, Any]:
    return {name: value for name, value in settings_of(entry).items() if name != "enabled"}


def described(conditions: Iterable[Condition]) -> list[dict[str, str]]:
    return [{"type": each.type, "expression": each.text} for each in conditions]


def conditions_of(entry: Entry) -> tuple[Condition, ...]:
    return tuple(Condition(each["type"], each["expression"]) for each in entry.get("conditions", ()))


def rule_entry(rule: Rule) -> Entry:
    texts = {name: text for name in _RULE_TEXTS if (text := getattr(rule, name))}
    expiry = {"expires_at": written(rule.expires_at)} if rule.expires_at else {}
    lists = {name: list(items) for name in _RULE_LISTS if (items := getattr(rule, name))}
    approvals = {"approvals": rule.approvals} if rule.approvals > 1 else {}
    return {"effect": rule.effect.value, **texts, **lists, **approvals, **expiry}


def rule_of(entry: Entry) -> Rule:
    expiry = datetime.fromisoformat(entry["expires_at"]) if "expires_at" in entry else None
    given = {name: entry[name] for name in (*_RULE_TEXTS, *_RULE_LISTS, "approvals") if name in entry}
    return Rule(Effect(entry["effect"]), expires_at=expiry, **given)
