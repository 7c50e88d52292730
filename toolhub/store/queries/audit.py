"""Reading the audit trail, newest first, paged by revision."""

from datetime import datetime
from typing import Any, Self

from django.db.models import Q, QuerySet, Subquery
from pydantic import BaseModel

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic, kinds_about
from toolhub.core.history.sentences.telling import sentence_text
from toolhub.core.policy.callers import SYSTEM, Caller, CallerKind, Permission
from toolhub.store.models import Event
from toolhub.store.queries.audit_subjects import revisions_of_call, revisions_of_tool
from toolhub.store.queries.calls import Moment
from toolhub.store.queries.paging import Page

SEARCH_DEPTH = 40_000
HOUSEKEEPING = Q(kind__in=kinds_about(EventTopic.PROCESS))


class AuditEntry(BaseModel):
    revision: int
    at: datetime
    actor: str
    kind: str
    name: str
    before: Any
    after: Any
    data: dict[str, Any]
    actor_id: str | None
    actor_kind: CallerKind | None
    sentence: str

    @classmethod
    def of(cls, event: Event) -> Self:
        stored = {name: getattr(event, name) for name in cls.model_fields if name != "sentence"}
        return cls(**stored, sentence=sentence_text(event.as_event()))


class AuditFilter(BaseModel):
    """`kind` is a whole kind, such as `tool:disabled`, or its subject alone, such as `tool`.

    `tool` gives a tool's history, with its namespace, its plugin or upstream, and the rules that name it.
    """

    kind: str | None = None
    name: str | None = None
    actor: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    tool: str | None = None
    call_id: str | None = None
    housekeeping: bool = True


def matching_events(reader: Caller, wanted: AuditFilter, cursor: str | None = None) -> QuerySet[Event]:
    if wanted.call_id and not wanted.tool:
        reader.require(Permission.READ)  # the call itself must be in the reader's scope
    else:
        reader.require_over(Permission.READ)
    whole_kind = ":" in (wanted.kind or "")
    tests = {
        "kind" if whole_kind else "kind__startswith": wanted.kind
        and wanted.kind + ("" if whole_kind else ":"),
        "name": wanted.name,
        "actor": wanted.actor,
        # As revisions, the times bound the search through any index.
        "revision__gte": wanted.since and _first_revision("at", "revision", at__gte=wanted.since),
        "revision__lte": wanted.until and _first_revision("-at", "-revision", at__lt=wanted.until),
        "revision__lt": cursor and _revision(cursor),
    }
    chosen = {test: value for test, value in tests.items() if value not in (None, "")}
    events = Event.objects.filter(**chosen).order_by("-revision")
    if wanted.call_id:
        events = events.filter(revision__in=revisions_of_call(reader, wanted.call_id))
    if wanted.tool:
        events = events.filter(revision__in=revisions_of_tool(wanted.tool))
    return events if wanted.housekeeping else events.exclude(HOUSEKEEPING)


def find_events(
    reader: Caller, wanted: AuditFilter, cursor: str | None = None, limit: int = 50
) -> Page[Event]:
    return Page.of(list(matching_events(reader, wanted, cursor)[: limit + 1]), limit)


def search_events(reader: Caller, wanted: AuditFilter, cursor: str | None, limit: int) -> Page[Event]:
    """A page that is short, yet has a cursor, is a search that stopped there to stay quick."""
    events, floor = matching_events(reader, wanted, cursor), 0
    scans = wanted.actor or wanted.kind or not (wanted.housekeeping or wanted.name)
    if scans and not (wanted.call_id or wanted.tool):
        in_time = matching_events(reader, AuditFilter(since=wanted.since, until=wanted.until), cursor)
        top = in_time.values_list("revision", flat=True).first() or 0
        floor = top - SEARCH_DEPTH if in_time.filter(revision__lt=top - SEARCH_DEPTH).exists() else 0
    page = Page.of(list((events.filter(revision__gte=floor) if floor else events)[: limit + 1]), limit)
    return Page(page.items, page.next or (str(floor) if floor else None))


def last_change(topic: EventTopic, name: str) -> Event | None:
    """The latest thing that a person, a key or a script did to it."""
    events = Event.objects.filter(name=name, kind__in=kinds_about(topic)).exclude(actor_id=SYSTEM.id)
    return events.order_by("-revision").first()


def _first_revision(*order: str, **test: datetime) -> Subquery:
    return Subquery(Event.objects.filter(**test).order_by(*order).values("revision")[:1])


def _revision(cursor: str) -> int:
    if not (cursor.isdecimal() and len(cursor) < 19):
        raise InvalidInputError(f"The cursor {cursor[:40]!r} is not one that the audit trail gave.")
    return int(cursor)
