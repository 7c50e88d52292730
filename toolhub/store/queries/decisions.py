"""Who decided calls, and how the calls stand since."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from toolhub.core import limits
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.apps import app_id
from toolhub.core.policy.callers import Caller, CallerKind, Permission, Role, number_in
from toolhub.core.policy.sign_offs import Tally
from toolhub.store.models import ApiKey, Call, Decision, Event
from toolhub.store.queries.calls import CallFilter, calls_in_scope
from toolhub.store.queries.history import Brief, briefs_by_id
from toolhub.store.queries.people import as_caller, user_with_id


class Decided(NamedTuple):
    call: Brief
    decision: Decision | None
    is_edited: bool
    tallies: list[Tally]
    signers: list[str] | None  # those who have given its sign-offs, if it has any


def approver_now(decision: Decision) -> Caller | str:
    """The person behind an approval, as they are now, or why it is no person's."""
    if decision.person_id is None or decision.by_id is None:
        return f"{decision.by} is neither a person who is logged in nor a key with an owner"
    user = user_with_id(decision.person_id)
    if user is None:
        return f"{decision.person} has been removed"
    if decision.by_kind == CallerKind.KEY:
        live = ApiKey.objects.filter(revoked_at=None, disabled_at=None, owner_id=decision.person_id)
        key = live.filter(pk=number_in(decision.by_id)).first()
        if not (key and Role(key.role).may(Permission.DECIDE)):
            return f"the key {decision.by} no longer approves for {decision.person}"
        if _is_unconfirmed(user, decision.at):
            hours = limits.SIGN_ON_SECONDS // 3600
            return (
                f"{decision.person} has not logged in through the identity provider in the last {hours} hours"
            )
    return as_caller(user)


def _is_unconfirmed(user: User, moment: datetime) -> bool:
    """Only a login tells the hub of a removal at the provider, and a key needs none."""
    since = moment - timedelta(seconds=limits.SIGN_ON_SECONDS)
    person = getattr(user, "person", None)
    return bool(person and person.issuer) and not (user.last_login and user.last_login >= since)


def last_editor(call: Call) -> str:
    last = call.decisions.filter(edited=True).last() if call.edits else None
    return (last.person or last.by) if last else ""


def statuses(ids: Collection[str]) -> set[str]:
    """Of the calls that may move on by themselves. One that its app has left stays as it is."""
    is_awaited = Q(awaited_until__gt=timezone.now())
    moving = Call.objects.filter(is_awaited | ~Q(owner__startswith=app_id()), id__in=ids)
    return set(moving.values_list("status", flat=True).distinct())


def decided(ids: Collection[str]) -> list[Decided]:
    """Oldest first."""
    calls = briefs_by_id(ids)
    decisions = {each.call_id: each for each in Decision.objects.filter(call__in=ids, final=True)}
    edited = set(Call.objects.filter(id__in=ids, original_arguments__isnull=False).values_list("id"))
    signed = Call.objects.exclude(sign_offs=None).only("sign_offs", "approved_by").in_bulk(ids)
    return [
        Decided(
            calls[each],
            decisions.get(each),
            (each,) in edited,
            signed[each].tallies if each in signed else [],
            signed[each].approved_by if each in signed else None,
        )
        for each in sorted(calls)
    ]


def approved_since(reader: Caller, revision: int, wanted: CallFilter) -> list[str]:
    """The ids of the matching calls that were approved after that revision."""
    events = Event.objects.filter(revision__gt=revision, kind=EventKind.APPROVAL_DECIDED)
    ids = [data["call_id"] for data in events.values_list("data", flat=True) if data["approved"]]
    columns = {name: value for name, value in wanted.columns.items() if name != "status"}
    return list(
        calls_in_scope(Call.objects.filter(id__in=ids, **columns), reader).values_list("id", flat=True)
    )
