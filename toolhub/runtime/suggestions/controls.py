"""Applying, undoing, dismissing and restoring suggestions. Each takes several, and does all or none."""

from collections.abc import Callable, Collection

from toolhub.core import limits
from toolhub.core.errors import AlreadyDecidedError, InvalidInputError, NotFoundError, UnavailableError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.suggestions.suggestion import Kind, Suggestion, kind_and_name, subject_of
from toolhub.runtime.controls.admins import require_admin
from toolhub.runtime.database import Database
from toolhub.runtime.suggestions.applied import as_suggestion, standing
from toolhub.runtime.suggestions.finding import found_again
from toolhub.runtime.suggestions.survey import Survey
from toolhub.store.queries.keys import as_stored
from toolhub.store.transaction import Transaction
from toolhub.store.writes import suggestions as writes

_NOTHING = "Nothing was changed."


def apply(database: Database, actor: Caller, ids: Collection[str]) -> list[Suggestion]:
    """Only if each would still be suggested, and would do just what it did when it got its id."""

    def write(tx: Transaction, survey: Survey) -> list[Suggestion]:
        return [as_suggestion(row) for row in writes.apply(tx, as_seen(survey, ids))]

    return _commit(database, actor, ids, write)


def undo(database: Database, actor: Caller, ids: Collection[str]) -> list[Suggestion]:
    def write(tx: Transaction, survey: Survey) -> list[Suggestion]:
        applied = standing(survey.catalog, survey.reader, [subject_of(each) for each in ids])
        if {each.id for each in applied} != set(ids):
            raise NotFoundError(
                f"{_which(ids)} is not applied, or what it did has been changed or undone since. {_NOTHING}"
            )
        writes.undo(tx, applied)
        return [each.model_copy(update={"state": "open", "by": None, "at": None}) for each in applied]

    return _commit(database, actor, ids, write)


def dismiss(database: Database, actor: Caller, ids: Collection[str]) -> list[Suggestion]:
    """Until it is restored, whatever evidence comes in."""

    def write(tx: Transaction, survey: Survey) -> list[Suggestion]:
        found = _current(survey, ids)
        writes.dismiss(tx, [each for each in found if each.state == "open"])
        now = {"state": "dismissed", "by": actor.name, "at": tx.now}
        return [each.model_copy(update=now) if each.state == "open" else each for each in found]

    return _commit(database, actor, ids, write)


def restore(database: Database, actor: Caller, ids: Collection[str]) -> list[Suggestion]:
    def write(tx: Transaction, survey: Survey) -> list[Suggestion]:
        found = _current(survey, ids)
        writes.restore(tx, [each for each in found if each.state == "dismissed"])
        return [each.model_copy(update={"state": "open", "by": None, "at": None}) for each in found]

    return _commit(database, actor, ids, write)


def as_seen(survey: Survey, ids: Collection[str]) -> list[Suggestion]:
    found = _current(survey, ids)
    if {each.id for each in found} != set(ids):
        raise AlreadyDecidedError(f"{_which(ids)} has changed since you saw it. {_NOTHING} Look at it again.")
    return found


def _current(survey: Survey, ids: Collection[str]) -> list[Suggestion]:
    """Today's suggestions on the same subjects."""
    found, subjects = found_again(survey, ids), dict.fromkeys(map(subject_of, ids))
    if gone := [each for each in subjects if each not in found]:
        for applied in standing(survey.catalog, survey.reader, gone):
            raise AlreadyDecidedError(f"{applied.by} has already applied “{applied.title}”. {_NOTHING}")
        raise NotFoundError(
            f"{_which(ids)} no longer holds, after a later call, decision or change. {_NOTHING}"
        )
    return [found[each] for each in subjects]


def _which(ids: Collection[str]) -> str:
    return "This suggestion" if len(ids) == 1 else "One of these suggestions"


def _commit(
    database: Database,
    actor: Caller,
    ids: Collection[str],
    write: Callable[[Transaction, Survey], list[Suggestion]],
) -> list[Suggestion]:
    """The evidence is read again under the lock, with a catalog that no change has overtaken."""
    _authorise(actor, ids)
    if not 0 < len(ids) <= limits.TOOLS:
        raise InvalidInputError(f"Name 1 to {limits.TOOLS:,} suggestions.")

    def attempt(catalog: Catalog) -> list[Suggestion] | None:
        def checked(tx: Transaction) -> list[Suggestion] | None:
            if catalog.revision < tx.gate:
                return None
            _authorise(current := as_stored(actor), ids)
            return write(tx, Survey(catalog, current, tx.now))

        return database.commit(actor, checked)

    for _ in range(limits.MOST_VERDICTS):
        if (done := attempt(database.refresh())) is not None:
            return done
    raise UnavailableError(f"The hub's settings keep changing. {_NOTHING} Try again.", retry_after=1)


def _authorise(actor: Caller, ids: Collection[str]) -> None:
    """A survey finds nothing outside the actor's namespaces."""
    actor.require(Permission.OPERATE)
    if any(kind_and_name(each)[0] == Kind.SCOPE for each in ids):
        require_admin(actor)
