"""Saving the settings under a name, and keeping those that a restore or an import is about to replace."""

from itertools import count
from typing import Any, NamedTuple, Self

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventKind
from toolhub.core.state.document import State
from toolhub.store.catalog import load_catalog
from toolhub.store.models import SavedState
from toolhub.store.queries.states import current_state, saved_state
from toolhub.store.transaction import Transaction

AUTOMATIC_KEPT = 50


class Written(NamedTuple):
    """A state as its row holds it. For a large one this is slow to make, so it is made before the lock."""

    document: dict[str, Any]
    summary: str

    @classmethod
    def of(cls, state: State) -> Self:
        return cls(state.document, state.summary)


def save(tx: Transaction, name: str, note: str, *, overwrite: bool) -> SavedState:
    earlier = SavedState.objects.filter(name=name)
    if not overwrite and earlier.exists():
        raise InvalidInputError(
            f"There is already a saved state named {name!r}. Overwrite it, or use another name."
        )
    overwritten, _ = earlier.delete()
    row = _create(
        tx, name, note, Written.of(current_state(load_catalog(tx.revision), tx.now)), automatic=False
    )
    tx.record(
        EventKind.STATE_SAVED, name, after={"holds": row.summary, "note": note}, overwritten=bool(overwritten)
    )
    return row


def save_automatic(tx: Transaction, state: Written, note: str) -> SavedState:
    # The revision keeps a name from coming back, for another state, once this one has made way.
    names = (f"auto-{number}" for number in count(tx.revision))
    name = next(name for name in names if not SavedState.objects.filter(name=name).exists())
    row = _create(tx, name, note, state, automatic=True)
    old = (
        SavedState.objects.filter(automatic=True)
        .order_by("-id")
        .values_list("id", flat=True)[AUTOMATIC_KEPT:]
    )
    SavedState.objects.filter(id__in=list(old)).delete()
    return row


def delete(tx: Transaction, name: str) -> None:
    row = saved_state(name)
    tx.record(EventKind.STATE_DELETED, name, before={"holds": row.summary, "note": row.note})
    row.delete()


def _create(tx: Transaction, name: str, note: str, state: Written, *, automatic: bool) -> SavedState:
    return SavedState.objects.create(
        name=name,
        note=note,
        document=state.document,
        summary=state.summary,
        automatic=automatic,
        created_by=tx.actor.name,
        created_at=tx.now,
    )
