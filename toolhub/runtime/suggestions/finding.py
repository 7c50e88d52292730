"""Working out the suggestions from what is recorded at this moment."""

from collections.abc import Callable, Collection, Iterator, Mapping

from django.utils import timezone

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.suggestions.suggestion import Kind, Suggestion, kind_and_name
from toolhub.runtime.database import Database
from toolhub.runtime.suggestions.allowing import allowing
from toolhub.runtime.suggestions.applied import standing
from toolhub.runtime.suggestions.denying import denying
from toolhub.runtime.suggestions.keys import narrowing
from toolhub.runtime.suggestions.survey import Survey
from toolhub.runtime.suggestions.tools import unasked, unused
from toolhub.store.queries.suggestions import dismissals

_FINDERS: Mapping[Kind, Callable[[Survey], Iterator[Suggestion]]] = {
    Kind.UNASKED: unasked,
    Kind.DENY: denying,
    Kind.ALLOW: allowing,
    Kind.SCOPE: narrowing,
    Kind.UNUSED: unused,
}


def suggestions(database: Database, reader: Caller, kind: Kind | None = None) -> list[Suggestion]:
    """The open and the dismissed ones, and then those that were applied and can be undone."""
    reader.require(Permission.READ)
    survey, kinds = Survey(database.refresh(), reader, timezone.now()), [kind] if kind else list(Kind)
    applied = [each for each in standing(survey.catalog, reader) if each.kind in kinds]
    return [*_found(survey, kinds), *applied]


def found_again(survey: Survey, ids: Collection[str]) -> dict[str, Suggestion]:
    """By subject, those of today that are about the same things as these."""
    named = [kind_and_name(each) for each in ids]
    survey.names = {name for _, name in named}
    return {each.subject: each for each in _found(survey, {kind for kind, _ in named})}


def _found(survey: Survey, kinds: Collection[str]) -> list[Suggestion]:
    found = [each for kind, find in _FINDERS.items() if kind in kinds for each in find(survey)]
    dismissed = dismissals()
    for each in found:
        if row := dismissed.get(each.subject):
            each.state = "dismissed"
            each.by = row.by
            each.at = row.at
    return found
