"""Rules, and the recorded calls that they are measured against."""

from collections import Counter
from collections.abc import Iterable, Iterator

from django.db.models import Q

from toolhub.core.errors import NotFoundError
from toolhub.core.policy.callers import Caller
from toolhub.store.models import Call, CallerName, Rule

_PIECE_ROWS = 50
_REPLAYED_COLUMNS = (
    *("tool", "caller_id", "caller", "run_id", "arguments", "original_arguments", "context"),
    *("status", "hold_reason", "refused_by", "created_at"),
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


def replayable_calls(actor: Caller, last: int) -> Iterator[Call]:
    """The newest calls that named a tool and had arguments, a few in memory at a time."""
    calls = Call.objects.filter(action="", arguments__isnull=False)
    if actor.namespaces is not None:
        calls = calls.filter(namespace__in=actor.namespaces)
    ids = list(calls.order_by("-id").values_list("id", flat=True)[:last])
    for start in range(0, len(ids), _PIECE_ROWS):
        piece = Call.objects.filter(id__in=ids[start : start + _PIECE_ROWS])
        yield from piece.only(*_REPLAYED_COLUMNS).order_by("-id")


def recent_decisions(last: int) -> tuple[int, Counter[int | None]]:
    """How many recent calls there are, up to `last`, and how many of them each rule decided."""
    counts = Counter(Call.objects.order_by("-id").values_list("rule_id", flat=True)[:last])
    return counts.total(), counts
