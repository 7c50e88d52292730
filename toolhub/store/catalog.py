"""Building the catalog from the database, whole or for just what some events touched."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy import catalog
from toolhub.core.policy.apps import app_of
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.tools.breaker import BreakerState
from toolhub.core.tools.conditions import Condition
from toolhub.store import models
from toolhub.store.queries.keys import keys_in_use
from toolhub.store.queries.oauth import oauth_policy
from toolhub.store.queries.people import everyone
from toolhub.store.queries.rules import namesakes_among
from toolhub.store.queries.runs import stopped_runs
from toolhub.store.queries.sign_ins import all_sign_ins

_MOST_NAMED = 500
_EVERYTHING = "everything"


def load_catalog(revision: int) -> Catalog:
    sections = {section: load() for section, load in _SECTIONS.items()}
    return Catalog(revision, tools=_tools(None), **sections)


def caught_up(old: Catalog, revision: int, events: Iterable[Event]) -> Catalog:
    """Rows may be read a little newer than `revision`. That is safe: a verdict on them is found stale."""
    names: set[str] = set()
    changes: dict[str, Any] = {}
    for event in events:
        # A topic that a newer peer wrote may have changed anything.
        for section in SECTIONS_OF.get(event.topic, [_EVERYTHING]):
            if section == _EVERYTHING:
                return load_catalog(revision)
            if section == "tools":
                names.update(event.data["tools"] if event.topic == EventTopic.PROCESS else [event.name])
            elif section not in changes:
                changes[section] = _SECTIONS[section]()
    if len(names) > _MOST_NAMED:
        changes["tools"] = _tools(None)
    elif names:
        fresh = _tools(names)
        changes["tools"] = tools = {**old.tools, **fresh}
        for name in names - fresh.keys():
            tools.pop(name, None)
    return replace(old, revision=revision, **changes)


def stored_tool(name: str) -> ToolEntry | None:
    """As the database has it at this moment, which a catalog may not know yet."""
    return _tools([name]).get(name)


def _tools(names: Collection[str] | None) -> dict[str, ToolEntry]:
    rows = models.Tool.objects.order_by("id")
    related = {} if names is None else {"tool__name__in": names}
    loaded = set(models.Provision.objects.filter(**related).values_list("tool_id", flat=True))
    conditions = defaultdict(list)
    for row in models.Condition.objects.filter(**related):
        conditions[row.tool_id].append(Condition(row.type, row.expression))  # type: ignore[arg-type]
    return {
        row.name: ToolEntry(
            name=row.name,
            position=row.pk,
            provider=row.provider,
            declaration=row.declaration,
            overrides=row.overrides,
            switch=row.switch,
            conditions=tuple(conditions[row.pk]),
            clash=row.clash,
            loaded=row.pk in loaded or bool(app_of(row.provider)),
        )
        for row in (rows if names is None else rows.filter(name__in=names))
    }


def _providers() -> dict[str, catalog.Switch]:
    plugins = {f"plugin:{row.name}": row.switch for row in models.Plugin.objects.all()}
    return plugins | {f"upstream:{row.name}": row.switch for row in models.Upstream.objects.all()}


def _budgets() -> dict[str, catalog.Budget]:
    rows = models.Budget.objects.values_list("name", "period", "max_calls", "max_cost")
    return {row[0]: catalog.Budget(*row) for row in rows}  # type: ignore[arg-type]


def _pause() -> catalog.Pause | None:
    row = models.Pause.objects.first()
    return row.as_pause() if row else None


_SECTIONS: dict[str, Callable[[], Any]] = {
    "namespaces": lambda: {row.name: row.switch for row in models.Namespace.objects.all()},
    "asks": lambda: dict(models.Namespace.objects.exclude(ask="nothing").values_list("name", "ask")),
    "providers": _providers,
    "sign_ins": all_sign_ins,
    "rules": lambda: tuple(row.as_rule() for row in models.Rule.objects.all()),
    "budgets": _budgets,
    "people": everyone,
    "keys": keys_in_use,  # read whenever people are, and after them, since owners narrow their keys
    "namesakes": lambda: namesakes_among(
        models.Rule.objects.filter(effect="allow").values_list("caller", flat=True)
    ),
    "tripped": lambda: {
        row.tool: row.circuit for row in models.Breaker.objects.exclude(state=BreakerState.CLOSED)
    },
    "pause": _pause,
    "oauth": oauth_policy,
    "stopped_runs": stopped_runs,
}
# The parts of the catalog that each topic's events change.
SECTIONS_OF: dict[str, list[str]] = {
    EventTopic.APPROVAL: [],
    EventTopic.BREAKER: ["tripped"],
    EventTopic.BUDGET: ["budgets"],
    EventTopic.CONDITION: ["tools"],
    EventTopic.HUB: ["pause"],
    EventTopic.KEY: ["keys", "namesakes"],
    EventTopic.NAMESPACE: ["namespaces", "asks"],
    EventTopic.NOTIFICATION: [],
    EventTopic.OAUTH: ["oauth", "keys"],
    EventTopic.PERSON: ["people", "keys", "namesakes", "sign_ins"],
    EventTopic.PLUGIN: ["providers"],
    EventTopic.PROCESS: ["tools"],
    EventTopic.RULE: ["rules", "namesakes", "people", "keys"],
    EventTopic.RUN: ["stopped_runs"],
    EventTopic.STATE: [_EVERYTHING],
    EventTopic.SUGGESTION: [],
    EventTopic.TOOL: ["tools"],
    EventTopic.UPSTREAM: ["providers", "sign_ins"],
}
