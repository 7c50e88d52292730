"""The settings as they are now, and as they were saved."""

from datetime import datetime

from toolhub.core.catalog import Catalog
from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.state.catalogs import state_of
from toolhub.core.state.document import State
from toolhub.store.models import Namespace, SavedState
from toolhub.store.queries.paging import Page


def current_state(catalog: Catalog, now: datetime) -> State:
    descriptions = dict(Namespace.objects.exclude(description="").values_list("name", "description"))
    return state_of(catalog, descriptions, now)


def saved_states(cursor: int | None, limit: int, **filters: bool) -> Page[SavedState]:
    """Newest first, without their documents."""
    rows = SavedState.objects.filter(**filters).defer("document").order_by("-id")
    return Page.of(list((rows if cursor is None else rows.filter(id__lt=cursor))[: limit + 1]), limit)


def saved_state(name: str) -> SavedState:
    row = SavedState.objects.filter(name=name).first()
    if row is None:
        hint = suggestion(name, SavedState.objects.values_list("name", flat=True))
        raise NotFoundError(f"There is no saved state named {name[:200]!r}.{hint}")
    return row
