"""Finding calls, newest first, paged by id."""

import re
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from django.db.models import Q, QuerySet
from pydantic import AfterValidator, BaseModel, Field, StringConstraints

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.history.status import Status
from toolhub.core.policy.callers import Caller, Permission
from toolhub.store.models import Call, Run
from toolhub.store.models.calls import first_id_at
from toolhub.store.queries.argument_search import ids_with_text
from toolhub.store.queries.paging import Page, fitting_keys
from toolhub.store.queries.runs import calls_of

PAGE_LENGTH = 8 * limits.MIB


def _zoned(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 4000:
        raise ValueError("must be between the years 1970 and 3999")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_zoned)]
_Sought = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.LABEL_LENGTH)]


class CallFilter(BaseModel):
    """Names match exactly. A time without a zone is UTC."""

    tool: str | None = None
    caller: str | None = None
    user: str | None = None
    status: Status | None = None
    run_id: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    run: int | None = Field(default=None, ge=0, lt=10**18, description="The `id` of a run")
    q: _Sought | None = Field(default=None, description="Text in the stored arguments, in any case")

    @property
    def columns(self) -> dict[str, str]:
        """The wanted value of each column that is filtered on, likely rarest first. Each has an index."""
        return {
            name: value
            for name in ("run_id", "user", "tool", "caller", "status")
            if (value := getattr(self, name))
        }

    def span(self, cursor: str | None = None) -> QuerySet[Call]:
        """Every call in the filter's time and run, and before `cursor`, newest first."""
        calls = Call.objects.order_by("-id")
        if self.run is not None:
            run = Run.objects.filter(pk=self.run).first()
            calls = calls.filter(calls_of(run)) if run else calls.none()
        if ends := [end for end in (cursor, self.until and first_id_at(self.until)) if end]:
            calls = calls.filter(id__lt=min(ends))
        return calls.filter(id__gte=first_id_at(self.since)) if self.since else calls


def matching_calls(reader: Caller, wanted: CallFilter, cursor: str | None = None) -> QuerySet[Call]:
    """Of the reader's own calls, and the others that its role and scope let it read. It leaves `q` aside."""
    calls = wanted.span(cursor).filter(**wanted.columns)
    if not reader.may(Permission.READ):
        return calls.filter(caller=reader.name, caller_id=reader.id)  # the name has the index
    return calls_in_scope(calls, reader)


def calls_in_scope(calls: QuerySet[Call], reader: Caller) -> QuerySet[Call]:
    """Those made in the reader's namespaces, and its own. No index covers this, so bound `calls` first."""
    if reader.namespaces is None:
        return calls
    return calls.filter(Q(namespace__in=reader.namespaces) | Q(caller_id=reader.id))


def find_calls(reader: Caller, wanted: CallFilter, cursor: str | None = None, limit: int = 50) -> Page[Call]:
    """A page of large calls is a short one."""
    if cursor and not re.fullmatch("[0-9a-f]+", cursor):
        raise InvalidInputError(f"The cursor {cursor[:40]!r} is not one that a list of calls gave.")
    ids, following = fitting_calls(reader, wanted, cursor, limit, PAGE_LENGTH)
    return Page(list(calls_by_id(ids)), following)


def calls_by_id(ids: list[str]) -> QuerySet[Call]:
    return Call.objects.filter(id__in=ids).order_by("-id")


def fitting_calls(
    reader: Caller, wanted: CallFilter, cursor: str | None, rows: int, length: int
) -> Page[str]:
    """The ids of as many as fit in `length`. A search may give none, and yet a cursor."""
    if wanted.q:
        ids, stopped_at = calls_with_text(reader, wanted, cursor, rows)
        calls = calls_by_id(ids)
    else:
        calls, stopped_at = matching_calls(reader, wanted, cursor), None
    ids, following = fitting_keys(calls, ("arguments", "result"), rows, length)
    return Page(ids, following or stopped_at)


def calls_with_text(reader: Caller, wanted: CallFilter, cursor: str | None, limit: int) -> Page[str]:
    columns = wanted.columns if reader.may(Permission.READ) else {"caller": reader.name}
    walked = wanted.span(cursor).filter(**dict(islice(columns.items(), 1)))
    return ids_with_text(wanted.q or "", walked, matching_calls(reader, wanted, cursor), limit)


def readable_call(caller: Caller, call_id: str) -> Call:
    """One's own call, or any that one's role may read."""
    call = Call.objects.filter(id=call_id).first()
    if call and (
        call.caller_id == caller.id or (caller.may(Permission.READ) and caller.reaches(call.namespace))
    ):
        return call
    raise NotFoundError(f"There is no call {call_id[:100]!r}.")


def unknown_call(call_id: str) -> NotFoundError:
    """As a page says it."""
    return NotFoundError(
        f"There is no call {call_id[:100]!r}. It may be older than the history that is kept."
    )
