"""A person's role, access and password, once they have been created."""

from django.contrib.auth.hashers import make_password
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.runtime.database import Database
from toolhub.store.transaction import Transaction
from toolhub.store.writes import accounts
from toolhub.store.writes.accounts import role_of as role_of


def change_person(
    database: Database, actor: Caller, user_id: int, role: Role, *, active: bool, password: str = ""
) -> None:
    """An empty password leaves theirs as it is."""
    actor.require_over(Permission.ADMINISTER)
    hashed = password and _hashed(password)

    def write(tx: Transaction) -> None:
        accounts.change_access(tx, user_id, role, active=active)
        if hashed:
            accounts.set_password(tx, user_id, hashed)

    database.commit(actor, write)


def change_own_password(database: Database, actor: Caller, password: str) -> None:
    user_id, hashed = int(actor.id.removeprefix("user:")), _hashed(password)
    database.commit(actor, lambda tx: accounts.set_password(tx, user_id, hashed))


def remove_person(database: Database, actor: Caller, user_id: int) -> None:
    actor.require_over(Permission.ADMINISTER)
    database.commit(actor, lambda tx: accounts.remove(tx, user_id))


def _hashed(password: str) -> str:
    try:
        validate_password(password)
    except ValidationError as error:
        raise InvalidInputError(" ".join(error.messages)) from None
    return make_password(password)
