"""People who come from the identity provider, and the roles that their groups give."""

from collections.abc import Mapping

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User

from toolhub.core.errors import ForbiddenError, InvalidInputError
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Role
from toolhub.core.policy.identities import Identity
from toolhub.store.models import GroupRole, Person
from toolhub.store.queries.accounts import hub_admins
from toolhub.store.queries.people import group_roles, names_like, role_of
from toolhub.store.transaction import Transaction
from toolhub.store.writes.accounts import end_links_of_former_admins


def note_login(tx: Transaction, identity: Identity) -> User | None:
    """Their row, with the groups that they now have. A stranger whose groups are unknown gets none."""
    known = Person.objects.filter(issuer=identity.issuer, subject=identity.subject)
    person = known.select_related("user").first()
    if person is None:
        return None if identity.fault else _create(tx, identity)
    if person.provider_groups != identity.groups:
        _replace_groups(tx, person, identity.groups)
    return person.user


def _create(tx: Transaction, identity: Identity) -> User:
    if taken := names_like(identity.name):
        is_local = not Person.objects.filter(user__username=taken[0], issuer__isnull=False).exists()
        holder = "a person who logs in with a password" if is_local else "another single sign-on account"
        raise ForbiddenError(
            f"The name {taken[0]!r} already belongs to {holder}. "
            "Ask an admin to remove that person, or to change your name at the identity provider."
        )
    user = User.objects.create(username=identity.name, password=make_password(None))
    fields = {"issuer": identity.issuer, "subject": identity.subject, "provider_groups": identity.groups}
    Person.objects.create(user=user, role="", **fields)
    tx.record(EventKind.PERSON_CREATED, user.username, after={"role": role_of(user)} | fields)
    return user


def _replace_groups(tx: Transaction, person: Person, groups: list[str]) -> None:
    roles = group_roles()
    before = {"role": role_of(person.user, roles), "provider_groups": person.provider_groups}
    person.provider_groups = groups
    person.save(update_fields=["provider_groups"])
    after = {"role": role_of(person.user, roles), "provider_groups": groups}
    if before["role"] == after["role"]:
        del before["role"], after["role"]
    tx.record(EventKind.PERSON_CHANGED, person.user.username, before, after)
    end_links_of_former_admins(tx)


def map_groups(tx: Transaction, roles: Mapping[str, Role | None]) -> None:
    """None takes a group's role away."""
    old, was_managed = group_roles(), bool(hub_admins())
    for group, role in roles.items():
        if role == old.get(group):
            continue
        before = {"role": old[group].value} if group in old else None
        if role is None:
            GroupRole.objects.filter(group=group).delete()
            tx.record(EventKind.PERSON_GROUP_UNMAPPED, group, before)
        else:
            GroupRole.objects.update_or_create(group=group, defaults={"role": role.value})
            tx.record(EventKind.PERSON_GROUP_MAPPED, group, before, {"role": role.value})
    if was_managed and not hub_admins():
        raise InvalidInputError("That would leave the hub with no admin. Make someone else an admin first.")
    end_links_of_former_admins(tx)
