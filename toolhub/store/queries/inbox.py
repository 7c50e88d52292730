"""The calls that wait for a decision, with what an approver needs to know around them."""

from collections import defaultdict
from datetime import datetime
from json import loads
from typing import Any, NamedTuple

from django.db.models import Count, Max, Min, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Concat
from django.db.models.lookups import Exact

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.users import NO_USER, CallUser
from toolhub.core.secrets.masking import MASK
from toolhub.core.values.jsonvalues import storable
from toolhub.store.models import Call
from toolhub.store.queries.calls import CallFilter, calls_in_scope
from toolhub.store.queries.history import Brief, briefs, partial_json, start_of
from toolhub.store.queries.paging import Page
from toolhub.store.queries.shell import pending_calls

EARLIER_CALLS = 5
_EARLIER = [f"earlier_{index}" for index in range(EARLIER_CALLS)]


class HeldCall(NamedTuple):
    call: Call  # without its large columns
    arguments: Any
    is_whole: bool  # false when `arguments` is only their start
    has_masks: bool  # in `arguments`
    seal: str | None  # None too when it is very long
    parent: Brief | None
    earlier: list[Brief]  # of the same run and caller, oldest first
    cause: Brief | None  # the earlier call but for which no rule would hold this one

    @property
    def id(self) -> str:
        return self.call.id


def pending(reader: Caller, wanted: CallFilter, now: datetime) -> QuerySet[Call]:
    waiting = calls_in_scope(pending_calls(now), reader)
    # An expression uses no index. SQLite would read a tool's whole history to find its few waiting calls.
    return waiting.filter(
        *(
            Exact(Concat(column, Value(""), output_field=TextField()), storable(value))
            for column, value in wanted.columns.items()
        )
    )


def by_who_can_approve(calls: QuerySet[Call], person: Caller) -> list[tuple[Call, list[str]]]:
    """Of those with sign-offs, the ids of each set that looks the same to this person, after a stand-in."""
    alike = defaultdict(list)
    rows = calls.filter(sign_offs__isnull=False).values_list(
        "id", "tool", "namespace", "user", "user_id", Cast("sign_offs", TextField())
    )
    for call_id, tool, namespace, name, user_id, sign_offs in rows:
        user = CallUser(name or "", user_id)
        alike[tool, namespace, user if user.may_be(person) else NO_USER, sign_offs].append(call_id)
    return [
        (Call(tool=tool, namespace=namespace, user=user.name, user_id=user.id, sign_offs=loads(text)), ids)
        for (tool, namespace, user, text), ids in alike.items()
    ]


def backlog(calls: QuerySet[Call]) -> dict[str, Any]:
    return calls.aggregate(count=Count("id"), oldest=Min("created_at"), last_id=Max("id"))


def held_calls(reader: Caller, calls: QuerySet[Call], limit: int, length: int) -> Page[HeldCall]:
    """The oldest of `calls`, each with at most `length` characters of its arguments. Three queries."""
    run = Call.objects.filter(run_id=OuterRef("run_id"), id__lt=OuterRef("id")).order_by("-id").values("id")
    latest = {name: Subquery(run[index : index + 1]) for index, name in enumerate(_EARLIER)}
    first = Call.objects.filter(id__in=calls.order_by("id").values("id")[: limit + 1]).order_by("id")
    rows: list[Any] = list(
        first.defer("arguments", "sealed").annotate(text=start_of("arguments", length), **latest)
    )
    # SQLite loads all of a text to give its start, and a seal is longer than its arguments.
    small = Call.objects.filter(id__in=[row.id for row in rows if len(row.text or "") < length])
    seals = dict(small.values_list("id", start_of("sealed", 2 * length)))
    ids = {getattr(row, name) for row in rows for name in ("parent_id", "caused_by", *_EARLIER)} - {None}
    around = {
        each.id: each for each in briefs(calls_in_scope(Call.objects.filter(id__in=ids), reader), len(ids))
    }
    return Page.of([_held(row, seals.get(row.id), around, length) for row in rows], limit, "id")


def _held(row: Any, seal: str | None, around: dict[str, Brief], length: int) -> HeldCall:
    earlier = (around.get(getattr(row, name)) for name in reversed(_EARLIER))
    # A run's id is the caller's word, so another caller's calls under it say nothing about this one.
    own = [each for each in earlier if each and each.caller_id == row.caller_id and each.id != row.parent_id]
    seal = seal if len(seal or "") < 2 * length else None
    parent, cause = around.get(row.parent_id), around.get(row.caused_by)
    text = row.text or ""
    return HeldCall(row, partial_json(text), len(text) < length, MASK in text, seal, parent, own, cause)
