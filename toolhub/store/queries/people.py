"""People, as callers."""

from django.contrib.auth.models import User
from django.db.models import Q

from toolhub.core.policy.callers import Caller, CallerKind, Role, without_rights


def has_admin() -> bool:
    return User.objects.filter(Q(person__role=Role.ADMIN) | Q(person=None, is_superuser=True)).exists()


def names_like(name: str) -> list[str]:
    """The people's names that equal this one but for case. SQLite's own comparison knows only ASCII."""
    names = User.objects.values_list("username", flat=True)
    return [each for each in names if each.casefold() == name.casefold()]


def caller_for(user: User) -> Caller | None:
    """A person as an actor, or None when they are inactive or have no role. A superuser is an admin."""
    person = getattr(user, "person", None)
    if not user.is_active or not (person or user.is_superuser):
        return None
    role = Role(person.role) if person else Role.ADMIN
    return Caller(
        kind=CallerKind.PERSON,
        id=_id(user),
        name=user.username,
        role=role,
        namespaces=frozenset(person.namespaces) if person and person.namespaces is not None else None,
        trusted=True,
        groups=frozenset([*person.groups, *person.provider_groups] if person else ()),
    )


def as_caller(user: User) -> Caller:
    """As `caller_for`, but one who may not log in is a caller with no rights."""
    return caller_for(user) or without_rights(_id(user), user.username)


def everyone() -> dict[str, Caller]:
    return {_id(user): as_caller(user) for user in User.objects.select_related("person")}


def _id(user: User) -> str:
    return f"user:{user.pk}"
