"""Narrow a key to the namespaces that it uses."""

from collections import Counter
from collections.abc import Iterator, Mapping

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.suggestions.suggestion import CALLS_TO_NARROW, Kind, Suggestion, new_id
from toolhub.core.text.lists import counted, listed
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.models import ApiKey
from toolhub.store.queries.key_use import agent_keys, calls_made, tools_used

_MOST_COUNTED = 1_000
_MOST_NAMED = 5


def may_see_keys(reader: Caller) -> bool:
    return reader.may(Permission.ADMINISTER) and reader.reaches(None)


def narrowing(survey: Survey) -> Iterator[Suggestion]:
    """Only for agents' keys. Another would also lose sight of the other namespaces, and their approvals."""
    if not may_see_keys(survey.reader):
        return
    tools = [entry for entry in survey.catalog.tools.values() if entry.declaration]
    homes = {entry.name: entry.settings.namespace for entry in tools}
    # An app's tools are for its own keys alone, and those keep its namespace.
    sizes = Counter(entry.settings.namespace for entry in tools if not entry.app)
    for row in agent_keys():
        key = survey.catalog.keys_by_id.get(row.as_caller().id)
        works = key and not key.refusal(survey.now)
        if key and works and survey.covers(str(row.pk)) and (found := _suggestion(row, key, homes, sizes)):
            yield found


def _suggestion(row: ApiKey, key: Caller, homes: Mapping[str, str], sizes: Counter[str]) -> Suggestion | None:
    if (calls := calls_made(key.id, _MOST_COUNTED + 1)) < CALLS_TO_NARROW:
        return None
    # By where each tool is today, so that one which was moved is not taken away.
    used = Counter(homes[tool] for tool in tools_used(key.id) if tool in homes)
    kept = sorted(filter(row.as_caller().reaches, {*used, *filter(None, [key.app])}))
    lost = Counter({home: size for home, size in sizes.items() if key.reaches(home) and home not in kept})
    if not (lost and any(map(key.reaches, kept))):
        return None
    made = f"more than {_MOST_COUNTED:,} calls" if calls > _MOST_COUNTED else counted(calls, "call")
    others = listed(sorted(lost), _MOST_NAMED)
    return Suggestion(
        id=new_id(Kind.SCOPE, str(row.pk), change=[row.namespaces, kept]),
        kind=Kind.SCOPE,
        title=f"Narrow the key {key.name} to {listed(kept, _MOST_NAMED)}",
        key=key.name,
        namespaces=kept,
        evidence={
            "summary": f"In {made} it has used none of the {counted(lost.total(), 'tool')} in {others}.",
            "calls": min(calls, _MOST_COUNTED),
            "used": {name: used[name] for name in kept},
            "unused": dict(sorted(lost.items())),
            "created_at": row.created_at,
        },
    )
