"""Telling whether the logins behind open sockets still hold."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.utils import timezone

from toolhub.core.policy.callers import Role
from toolhub.store.queries.people import caller_for
from toolhub.store.queries.shell import live_sessions, people_by_id


@dataclass(frozen=True)
class Login:
    session: str = field(repr=False)
    user_id: int
    password_hash: str = field(repr=False)
    role: Role


def login_of(session: str, user: User) -> Login | None:
    caller = caller_for(user)
    return Login(session, user.pk, user.password, caller.role) if caller and caller.role else None


def ended(logins: Collection[Login]) -> set[Login]:
    """Those logged out or expired, or whose person's password, role or access has changed. Two queries."""
    sessions = live_sessions({login.session for login in logins}, timezone.now())
    people = people_by_id({login.user_id for login in logins})
    return {
        login
        for login in logins
        if login.session not in sessions
        or login.user_id not in people
        or login_of(login.session, people[login.user_id]) != login
    }
