"""A person's role, groups, namespaces, access and password, once they have been created."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.utils import timezone
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Role, without_rights
from toolhub.core.values.fields import Flag, Groups, Name, checking
from toolhub.runtime.authentication import hash_of
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.database import Database
from toolhub.store.queries.accounts import Account, account_of_link
from toolhub.store.writes import accounts

LINK_LIFETIME = timedelta(days=3)
LONGEST_LINK_LIFETIME = timedelta(days=30)

_Namespaces = Annotated[list[Name], Field(max_length=1000), AfterValidator(lambda names: sorted(set(names)))]


class PersonChanges(BaseModel):
    """A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    # A factory keeps out of OpenAPI a default that is never applied.
    role: Role = Field(default_factory=lambda: Role.VIEWER)
    groups: Groups = Field(default_factory=list, description="In place of those that an admin gave")
    namespaces: _Namespaces | None = Field(None, description="null is every namespace; an empty list is none")
    active: Flag = Field(default_factory=lambda: True, description="false suspends them")


@dataclass(frozen=True)
class Link:
    """With it a person sets their password, once. Only its hash is stored."""

    token: str = field(repr=False)
    expires_at: datetime

    @property
    def hash(self) -> str:
        return hash_of(self.token)

    @property
    def path(self) -> str:
        return f"/welcome/{self.token}/"


def change_person(
    database: Database, actor: Caller, user_id: int, role: str | None = None, **changes: Any
) -> Account:
    """Change their role, or any of `groups`, `namespaces` and `active`."""
    require_admin(actor)
    fields = checked(changes if role is None else changes | {"role": role})
    return commit_as_admin(database, actor, lambda tx: accounts.change(tx, user_id, fields))


def remove_person(database: Database, actor: Caller, user_id: int) -> None:
    """Their keys are revoked with them."""
    commit_as_admin(database, actor, lambda tx: accounts.remove(tx, user_id))


def set_password(database: Database, actor: Caller, user_id: int, password: str) -> None:
    require_admin(actor)
    password_hash = hashed(password)
    commit_as_admin(database, actor, lambda tx: accounts.set_password(tx, user_id, password_hash))


def change_own_password(database: Database, actor: Caller, password: str) -> None:
    user_id, password_hash = int(actor.id.removeprefix("user:")), hashed(password)
    database.commit(actor, lambda tx: accounts.set_password(tx, user_id, password_hash))


def make_link(
    database: Database,
    actor: Caller,
    user_id: int,
    *,
    lifetime: timedelta = LINK_LIFETIME,
    end_password: bool = False,
) -> Link:
    """It replaces their last link. Their password works until it is used, unless `end_password`."""
    link = new_link(lifetime)
    commit_as_admin(
        database,
        actor,
        lambda tx: accounts.set_link(tx, user_id, link.hash, link.expires_at, end_password=end_password),
    )
    return link


def holder_of_link(database: Database, token: str) -> Account:
    return database.read(lambda: account_of_link(hash_of(token), timezone.now()))


def use_link(database: Database, token: str, password: str) -> User:
    holder, password_hash = holder_of_link(database, token), hashed(password)
    return database.commit(
        without_rights(holder.id, holder.name),
        lambda tx: accounts.use_link(tx, hash_of(token), password_hash),
    )


def new_link(lifetime: timedelta = LINK_LIFETIME) -> Link:
    if not timedelta(0) < lifetime <= LONGEST_LINK_LIFETIME:
        raise InvalidInputError(f"A link can last for up to {LONGEST_LINK_LIFETIME.days} days.")
    return Link(secrets.token_hex(24), timezone.now() + lifetime)


def checked(changes: Mapping[str, Any]) -> dict[str, Any]:
    with checking("The person"):
        return PersonChanges.model_validate(changes).model_dump(mode="json", exclude_unset=True)


def hashed(password: str) -> str:
    try:
        validate_password(password)
    except ValidationError as error:
        raise InvalidInputError(" ".join(error.messages)) from None
    return make_password(password)
