"""The settings as they are now, and as they were saved."""

from dataclasses import replace
from datetime import datetime

from django.db.models import QuerySet

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.catalog import UNSET, Catalog, Switch
from toolhub.core.state.catalogs import state_of
from toolhub.core.state.document import State
from toolhub.store.models import Event, Namespace, Rule, SavedState
from toolhub.store.queries.names import row_named
from toolhub.store.queries.paging import Page


def current_state(catalog: Catalog, now: datetime) -> State:
    descriptions = dict(Namespace.objects.exclude(description="").values_list("name", "description"))
    return state_of(catalog, descriptions, now)


def stops_of_people(catalog: Catalog, now: datetime) -> State:
    """The current state, without the switches and rules that a pipeline set, and so may lift again."""
    imports = set(pipeline_imports().values_list("actor", "at"))

    def theirs(switch: Switch) -> Switch:
        authors = {(switch.by, switch.at), (switch.lasting.by, switch.lasting.at)} - {("", None)}
        return UNSET if authors <= imports else switch

    imported_rules = {row.pk for row in Rule.objects.all() if (row.created_by, row.created_at) in imports}
    by_people = replace(
        catalog,
        tools={name: replace(tool, switch=theirs(tool.switch)) for name, tool in catalog.tools.items()},
        namespaces={name: theirs(switch) for name, switch in catalog.namespaces.items()},
        providers={name: theirs(switch) for name, switch in catalog.providers.items()},
        rules=tuple(rule for rule in catalog.rules if rule.id not in imported_rules),
    )
    return state_of(by_people, {}, now)


def pipeline_imports() -> QuerySet[Event]:
    """Those made with `keep_off`. What one of them set bears its actor and its time."""
    return Event.objects.filter(kind=EventKind.STATE_IMPORTED, data__contains="keep_off")


def saved_states(cursor: int | None, limit: int, **filters: bool) -> Page[SavedState]:
    """Newest first, without their documents."""
    rows = SavedState.objects.filter(**filters).defer("document").order_by("-id")
    return Page.of(list((rows if cursor is None else rows.filter(id__lt=cursor))[: limit + 1]), limit)


def saved_state(name: str) -> SavedState:
    return row_named(SavedState.objects.all(), "saved state", name)


def find_saved_state(name: str) -> SavedState | None:
    return SavedState.objects.defer("document").filter(name=name).first()
