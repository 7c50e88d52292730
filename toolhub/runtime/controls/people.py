"""The people who log in."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import SYSTEM, Caller, Permission, Role
from toolhub.runtime.database import Database
from toolhub.store.queries.people import caller_for as caller_for
from toolhub.store.queries.people import has_admin as has_admin
from toolhub.store.writes import access


def create_person(database: Database, actor: Caller, name: str, role: str, password: str) -> User:
    actor.require_over(Permission.ADMINISTER)
    return _create(database, actor, name, role, password, first=False)


def create_first_admin(database: Database, name: str, password: str) -> User:
    """For the set-up link. It works only while the hub has no admin."""
    return _create(database, SYSTEM, name, Role.ADMIN, password, first=True)


def _create(database: Database, actor: Caller, name: str, role: str, password: str, *, first: bool) -> User:
    if role not in list(Role):
        raise InvalidInputError(f"There is no role {role!r}. The roles are {', '.join(Role)}.")
    username = User.normalize_username(name)
    try:
        User._meta.get_field("username").clean(username, None)
        validate_password(password)
    except ValidationError as error:
        raise InvalidInputError(" ".join(error.messages)) from None
    hashed = make_password(password)
    return database.commit(
        actor, lambda tx: access.create_person(tx, username, Role(role), hashed, first=first)
    )
