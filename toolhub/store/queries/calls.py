"""Finding calls, newest first, paged by id."""

import re
from datetime import UTC, datetime
from typing import Annotated

from django.db.models import Q, QuerySet
from pydantic import AfterValidator, BaseModel

from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.history.status import Status
from toolhub.core.limits import MIB
from toolhub.core.policy.callers import Caller, Permission
from toolhub.store.models import Call
from toolhub.store.models.calls import first_id_at
from toolhub.store.queries.paging import Page, fitting_keys

PAGE_LENGTH = 8 * MIB


def _zoned(moment: datetime) -> datetime:
    if not 1970 <= moment.year < 4000:
        raise ValueError("must be between the years 1970 and 3999")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_zoned)]


class CallFilter(BaseModel):
    """Names match exactly. A time without a zone is UTC."""

    tool: str | None = None
    caller: str | None = None
    user: str | None = None
    status: Status | None = None
    run_id: str | None = None
    since: Moment | None = None
    until: Moment | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The wanted value of each column that is filtered on. Each has an index that ends in the id."""
        return {
            name: value
            for name in ("tool", "caller", "user", "status", "run_id")
            if (value := getattr(self, name))
        }

    def span(self, cursor: str | None = None) -> QuerySet[Call]:
        """Every call in the filter's time and before `cursor`, newest first."""
        calls = Call.objects.order_by("-id")
        if ends := [end for end in (cursor, self.until and first_id_at(self.until)) if end]:
            calls = calls.filter(id__lt=min(ends))
        return calls.filter(id__gte=first_id_at(self.since)) if self.since else calls


def matching_calls(reader: Caller, wanted: CallFilter, cursor: str | None = None) -> QuerySet[Call]:
    """Of the reader's own calls, and the others that its role and scope let it read."""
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
    calls = matching_calls(reader, wanted, cursor)
    ids, following = fitting_keys(calls, ("arguments", "result"), limit, PAGE_LENGTH)
    return Page(list(calls.filter(id__in=ids)), following)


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
