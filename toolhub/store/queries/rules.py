"""Rules, and the recorded calls that they are measured against."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from django.db.models import Q

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.store.models import Call, CallerName, Rule
from toolhub.store.queries.calls import calls_in_scope

_PIECE_ROWS = 50
_SCOPED_DEPTH = 100_000
_REPLAYED_COLUMNS = (
    *("tool", "caller_id", "caller", "run_id", "arguments", "original_arguments", "context"),
    *("status", "hold_reason", "refused_by", "created_at", "started_at", "ended_at", "user", "user_id"),
)


def rule_row(rule_id: int) -> Rule:
    row = Rule.objects.filter(pk=rule_id).first()
    if row is None:
        raise NotFoundError(f"There is no rule {rule_id}.")
    return row


def namesakes_among(handles: Iterable[str]) -> tuple[Caller, ...]:
    """The scripts, revoked keys and removed people that go by any of these."""
    rows = CallerName.objects.filter(Q(name__in=handles) | Q(qualified_name__in=handles))
    return tuple(row.as_caller() for row in rows.order_by("qualified_name"))


def replayable_calls(actor: Caller, last: int, only: Mapping[str, str]) -> Iterator[Call]:
    """The newest calls that named a tool and had arguments, a few in memory at a time."""
    calls = Call.objects.filter(action="", arguments__isnull=False)
    calls = calls.filter(**{name: value for name, value in only.items() if value})
    if actor.namespaces is not None:
        calls = calls.filter(namespace__in=actor.namespaces)
    if actor.namespaces is not None and actor.kind == CallerKind.PERSON:
        # No index covers a namespace, and the editor asks as each letter is typed.
        latest = Call.objects.order_by("-id").values_list("id", flat=True)
        floor = next(iter(latest[_SCOPED_DEPTH - 1 : _SCOPED_DEPTH]), "")
        calls = calls.filter(id__gte=floor)
    ids = list(calls.order_by("-id").values_list("id", flat=True)[:last])
    for start in range(0, len(ids), _PIECE_ROWS):
        piece = Call.objects.filter(id__in=ids[start : start + _PIECE_ROWS])
        yield from piece.only(*_REPLAYED_COLUMNS).order_by("-id")


def recent_decisions(reader: Caller, last: int) -> tuple[int, Counter[int | None]]:
    """How many of the `last` calls are in the reader's scope, and how many of those each rule decided."""
    calls = Call.objects.order_by("-id")
    if not reader.reaches(None):
        calls = calls_in_scope(calls.filter(id__in=calls.values("id")[:last]), reader)
    counts = Counter(calls.values_list("rule_id", flat=True)[:last])
    return counts.total(), counts
