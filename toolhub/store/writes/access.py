"""Keys."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db.models import Q

from toolhub.core.errors import ForbiddenError, InvalidInputError, NotFoundError, suggestion
from toolhub.core.history.differences import sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Permission, Role
from toolhub.core.secrets.masking import mask
from toolhub.store.models import ApiKey
from toolhub.store.queries.accounts import account_named
from toolhub.store.queries.keys import as_stored
from toolhub.store.transaction import Transaction
from toolhub.store.writes.rules import note_departure
from toolhub.store.writes.switches import namespace_row
from toolhub.store.writes.waiting import cancel_all


def _described(key: ApiKey) -> dict[str, Any]:
    fields = ("role", "namespaces", "attributes", "trusted", "hold_seconds", "rate_limit", "budget", "app")
    of_grant = ("client_name", "client_id") if key.client_id else ()
    described = {field: getattr(key, field) for field in (*fields, "owner", "search", *of_grant)}
    return mask(described | {"expires_at": key.expires_at and key.expires_at.isoformat()})  # type: ignore[no-any-return]


def create_key(tx: Transaction, fields: Mapping[str, Any]) -> ApiKey:
    if ApiKey.objects.filter(name=fields["name"], revoked_at=None).exists():
        raise InvalidInputError(
            f"There is already a key named {fields['name']!r}. Revoke it, or use another name."
        )
    key = ApiKey(**_with_owner(fields), created_by=tx.actor.name, created_at=tx.now)
    _require_same_owner(tx, key)
    key.save()
    tx.record(EventKind.KEY_CREATED, key.name, after=_described(key))
    _make_namespace_of_app(tx, key)
    return key


def _with_owner(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    if "owner" not in fields:
        return fields
    owner = None if fields["owner"] is None else account_named(fields["owner"])
    return {**fields, "owner": owner and owner.name, "owner_id": owner and owner.id}


def _require_same_owner(tx: Transaction, key: ApiKey) -> None:
    """Or an owned key could make itself one that outlives its owner's rights, or acts as someone else."""
    if tx.actor.owner_id and key.owner_id != tx.actor.owner_id:
        raise ForbiddenError(
            f"The key {tx.actor.name!r} belongs to {tx.actor.owner!r}, so it can make and change only keys "
            f"whose owner is {tx.actor.owner!r}."
        )


def _make_namespace_of_app(tx: Transaction, key: ApiKey) -> None:
    """So that a rule or a switch can guard the app's very first call."""
    if key.app:
        namespace_row(tx, key.app)


def _live_key(name: str) -> ApiKey:
    live = ApiKey.objects.filter(revoked_at=None)
    key = live.filter(name=name).first()
    if key is None:
        hint = suggestion(name, live.values_list("name", flat=True))
        raise NotFoundError(f"There is no key named {name[:200]!r} in use.{hint}")
    return key


def change_key(tx: Transaction, name: str, fields: Mapping[str, Any]) -> ApiKey:
    key = _live_key(name)
    _require_same_owner(tx, key)
    before, fields = _described(key), _with_owner(fields)
    # Not the descriptions, in which one masked secret looks like another.
    changed = [field for field, value in fields.items() if getattr(key, field) != value]
    if key.client_id and {"role", "owner_id", "app"} & set(changed):
        raise InvalidInputError(
            f"{name!r} is what {key.owner} granted a client, so its role, owner and app cannot be changed."
        )
    for field, value in fields.items():
        setattr(key, field, value)
    _require_same_owner(tx, key)
    after = _described(key)
    if changed:
        key.save()
        shown = ["owner" if field == "owner_id" else field for field in changed]
        tx.record(EventKind.KEY_CHANGED, name, *sides_of(shown, before, after))
    if "owner_id" in changed:
        # They were made for the old owner, whose suspension would no longer stop them.
        cancel_all(tx, "The owner of the key that made this call was changed.", caller_id=key.as_caller().id)
    if "app" in changed:
        _make_namespace_of_app(tx, key)
    return key


def switch_key(tx: Transaction, name: str, enabled: bool, reason: str = "") -> ApiKey:
    """A key that is in that position already stays as it is, with the name of whoever put it there."""
    key = _live_key(name)
    _require_may_switch(tx, key, enabled)
    if key.enabled == enabled:
        return key
    key.disabled_at = None if enabled else tx.now
    key.disabled_by = None if enabled else tx.actor.name
    key.disabled_reason = None if enabled else reason or None
    key.save(update_fields=["disabled_at", "disabled_by", "disabled_reason"])
    kind = EventKind.KEY_ENABLED if enabled else EventKind.KEY_DISABLED
    tx.record(kind, name, {"enabled": not enabled}, {"enabled": enabled}, reason=reason)
    if not enabled:
        cancel_all(tx, key.switched_off, caller_id=key.as_caller().id)
    return key


def _require_may_switch(tx: Transaction, key: ApiKey, enabled: bool) -> None:
    """By the actor's rights under the lock, or a request that was under way could undo its sender's stop."""
    actor = as_stored(tx.actor)
    actor.require_on()
    actor.require_over(Permission.OPERATE)
    if not enabled and actor.id == key.as_caller().id:
        raise InvalidInputError(
            "A key cannot switch itself off, since it could not switch itself on again. "
            "Use another key, the Keys page or `toolhub key disable`."
        )
    if key.role != Role.AGENT:
        if not actor.may(Permission.ADMINISTER):
            raise ForbiddenError(f"Only an admin can switch {key.name!r}, since its role is not agent.")
        _require_same_owner(tx, key)


def revoke_key(tx: Transaction, name: str, reason: str = "") -> ApiKey:
    key = _live_key(name)
    key.revoked_at = tx.now
    key.save(update_fields=["revoked_at"])
    note_departure(key.as_caller())
    tx.record(EventKind.KEY_REVOKED, name, before=_described(key), **({"reason": reason} if reason else {}))
    return key


def note_key_uses(tx: Transaction, uses: Mapping[str, datetime]) -> None:
    for key_hash, moment in uses.items():
        ApiKey.objects.filter(Q(last_used_at=None) | Q(last_used_at__lt=moment), hash=key_hash).update(
            last_used_at=moment
        )
