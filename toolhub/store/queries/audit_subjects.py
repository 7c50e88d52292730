"""Which entries of the audit trail are about one call, or one tool. Each part has an index."""

from typing import Any

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from toolhub.core.history.kinds import EventKind, EventTopic, kinds_about
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.options import DEFAULTS
from toolhub.core.values.jsonvalues import compact, storable
from toolhub.store.models import Call, Event, Tool
from toolhub.store.models.events import CALL_ID
from toolhub.store.queries.calls import calls_in_scope

_MOST_REQUESTS = 200
_PROVIDERS = (EventTopic.PLUGIN, EventTopic.UPSTREAM)


def revisions_of_call(reader: Caller, call_id: str) -> list[int]:
    """With those of the approvals that it asked for while it ran. Entries outlive their call's row."""
    if not (reader.reaches(None) or calls_in_scope(Call.objects.filter(id=call_id), reader).exists()):
        return []
    requests = calls_in_scope(Call.objects.filter(parent_id=call_id).exclude(action=""), reader)
    ids = [storable(call_id), *requests.values_list("id", flat=True)[:_MOST_REQUESTS]]
    found = Event.objects.alias(call=CALL_ID).filter(call__in=ids).values_list("revision", "data")
    return [revision for revision, data in found if data.get("call_id") in ids]


def revisions_of_tool(name: str, *, with_breaker: bool = True) -> QuerySet[Event, Any]:
    """A subquery. The namespace and the plugin or upstream are those that the tool has now."""
    own = (EventTopic.TOOL, EventTopic.CONDITION, *[EventTopic.BREAKER] * with_breaker)
    parts = [_about(name, *own)]
    names_it = _holds("before", "tool", name) | _holds("after", "tool", name)
    for quoted in (f'"{name}"', f"'{name}'"):  # as in a test: `tool == "refund"`
        escaped = compact(storable(quoted))[1:-1]
        names_it |= _has_text("before", escaped) | _has_text("after", escaped)
    if row := Tool.objects.filter(name=name).first():
        declared = row.declaration["settings"] if row.declaration else {}
        namespace = (DEFAULTS | declared | row.overrides)["namespace"]
        parts.append(_about(namespace, EventTopic.NAMESPACE))
        # An added rule's empty fields are left out, so this is a rule for the whole namespace.
        names_it |= (
            Q(kind=EventKind.RULE_ADDED) & _holds("after", "namespace", namespace) & ~_holds("after", "tool")
        )
        topic, _, provider = row.provider.partition(":")
        if topic in _PROVIDERS:
            parts.append(_about(provider, EventTopic(topic)))
    # A rule's change holds only the fields that changed, so the rule is found first and then its entries.
    rules = Event.objects.filter(names_it, kind__in=(EventKind.RULE_ADDED, EventKind.RULE_CHANGED))
    of_rules = Event.objects.filter(name__in=rules.values("name"), kind__in=kinds_about(EventTopic.RULE))
    return of_rules.values("revision").union(*parts, all=True)


def _about(name: str, *topics: EventTopic) -> QuerySet[Event, Any]:
    return Event.objects.filter(name=name, kind__in=kinds_about(*topics)).values("revision")


def _holds(column: str, field: str, value: str | None = None) -> Q:
    """The stored JSON has this field."""
    return _has_text(column, f'"{field}":' + ("" if value is None else compact(storable(value))))


def _has_text(column: str, text: str) -> Q:
    """Not `contains`, which on SQLite ignores case."""
    return Q(GreaterThan(StrIndex(column, Value(text, TextField())), 0))
