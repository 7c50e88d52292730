"""Adding, changing and removing rules."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q

from toolhub.core.errors import InvalidInputError, TooLargeError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy import rules
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.sign_offs import refuse_loosening
from toolhub.store.models import CallerName, Rule
from toolhub.store.queries.rules import rule_row
from toolhub.store.transaction import Transaction
from toolhub.store.writes import started_tools

_IDENTITY = ("effect", "tool", "namespace", "caller", "run_id", "test")
_LISTS = ("approvers", "hide", "fields")
_EXPIRED_SHOWN_FOR = timedelta(days=1)


def _described(row: Rule) -> dict[str, Any]:
    texts = {name: str(getattr(row, name)) for name in (*_IDENTITY, "reason")}
    others = {name: getattr(row, name) for name in (*_LISTS, "approvals")}
    return texts | others | {"expires_at": row.expires_at and row.expires_at.isoformat()}


def _record(tx: Transaction, kind: EventKind, row: Rule, before: Any = None, after: Any = None) -> None:
    tx.record(kind, f"rule {row.pk}", before, after, rule_id=row.pk, rule=str(row))


def _stated(row: Rule) -> dict[str, Any]:
    return {name: value for name, value in _described(row).items() if value not in ("", None, [], 1)}


def _twin(tx: Transaction, row: Rule) -> Rule | None:
    in_force = Rule.objects.filter(Q(expires_at=None) | Q(expires_at__gt=tx.now)).exclude(pk=row.pk)
    return in_force.filter(**{name: getattr(row, name) for name in (*_IDENTITY, *_LISTS)}).first()


def _refuse_twin(tx: Transaction, row: Rule) -> None:
    # Removing a rule must end its effect, which a forgotten copy would carry on.
    if twin := _twin(tx, row):
        raise InvalidInputError(f"Rule {twin.pk} says that already. Change it instead.")


def _check_parts(row: Rule) -> None:
    if fault := row.as_rule().fault:
        raise InvalidInputError(f"The rule: {fault}.")


def _guard_sign_off(tx: Transaction, old: rules.Rule, new: rules.Rule | None) -> None:
    if not old.has_expired(tx.now):
        kept = new.sign_off if new and new.reaches_as_far_as(old) else None
        refuse_loosening(tx.actor, f"Rule {old.id}", old.sign_off, kept)


def add(tx: Transaction, fields: Mapping[str, Any]) -> Rule:
    row = Rule(**fields, created_by=tx.actor.name, created_at=tx.now)
    _check_parts(row)
    _refuse_twin(tx, row)
    _make_room(tx)
    started_tools.forget_unless_kept(row)
    row.save()
    _record(tx, EventKind.RULE_ADDED, row, after=_stated(row))
    return row


def add_or_extend(tx: Transaction, fields: Mapping[str, Any], until: datetime) -> Rule:
    twin = _twin(tx, Rule(**fields))
    if twin is None:
        return add(tx, {**fields, "expires_at": until})
    return change(tx, twin.pk, {"expires_at": twin.expires_at and max(twin.expires_at, until)})


def change(tx: Transaction, rule_id: int, fields: Mapping[str, Any]) -> Rule:
    row = rule_row(rule_id)
    old, before = row.as_rule(), _described(row)
    for name, value in fields.items():
        setattr(row, name, value)
    _check_parts(row)
    _guard_sign_off(tx, old, row.as_rule())
    after = _described(row)
    if changed := changed_fields(before, after):
        _refuse_twin(tx, row)
        started_tools.forget_unless_kept(row)
        row.save()
        _record(tx, EventKind.RULE_CHANGED, row, *sides_of(changed, before, after))
    return row


def remove(tx: Transaction, rule_id: int) -> Rule:
    row = rule_row(rule_id)
    _guard_sign_off(tx, row.as_rule(), None)
    _record(tx, EventKind.RULE_REMOVED, row, before=_stated(row))
    Rule.objects.filter(pk=rule_id).delete()
    return row


def _make_room(tx: Transaction) -> None:
    """Expired rules leave as new ones come, so that allowances from cards do not pile up."""
    full = Rule.objects.count() >= rules.MOST_RULES
    for row in Rule.objects.filter(expires_at__lte=tx.now if full else tx.now - _EXPIRED_SHOWN_FOR):
        _record(tx, EventKind.RULE_EXPIRED, row, before=_stated(row))
        row.delete()
    if full and Rule.objects.count() >= rules.MOST_RULES:
        raise TooLargeError(f"This hub is at the limit of {rules.MOST_RULES:,} rules.")


def note_script(tx: Transaction, script: Caller) -> None:
    """A script calls by this name, which may make an `allow` rule ambiguous for every process."""
    if _keep_name(script):
        for row in Rule.objects.filter(effect="allow", caller__in=(script.name, script.qualified_name)):
            _record(tx, EventKind.RULE_SCRIPT_SEEN, row, after={"script": script.name})


def note_departure(caller: Caller) -> None:
    """A key is revoked or a person removed. An `allow` rule for its name may still be meant for it."""
    if Rule.objects.filter(effect="allow", caller=caller.name).exists():
        _keep_name(caller)


def _keep_name(caller: Caller) -> bool:
    """True when it is new."""
    fields = {"name": caller.name, "caller_id": caller.id}
    return CallerName.objects.get_or_create(qualified_name=caller.qualified_name, defaults=fields)[1]
