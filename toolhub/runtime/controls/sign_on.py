"""Letting in people from the identity provider, and mapping their groups to roles."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.contrib.auth.models import User
from pydantic import BaseModel, Field

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import SYSTEM, Caller, Role
from toolhub.core.policy.identities import Identity
from toolhub.core.text.lists import listed
from toolhub.core.values.fields import Label, checking
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.database import Database
from toolhub.store.queries.oauth import reach_of
from toolhub.store.queries.people import groups_of, role_of
from toolhub.store.writes import sign_on


class MappingChange(BaseModel, extra="forbid"):
    """`roles` gives each group its role, or with null none. Groups that it leaves out keep theirs."""

    roles: Annotated[dict[Label, Role | None], Field(max_length=1000)]


def map_groups(database: Database, actor: Caller, roles: Mapping[str, Any]) -> None:
    require_admin(actor)
    with checking("The mapping"):
        change = MappingChange.model_validate({"roles": roles})
    commit_as_admin(database, actor, lambda tx: sign_on.map_groups(tx, change.roles))


def admit(database: Database, identity: Identity) -> User:
    """The person to log in. What the provider said of their groups is kept even if they are refused."""
    user = database.commit(SYSTEM, lambda tx: sign_on.note_login(tx, identity))
    if user and not user.is_active:
        raise ForbiddenError(f"{user.username!r} has been suspended. Ask an admin.")
    if user is None or identity.fault:
        raise ForbiddenError(identity.fault)
    policy = database.refresh().oauth
    if not role_of(user) and reach_of(user, policy).refusal:
        nor_connect = " None of your groups may connect a client either." if policy.enabled else ""
        raise ForbiddenError(_without_role(user) + nor_connect)
    return user


def _without_role(user: User) -> str:
    known = f"The identity provider knows you, {user.username}, but"
    if groups := sorted(groups_of(user.person)):
        return (
            f"{known} none of your groups has a role in Toolhub: {listed(groups)}. "
            "Ask an admin to give one of them a role on the People page, or to add you to a group with one."
        )
    return f"{known} you are in no group. Ask an admin to add you to a group that has a role in Toolhub."
