"""Adding the people who log in."""

from collections.abc import Sequence
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import SYSTEM, Caller, Role
from toolhub.runtime.controls.accounts import Link, checked, hashed, new_link
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.database import Database
from toolhub.store.transaction import Transaction
from toolhub.store.writes import accounts


def create_person(
    database: Database,
    actor: Caller,
    name: str,
    role: str,
    password: str,
    *,
    groups: Sequence[str] = (),
    namespaces: Sequence[str] | None = None,
) -> User:
    require_admin(actor)
    username, fields = _checked(name, role, groups, namespaces)
    password_hash = hashed(password)
    return commit_as_admin(
        database, actor, lambda tx: accounts.create(tx, username, password_hash, fields, first=False)
    )


def invite_person(
    database: Database,
    actor: Caller,
    name: str,
    role: str,
    *,
    groups: Sequence[str] = (),
    namespaces: Sequence[str] | None = None,
) -> tuple[User, Link]:
    """Add someone who has no password, and the link with which they set one."""
    require_admin(actor)
    username, fields = _checked(name, role, groups, namespaces)
    link = new_link()

    def write(tx: Transaction) -> User:
        user = accounts.create(tx, username, make_password(None), fields, first=False)
        accounts.set_link(tx, user.pk, link.hash, link.expires_at, end_password=False)
        return user

    return commit_as_admin(database, actor, write), link


def create_first_admin(database: Database, name: str, password: str) -> User:
    """For the set-up link. It works only while the hub has no admin."""
    username, fields = _checked(name, Role.ADMIN, (), None)
    password_hash = hashed(password)
    return database.commit(
        SYSTEM, lambda tx: accounts.create(tx, username, password_hash, fields, first=True)
    )


def _checked(
    name: str, role: str, groups: Sequence[str], namespaces: Sequence[str] | None
) -> tuple[str, dict[str, Any]]:
    if role not in list(Role):
        raise InvalidInputError(f"There is no role {role!r}. The roles are {', '.join(Role)}.")
    username = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(username, None)
    except ValidationError as error:
        raise InvalidInputError(f"The name will not do. {' '.join(error.messages)}") from None
    if username in (".", ".."):
        raise InvalidInputError("The name must not be only dots, since it appears in addresses.")
    return username, checked({"role": role, "groups": groups, "namespaces": namespaces})
