"""People as an admin manages them: the suspended too, and those who have no role."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, Literal, Self

from django.contrib.auth.models import User
from django.utils import timezone

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Role
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.oauth import EVERYONE
from toolhub.core.policy.shortfalls import needs
from toolhub.store.models import ApiKey, Person
from toolhub.store.queries.people import GroupRoles, as_caller, group_roles, group_roles_for, role_of


@dataclass(frozen=True, kw_only=True)
class Account:
    pk: int
    id: str  # as a caller, as in `user:7`
    name: str
    role: Role | None  # the one that they have while they are not suspended
    active: bool
    groups: list[str]  # those that an admin gave
    provider_groups: list[str]
    namespaces: list[str] | None
    issuer: str | None
    has_password: bool
    link_expires_at: datetime | None
    last_login: datetime | None

    @classmethod
    def of(cls, user: User, roles: GroupRoles | None = None) -> Self:
        person = getattr(user, "person", None) or Person()  # `createsuperuser` makes none
        role = role_of(user, roles)
        return cls(
            pk=user.pk,
            id=as_caller(user, roles).id,
            name=user.username,
            role=Role(role) if role else None,
            active=user.is_active,
            groups=person.groups,
            provider_groups=person.provider_groups,
            namespaces=person.namespaces,
            issuer=person.issuer,
            has_password=not person.issuer and bool(user.password) and user.has_usable_password(),
            link_expires_at=person.link_expires_at,
            last_login=user.last_login,
        )

    @property
    def all_groups(self) -> list[str]:
        return sorted({*self.groups, *self.provider_groups})

    @property
    def login(self) -> Literal["password", "provider", "none"]:
        return "provider" if self.issuer else "password" if self.has_password else "none"

    @property
    def administers_hub(self) -> bool:
        return self.active and self.role == Role.ADMIN and self.namespaces is None


def all_accounts() -> list[Account]:
    users = User.objects.select_related("person")
    roles = group_roles_for(users)
    return sorted((Account.of(user, roles) for user in users), key=lambda account: account.name.casefold())


def hub_admins() -> list[Account]:
    return [account for account in all_accounts() if account.administers_hub]


def find_account(user_id: int) -> Account | None:
    try:
        return account_by_id(user_id)
    except NotFoundError:
        return None


def account_by_id(user_id: int) -> Account:
    return Account.of(_user(user_id))


def account_named(name: str) -> Account:
    people = dict(User.objects.values_list("username", "pk"))
    if (user_id := people.get(name) or people.get(User.normalize_username(name))) is None:
        raise NotFoundError(f"There is nobody named {name[:200]!r}.{suggestion(name, people)}")
    return account_by_id(user_id)


def account_of_link(link_hash: str, now: datetime) -> Account:
    users = User.objects.select_related("person").filter(is_active=True)
    user = users.filter(person__link_hash=link_hash, person__link_expires_at__gt=now).first()
    if user is None:
        raise NotFoundError(
            "This link has been used, has expired or has been withdrawn. "
            "Ask an admin for a new one, unless you have set your password already."
        )
    return Account.of(user)


def holders_of_links_by(maker: Account, now: datetime) -> list[str]:
    others = User.objects.exclude(pk=maker.pk).order_by("username")
    holders = others.filter(person__link_by=maker.id, person__link_expires_at__gt=now)
    return list(holders.values_list("username", flat=True))


def user_after(user_id: int, changes: Mapping[str, Any]) -> User:
    """As they would be after a change, which is not stored."""
    user = _user(user_id)
    if not hasattr(user, "person"):
        user.person = Person(role=role_of(user))
    user.is_active = changes.get("active", user.is_active)
    for field in changes.keys() - {"active"}:
        setattr(user.person, field, changes[field])
    return user


def known_groups(catalog: Catalog) -> set[str]:
    """Those that someone is in, that give a role, that may connect, or that a sign-off names."""
    of_sign_offs = (need.sign_off.approvers for need in needs(catalog, timezone.now()))
    return groups_with_members().union(group_roles(), catalog.oauth.groups.keys() - {EVERYONE}, *of_sign_offs)


def groups_with_members() -> set[str]:
    return set().union(*chain(*Person.objects.values_list("groups", "provider_groups")))


def keys_by_owner() -> dict[str, list[ApiKey]]:
    """The keys in use, by their owner's id."""
    found = defaultdict(list)
    for key in ApiKey.objects.filter(revoked_at=None, owner_id__isnull=False).order_by("name"):
        found[str(key.owner_id)].append(key)
    return dict(found)


def _user(user_id: int) -> User:
    user = User.objects.filter(pk=user_id).select_related("person").first()
    if user is None:
        raise NotFoundError("That person has been removed.")
    return user
