"""Telling whether the logins behind open sockets still hold."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.utils import timezone

from toolhub.core.policy.callers import Permission
from toolhub.store.queries.people import GroupRoles, caller_for, group_roles_for
from toolhub.store.queries.shell import live_sessions, people_by_id
from toolhub.web.live.viewers import Viewer


@dataclass(frozen=True)
class Login:
    session: str = field(repr=False)
    user_id: int
    password_hash: str = field(repr=False)
    person: Viewer


def login_of(session: str, user: User, roles: GroupRoles | None = None) -> Login | None:
    """None for someone who may not read the hub."""
    caller = caller_for(user, roles)
    if caller is None or not caller.may(Permission.READ):
        return None
    return Login(session, user.pk, user.password, Viewer.of(caller))


def ended(logins: Collection[Login]) -> set[Login]:
    """Those logged out or expired, or whose person's password, role, namespaces or groups have changed."""
    sessions = live_sessions({login.session for login in logins}, timezone.now())
    people = people_by_id({login.user_id for login in logins})
    roles = group_roles_for(people.values())
    return {
        login
        for login in logins
        if login.session not in sessions
        or login.user_id not in people
        or login_of(login.session, people[login.user_id], roles) != login
    }
