"""Calls and the audit trail as CSV or JSON Lines, a piece at a time. No cursor stays open between pieces."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from django.db.models import FilteredRelation, Q, QuerySet

from toolhub.core.history.events import Event
from toolhub.core.history.sentences.telling import sentence_text
from toolhub.core.limits import MIB
from toolhub.core.policy.callers import Caller
from toolhub.core.text.spreadsheet import BOM, csv_text
from toolhub.core.values.jsonvalues import compact
from toolhub.store import models
from toolhub.store.queries.audit import AuditFilter, matching_events
from toolhub.store.queries.calls import CallFilter, fitting_calls
from toolhub.store.queries.paging import Page, fitting_keys

PIECE_ROWS = 1000
PIECE_LENGTH = 4 * MIB

_EVENT_COLUMNS = ["revision", "at", "actor", "kind", "name", "before", "after", "data", "actor_id"]
# Each column of the export, and where it is read from. New ones go last, for programs that count them.
_CALL_COLUMNS = {
    **{name: name for name in ("id", "created_at", "tool", "namespace", "status", "caller", "door")},
    **{
        name: name
        for name in ("run_id", "budget_id", "parent_id", "action", "arguments", "original_arguments")
    },
    **{name: name for name in ("result", "truncated", "error_code", "error_message", "hold_reason", "rule")},
    "approved": "final__approved",
    "decided_by": "final__by",
    "decided_at": "final__at",
    "decision_reason": "final__reason",
    **{name: name for name in ("started_at", "ended_at", "caller_id")},
    "decided_by_id": "final__by_id",
    "user": "user",
    "user_verified": "has_user_id",
    **{name: name for name in ("approved_by", "caused_by", "redactions", "repeats", "repeated_at")},
}


class Format(StrEnum):
    CSV = "csv"
    JSONL = "jsonl"

    @property
    def media_type(self) -> str:
        return "text/csv; charset=utf-8" if self == Format.CSV else "application/jsonl"


def export_calls(reader: Caller, wanted: CallFilter, format: Format) -> Iterator[str]:
    calls = models.Call.objects.annotate(
        final=FilteredRelation("decisions", condition=Q(decisions__final=True)),
        has_user_id=Q(user_id__isnull=False),
    )
    batches = _batches(
        lambda cursor: fitting_calls(reader, wanted, cursor, PIECE_ROWS, PIECE_LENGTH),
        calls.values_list(*_CALL_COLUMNS.values()),
    )
    return _written([*_CALL_COLUMNS], batches, format)


def export_events(reader: Caller, wanted: AuditFilter, format: Format) -> Iterator[str]:
    matching_events(reader, wanted)  # a reader is refused now, not halfway through a download
    batches = _batches(
        lambda cursor: fitting_keys(
            matching_events(reader, wanted, cursor), ("before", "after"), PIECE_ROWS, PIECE_LENGTH
        ),
        models.Event.objects.values_list(*_EVENT_COLUMNS),
    )
    told = ([[*row, _sentence(row)] for row in rows] for rows in batches)
    return _written([*_EVENT_COLUMNS, "sentence"], told, format)


def _sentence(row: list[Any]) -> str:
    fields = dict(zip(_EVENT_COLUMNS, row, strict=True))
    fields["at"] = datetime.fromisoformat(fields["at"])
    return sentence_text(Event(**fields))


def _batches(
    keys_before: Callable[[str | None], Page[Any]], table: QuerySet[Any, Any]
) -> Iterator[list[list[Any]]]:
    """Keys and sizes are read first, so that a batch of large rows is a short one."""
    cursor = None
    while True:
        keys, cursor = keys_before(cursor)
        if not (keys or cursor):  # with a cursor, an empty batch lets a long search be abandoned
            return
        rows = table.filter(pk__in=keys).order_by("-pk")
        yield [[value.isoformat() if isinstance(value, datetime) else value for value in row] for row in rows]
        if not cursor:
            return


def _written(names: Sequence[str], batches: Iterator[list[list[Any]]], format: Format) -> Iterator[str]:
    if format == Format.CSV:
        yield BOM + csv_text([names])
        yield from map(csv_text, batches)
    else:
        for rows in batches:
            yield "".join(compact(dict(zip(names, row, strict=True))) + "\n" for row in rows)
