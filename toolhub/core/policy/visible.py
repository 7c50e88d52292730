"""What of the catalog a reader's namespaces let them see. For one who reaches the whole hub, it is free."""

from collections.abc import Collection, Mapping

from toolhub.core.errors import NotFoundError, unknown_tool
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.policy.rules import Rule


def visible_tools(catalog: Catalog, reader: Caller) -> Mapping[str, ToolEntry]:
    if reader.reaches(None):
        return catalog.tools
    return {name: each for name, each in catalog.tools.items() if reader.reaches(each.settings.namespace)}


def sees_tool(catalog: Catalog, reader: Caller, name: str) -> bool:
    entry = catalog.tools.get(name)
    return entry is not None and (reader.reaches(None) or reader.reaches(entry.settings.namespace))


def visible_tool(catalog: Catalog, reader: Caller, name: str) -> ToolEntry:
    """A tool of another namespace is answered as one that does not exist."""
    if not sees_tool(catalog, reader, name):
        raise unknown_tool(name, visible_tools(catalog, reader))
    return catalog.tools[name]


def visible_tripped(catalog: Catalog, reader: Caller) -> Collection[str]:
    """The tools whose breakers are not closed."""
    if reader.reaches(None):
        return catalog.tripped
    return [name for name in catalog.tripped if sees_tool(catalog, reader, name)]


def visible_keys(catalog: Catalog, reader: Caller) -> Collection[Caller]:
    """Keys belong to the whole hub."""
    return catalog.keys.values() if reader.reaches(None) else ()


def rule_namespace(catalog: Catalog, rule: Rule) -> str | None:
    """The one namespace that a rule can reach, or None for the whole hub."""
    entry = catalog.tools.get(rule.tool)
    return rule.namespace or (entry.settings.namespace if entry else None)


def sees_rule(catalog: Catalog, reader: Caller, rule: Rule) -> bool:
    """A rule for every tool governs the reader's tools too, so they see it, though they may not change it."""
    home = rule_namespace(catalog, rule)
    if rule.tool and home is None:  # the tool is yet to come, and an app's or upstream's name begins its own
        return reader.reaches(rule.tool.partition("__")[0] if "__" in rule.tool else None)
    return home is None or reader.reaches(home)


def visible_rule(catalog: Catalog, reader: Caller, rule_id: int) -> Rule:
    rule = next((each for each in catalog.rules if each.id == rule_id), None)
    if rule is None or not sees_rule(catalog, reader, rule):
        raise NotFoundError(f"There is no rule {rule_id}.")
    return rule
