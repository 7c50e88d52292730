"""Keys and people."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q

from toolhub.core.errors import ForbiddenError, InvalidInputError, NotFoundError, suggestion
from toolhub.core.history.differences import sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Role
from toolhub.core.secrets.masking import mask
from toolhub.store.models import ApiKey, Person
from toolhub.store.queries.people import has_admin, names_like
from toolhub.store.transaction import Transaction
from toolhub.store.writes.rules import note_departure
from toolhub.store.writes.switches import namespace_row


def _described(key: ApiKey) -> dict[str, Any]:
    fields = ("role", "namespaces", "attributes", "trusted", "hold_seconds", "rate_limit", "budget", "app")
    described = {field: getattr(key, field) for field in fields}
    return mask(described | {"expires_at": key.expires_at and key.expires_at.isoformat()})  # type: ignore[no-any-return]


def create_key(tx: Transaction, fields: Mapping[str, Any]) -> ApiKey:
    if ApiKey.objects.filter(name=fields["name"], revoked_at=None).exists():
        raise InvalidInputError(
            f"There is already a key named {fields['name']!r}. Revoke it, or use another name."
        )
    key = ApiKey.objects.create(**fields, created_by=tx.actor.name, created_at=tx.now)
    tx.record(EventKind.KEY_CREATED, key.name, after=_described(key))
    _make_namespace_of_app(tx, key)
    return key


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
    before = _described(key)
    # Not the descriptions, in which one masked secret looks like another.
    changed = [field for field, value in fields.items() if getattr(key, field) != value]
    for field, value in fields.items():
        setattr(key, field, value)
    after = _described(key)
    if changed:
        key.save()
        tx.record(EventKind.KEY_CHANGED, name, *sides_of(changed, before, after))
    if "app" in changed:
        _make_namespace_of_app(tx, key)
    return key


def revoke_key(tx: Transaction, name: str) -> ApiKey:
    key = _live_key(name)
    key.revoked_at = tx.now
    key.save(update_fields=["revoked_at"])
    note_departure(key.as_caller())
    tx.record(EventKind.KEY_REVOKED, name, before=_described(key))
    return key


def note_key_uses(tx: Transaction, uses: Mapping[str, datetime]) -> None:
    for key_hash, moment in uses.items():
        ApiKey.objects.filter(Q(last_used_at=None) | Q(last_used_at__lt=moment), hash=key_hash).update(
            last_used_at=moment
        )


def create_person(tx: Transaction, name: str, role: Role, password_hash: str, *, first: bool) -> User:
    if first and has_admin():
        raise ForbiddenError("This hub already has an admin, so the set-up link no longer works.")
    if taken := names_like(name):
        raise InvalidInputError(f"There is already a person named {taken[0]!r}.")
    user = User.objects.create(username=name, password=password_hash)
    Person.objects.create(user=user, role=role.value)
    tx.record(EventKind.PERSON_CREATED, name, after={"role": role.value})
    return user
