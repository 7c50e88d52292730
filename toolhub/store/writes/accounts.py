"""Creating, changing and removing the people who log in. The hub always keeps an admin."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session

from toolhub.core.errors import ForbiddenError, InvalidInputError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import CallerKind, kind_of, without_rights
from toolhub.store.models import ApiKey, Person
from toolhub.store.queries.accounts import Account, account_by_id, account_of_link, hub_admins
from toolhub.store.queries.people import has_admin, names_like
from toolhub.store.transaction import Transaction
from toolhub.store.writes.access import revoke_key
from toolhub.store.writes.grants import end_grants_of
from toolhub.store.writes.rules import note_departure

_NO_LINK = {"link_hash": None, "link_expires_at": None, "link_by": None}


def create(tx: Transaction, name: str, password_hash: str, fields: Mapping[str, Any], *, first: bool) -> User:
    if first and has_admin():
        raise ForbiddenError("This hub already has an admin, so the set-up link no longer works.")
    if taken := names_like(name):
        raise InvalidInputError(f"There is already a person named {taken[0]!r}.")
    user = User.objects.create(username=name, password=password_hash)
    Person.objects.create(user=user, **fields)
    given = {field: value for field, value in fields.items() if value is not None}
    if not given.get("groups"):
        given.pop("groups", None)
    tx.record(EventKind.PERSON_CREATED, name, after=given)
    return user


def change(tx: Transaction, user_id: int, changes: Mapping[str, Any]) -> Account:
    """`changes` has any of `role`, `groups`, `namespaces` and `active`."""
    account = account_by_id(user_id)
    if account.issuer and "role" in changes:
        raise InvalidInputError(
            f"{account.name!r} logs in through the identity provider, so their role comes from their groups. "
            "Change their groups there, or the role that a group gives on the People page."
        )
    if tx.actor.owner_id == account.id and set(changes.get("groups", ())) - set(account.groups):
        raise ForbiddenError(f"The key {tx.actor.name!r} cannot put its own owner in a group.")
    before = _described(account)
    if not (changed := changed_fields(before, changes)):
        return account
    with _keeping_an_admin(account):
        _update(account, {field: changes[field] for field in changed if field != "active"})
        if "active" in changed:
            User.objects.filter(pk=user_id).update(is_active=changes["active"])
            _update(account, _NO_LINK)
            # On restoring too: a login that was under way at the suspension has stored its session since.
            _end_sessions(tx, user_id)
    tx.record(EventKind.PERSON_CHANGED, account.name, *sides_of(changed, before, changes))
    end_links_of_former_admins(tx)
    return account_by_id(user_id)


def set_password(tx: Transaction, user_id: int, password_hash: str) -> None:
    account = _local(user_id)
    User.objects.filter(pk=user_id).update(password=password_hash)
    Person.objects.filter(user_id=user_id).update(**_NO_LINK)
    tx.record(EventKind.PERSON_PASSWORD_CHANGED, account.name)


def set_link(tx: Transaction, user_id: int, link_hash: str, until: datetime, *, end_password: bool) -> None:
    account = _local(user_id)
    if not account.active:
        raise InvalidInputError(f"{account.name!r} is suspended. Restore them first.")
    _update(account, {"link_hash": link_hash, "link_expires_at": until, "link_by": tx.actor.id})
    before: dict[str, Any] = {"link_expires_at": account.link_expires_at and _stamp(account.link_expires_at)}
    after: dict[str, Any] = {"link_expires_at": _stamp(until)}
    if end_password and account.has_password:
        with _keeping_an_admin(account):
            User.objects.filter(pk=user_id).update(password=make_password(None))
        end_grants_of(tx, account.id, "Its owner's password may have leaked.")
        before["can_log_in"], after["can_log_in"] = True, False
    tx.record(EventKind.PERSON_LINK_MADE, account.name, before, after)


def use_link(tx: Transaction, link_hash: str, password_hash: str) -> User:
    """Under the lock, so that of two who use one link at once, the second finds it gone."""
    account = account_of_link(link_hash, tx.now)
    set_password(tx, account.pk, password_hash)
    return User.objects.get(pk=account.pk)


def remove(tx: Transaction, user_id: int) -> None:
    account = account_by_id(user_id)
    with _keeping_an_admin(account):
        User.objects.filter(pk=user_id).delete()
    for key in ApiKey.objects.filter(owner_id=account.id, revoked_at=None):
        revoke_key(tx, key.name)
    note_departure(without_rights(account.id, account.name))
    tx.record(EventKind.PERSON_REMOVED, account.name, before=_described(account))
    end_links_of_former_admins(tx)


def end_links_of_former_admins(tx: Transaction) -> None:
    """Whoever made a link has seen it, and could come back with it as someone else."""
    links = Person.objects.filter(link_expires_at__gt=tx.now).select_related("user")
    by_people = [each for each in links if kind_of(each.link_by) == CallerKind.PERSON]
    admins = {each.id for each in hub_admins()} if by_people else set()
    for person in by_people:
        if person.link_by not in admins and person.link_expires_at:
            Person.objects.filter(pk=person.pk).update(**_NO_LINK)
            before = {"link_expires_at": _stamp(person.link_expires_at)}
            tx.record(EventKind.PERSON_CHANGED, person.user.username, before, {"link_expires_at": None})


def _described(account: Account) -> dict[str, Any]:
    return {field: getattr(account, field) for field in ("role", "groups", "namespaces", "active")}


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


def _local(user_id: int) -> Account:
    account = account_by_id(user_id)
    if account.issuer:
        raise InvalidInputError(
            f"{account.name!r} logs in through the identity provider, and so has no password here."
        )
    return account


def _update(account: Account, fields: Mapping[str, Any]) -> None:
    """Someone whom `createsuperuser` made has no row yet."""
    Person.objects.update_or_create(
        user_id=account.pk, defaults=fields, create_defaults={"role": account.role or "", **fields}
    )


def _end_sessions(tx: Transaction, user_id: int) -> None:
    sessions = Session.objects.filter(expire_date__gt=tx.now)
    theirs = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user_id)]
    Session.objects.filter(pk__in=theirs).delete()


@contextmanager
def _keeping_an_admin(was: Account) -> Iterator[None]:
    """Refuse a change to this person that locks the hub. Raising rolls the block's writes back."""
    yield
    if not was.administers_hub:
        return
    admins = hub_admins()
    if not admins:
        raise InvalidInputError(
            f"{was.name!r} is the only admin over the whole hub. Make someone else an admin first."
        )
    if was.has_password and not any(each.has_password for each in admins):
        need = (
            "The hub needs one for the day the identity provider is down."
            if any(each.issuer for each in admins)
            else "Without one, nobody could manage the hub."
        )
        raise InvalidInputError(
            f"{was.name!r} is the only admin with a password. {need} Have another admin set a password first."
        )
