"""The settings as they are now, and as they were saved."""

from datetime import datetime

from toolhub.core.policy.catalog import Catalog
from toolhub.core.state.catalogs import state_of
from toolhub.core.state.document import State
from toolhub.store.models import Namespace, SavedState
from toolhub.store.queries.names import row_named
from toolhub.store.queries.paging import Page


def current_state(catalog: Catalog, now: datetime) -> State:
    descriptions = dict(Namespace.objects.exclude(description="").values_list("name", "description"))
    return state_of(catalog, descriptions, now)


def saved_states(cursor: int | None, limit: int, **filters: bool) -> Page[SavedState]:
    """Newest first, without their documents."""
    rows = SavedState.objects.filter(**filters).defer("document").order_by("-id")
    return Page.of(list((rows if cursor is None else rows.filter(id__lt=cursor))[: limit + 1]), limit)


def saved_state(name: str) -> SavedState:
    return row_named(SavedState.objects.all(), "saved state", name)


def find_saved_state(name: str) -> SavedState | None:
    return SavedState.objects.defer("document").filter(name=name).first()
