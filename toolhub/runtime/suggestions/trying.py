"""What suggestions would have done to the recorded calls."""

from collections.abc import Collection
from dataclasses import replace

from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog, Switch
from toolhub.core.policy.replay import USUAL_CALLS, Replay
from toolhub.core.suggestions.suggestion import Kind, Suggestion
from toolhub.runtime.controls.rules import drafted
from toolhub.runtime.database import Database
from toolhub.runtime.suggestions.controls import as_seen
from toolhub.runtime.suggestions.survey import Survey
from toolhub.runtime.whatif.replay import what_if

_OWN_CALLS = 200


def try_suggestions(database: Database, reader: Caller, ids: Collection[str]) -> Replay:
    """On the calls of its own tool or caller, which a busy hub's latest calls may not include."""
    reader.require(Permission.READ)
    if not ids:
        raise InvalidInputError("Name a suggestion.")
    catalog = database.refresh()
    first, *others = found = as_seen(Survey(catalog, reader, timezone.now()), ids)
    draft = _with(catalog, reader, found)
    if others or first.kind == Kind.UNUSED:
        return what_if(database, reader, draft, USUAL_CALLS)
    caller = first.key or first.evidence.get("caller") or ""
    return what_if(database, reader, draft, _OWN_CALLS, tool=first.tool or "", caller=caller)


def _with(catalog: Catalog, reader: Caller, suggestions: list[Suggestion]) -> Catalog:
    rules, tools, keys = list(catalog.rules), dict(catalog.tools), dict(catalog.keys)
    for each in suggestions:
        if each.rule:
            rules.append(drafted(catalog, reader, each.rule))
        elif each.tool and each.kind == Kind.UNUSED:
            tools[each.tool] = replace(tools[each.tool], switch=Switch(False))
        elif each.tool:
            entry = tools[each.tool]
            tools[each.tool] = replace(entry, overrides={**entry.overrides, "requires_approval": True})
        else:
            hashed, key = next((hashed, key) for hashed, key in keys.items() if key.name == each.key)
            keys[hashed] = replace(key, namespaces=frozenset(filter(key.reaches, each.namespaces or ())))
    return replace(catalog, rules=tuple(rules), tools=tools, keys=keys)
