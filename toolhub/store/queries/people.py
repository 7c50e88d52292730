"""People, as callers. The role of someone from the identity provider is worked out from their groups."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from django.contrib.auth.models import User
from django.db.models import Q

from toolhub.core.policy.callers import Caller, CallerKind, Role, id_of_person, number_in, without_rights
from toolhub.store.models import GroupRole, Person

GroupRoles = Mapping[str, Role]


def has_admin() -> bool:
    """A suspended one counts."""
    local = Q(person__role=Role.ADMIN, person__issuer=None) | Q(person=None, is_superuser=True)
    if User.objects.filter(local).exists():
        return True
    users = User.objects.filter(person__issuer__isnull=False).select_related("person")
    roles = group_roles_for(users)
    return any(role_of(user, roles) == Role.ADMIN for user in users)


def names_like(name: str) -> list[str]:
    """The people's names that equal this one but for case. SQLite's own comparison knows only ASCII."""
    names = User.objects.values_list("username", flat=True)
    return [each for each in names if each.casefold() == name.casefold()]


def group_roles() -> dict[str, Role]:
    return {group: Role(role) for group, role in GroupRole.objects.values_list("group", "role")}


def group_roles_for(users: Collection[User]) -> GroupRoles:
    """To pass on as `roles`, so that many people cost one query, and local people none."""
    return group_roles() if any(map(is_from_provider, users)) else {}


def is_from_provider(user: User) -> bool:
    person = getattr(user, "person", None)
    return bool(person and person.issuer)


def role_of(user: User, roles: GroupRoles | None = None) -> str:
    """Also of someone who is suspended. It is empty when they have none. A superuser is an admin."""
    person = getattr(user, "person", None)
    if person is None:
        return Role.ADMIN.value if user.is_superuser else ""
    if not person.issuer:
        return str(person.role)
    roles = group_roles() if roles is None else roles
    given = {roles[group] for group in groups_of(person) if group in roles}
    return next((role.value for role in reversed(Role) if role in given), "")


def groups_of(person: Person) -> frozenset[str]:
    return frozenset([*person.groups, *person.provider_groups])


def own_namespaces(person: Person) -> frozenset[str] | None:
    return None if person.namespaces is None else frozenset(person.namespaces)


def user_with_id(person_id: str) -> User | None:
    """`person_id` is as in `user:7`."""
    return User.objects.select_related("person").filter(pk=number_in(person_id)).first()


def caller_for(user: User, roles: GroupRoles | None = None) -> Caller | None:
    """A person as an actor, or None when they are inactive or have no role."""
    if not user.is_active or not (role := role_of(user, roles)):
        return None
    person = getattr(user, "person", None)
    return Caller(
        kind=CallerKind.PERSON,
        id=id_of_person(user.pk),
        name=user.username,
        role=Role(role),
        namespaces=own_namespaces(person) if person else None,
        trusted=True,
        groups=groups_of(person) if person else frozenset(),
    )


def as_caller(user: User, roles: GroupRoles | None = None) -> Caller:
    """As `caller_for`, but never None. Someone with no role keeps their groups, which rules read."""
    if caller := caller_for(user, roles):
        return caller
    person = getattr(user, "person", None)
    groups = groups_of(person) if person and user.is_active else frozenset()
    return replace(without_rights(id_of_person(user.pk), user.username), groups=groups)


def everyone() -> dict[str, Caller]:
    users = User.objects.select_related("person")
    roles = group_roles_for(users)
    return {id_of_person(user.pk): as_caller(user, roles) for user in users}
