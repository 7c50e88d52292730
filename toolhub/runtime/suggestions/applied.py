"""The applied suggestions whose change still stands. Undoing any other would undo someone's later work."""

from collections.abc import Collection, Mapping

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Rule
from toolhub.core.policy.visible import sees_tool
from toolhub.core.suggestions.suggestion import Kind, Suggestion, kind_and_name
from toolhub.runtime.suggestions.keys import may_see_keys
from toolhub.store.models import AppliedSuggestion
from toolhub.store.queries.key_use import agent_keys
from toolhub.store.queries.suggestions import applications

_RULE = ("effect", "tool", "namespace", "caller", "run_id", "test", "expires_at")


def standing(catalog: Catalog, reader: Caller, subjects: Collection[str] | None = None) -> list[Suggestion]:
    """Newest first."""
    rules = {rule.id: rule for rule in catalog.rules}
    scopes = {str(row.pk): row.namespaces for row in agent_keys()} if may_see_keys(reader) else {}
    found = []
    for row in applications(subjects):
        each = as_suggestion(row)
        if each.tool is None:
            if scopes.get(kind_and_name(each.id)[1]) == each.namespaces:
                found.append(each)
        elif sees_tool(catalog, reader, each.tool) and _stands(catalog, rules, each, row):
            each.namespace = catalog.tools[each.tool].settings.namespace
            found.append(each)
    return found


def as_suggestion(row: AppliedSuggestion) -> Suggestion:
    return Suggestion.model_validate(row.suggestion | {"state": "applied", "by": row.by, "at": row.at})


def _stands(
    catalog: Catalog, rules: Mapping[int | None, Rule], applied: Suggestion, row: AppliedSuggestion
) -> bool:
    if applied.rule:
        rule = rules.get(row.undo)
        return rule is not None and all(
            (getattr(rule, name) or "") == applied.rule.get(name, "") for name in _RULE
        )
    entry = catalog.tools[str(applied.tool)]
    if applied.kind == Kind.UNUSED:
        return (entry.switch.value, entry.switch.at) == (False, row.at)
    return entry.overrides.get("requires_approval") is True
