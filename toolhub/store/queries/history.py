"""Calls as pages list them: without their large columns, and at a cost that no filter can raise."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import CharField, QuerySet
from django.db.models.functions import Left
from pydantic_core import from_json

from toolhub.core.policy.callers import Caller, CallerKind, kind_of
from toolhub.store.models import Call
from toolhub.store.queries.calls import CallFilter, calls_by_id, calls_in_scope, calls_with_text
from toolhub.store.queries.paging import Page

SEARCH_DEPTH = 10_000
_PREVIEW_LENGTH = 300


class Brief(NamedTuple):
    id: str
    tool: str
    status: str
    caller: str
    caller_id: str
    user: str | None
    user_id: str | None
    run_id: str | None
    parent_id: str | None
    action: str
    owner: str | None
    created_at: datetime
    repeats: int | None
    duration: float | None
    error: str
    arguments: Any  # only their start

    @property
    def caller_kind(self) -> CallerKind | None:
        return kind_of(self.caller_id)

    @property
    def user_verified(self) -> bool:
        return self.user_id is not None


def start_of(column: str, length: int) -> Left:
    return Left(column, length, output_field=CharField())


def partial_json(text: str | None) -> Any:
    """What can be read from the start of a JSON text."""
    try:
        return from_json(text or "null", allow_partial="trailing-strings")
    except ValueError:
        return text


def briefs(calls: QuerySet[Call], limit: int) -> list[Brief]:
    starts = [start_of(column, _PREVIEW_LENGTH) for column in ("error_message", "arguments")]
    rows = calls.values_list(*Brief._fields[:13], "started_at", "ended_at", *starts)[:limit]
    return [
        Brief._make(
            [*plain, started and ended and (ended - started).total_seconds(), error, partial_json(text)]
        )
        for *plain, started, ended, error, text in rows
    ]


def briefs_by_id(ids: Collection[str]) -> dict[str, Brief]:
    return {each.id: each for each in briefs(Call.objects.filter(id__in=ids), len(ids))}


def search_calls(reader: Caller, wanted: CallFilter, cursor: str | None, limit: int) -> Page[Brief]:
    """A page that is short, yet has a cursor, is a search that stopped there to stay quick."""
    if wanted.q:
        found, following = calls_with_text(reader, wanted, cursor, limit)
        return Page(briefs(calls_by_id(found), limit), following)
    span = wanted.span(cursor)
    calls, floor = calls_in_scope(span.filter(**wanted.columns), reader), None
    if len(wanted.columns) > 1 or not reader.reaches(None):
        # No index covers a combination or a scope, so sift the latest matches of the rarest value.
        ids = [
            span.filter(**{column: value}).values_list("id", flat=True)
            for column, value in wanted.columns.items()
        ] or [span.values_list("id", flat=True)]
        floors = [next(iter(each[SEARCH_DEPTH - 1 : SEARCH_DEPTH]), "") for each in ids]
        floor = min(floors)
        calls = calls.filter(id__in=ids[floors.index(floor)][:SEARCH_DEPTH], id__gte=floor)
    page = Page.of(briefs(calls, limit + 1), limit, "id")
    return Page(page.items, page.next or floor or None)


def any_call_has_a_user() -> bool:
    return Call.objects.filter(user__isnull=False).exists()


def call_without_seal(call_id: str) -> Call | None:
    return Call.objects.defer("sealed").filter(id=call_id).first()


def nested_calls(reader: Caller, parent_id: str, limit: int) -> list[Brief]:
    return briefs(calls_in_scope(Call.objects.filter(parent_id=parent_id), reader).order_by("id"), limit)


def related_call(reader: Caller, call_id: str | None) -> Brief | None:
    if not call_id:
        return None
    return next(iter(briefs(calls_in_scope(Call.objects.filter(id=call_id), reader), 1)), None)
