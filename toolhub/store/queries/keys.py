"""Keys, with the rights that they have now, and as their pages show them."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.db.models import Q

from toolhub.core.errors import NotFoundError
from toolhub.core.history.status import WAITING
from toolhub.core.policy.callers import Caller, CallerKind, kind_of, number_in, without_rights
from toolhub.core.policy.oauth import OAuthPolicy, granted
from toolhub.core.policy.owners import owned
from toolhub.store.models import ApiKey, Call
from toolhub.store.queries.oauth import oauth_policy, reach_of
from toolhub.store.queries.people import GroupRoles, as_caller, group_roles_for, user_with_id

PAGE_SIZE = 50


def key_callers(rows: Collection[ApiKey]) -> list[Caller]:
    """Each key with no more rights than its owner has. Keys that have no owner cost no query."""
    ids = {number_in(row.owner_id) for row in rows if row.owner_id}
    users = User.objects.select_related("person").in_bulk(ids)
    roles = group_roles_for(users.values())
    policy = oauth_policy() if any(row.client_id for row in rows) else OAuthPolicy()
    return [
        with_owner(row, users.get(number_in(row.owner_id)), roles, policy)
        if row.owner_id
        else row.as_caller()
        for row in rows
    ]


def with_owner(row: ApiKey, owner: User | None, roles: GroupRoles, policy: OAuthPolicy) -> Caller:
    """A grant goes by what its owner may connect to, and another key by their role."""
    if row.client_id:
        return granted(row.as_caller(), reach_of(owner, policy))
    suspended = owner is not None and not owner.is_active
    return owned(row.as_caller(), as_caller(owner, roles) if owner else None, suspended=suspended)


def keys_in_use() -> dict[str, Caller]:
    """By the hash of the key."""
    rows = list(ApiKey.objects.filter(revoked_at=None))
    return {row.hash: caller for row, caller in zip(rows, key_callers(rows), strict=True)}


def keys_by_caller_id(ids: Collection[str]) -> dict[str, ApiKey]:
    """Revoked ones too. Ids that are not of keys are left out."""
    numbers = [number_in(each) for each in ids if kind_of(each) == CallerKind.KEY]
    return {f"key:{row.pk}": row for row in ApiKey.objects.filter(pk__in=numbers)}


def owner_of(key: ApiKey) -> User | None:
    return user_with_id(key.owner_id) if key.owner_id else None


def has_waiting_calls(key: ApiKey) -> bool:
    return Call.objects.filter(status__in=WAITING, caller_id=key.as_caller().id).exists()


def as_stored(actor: Caller) -> Caller:
    """With the rights that the database gives them at this moment, which a catalog may not know yet."""
    if actor.kind == CallerKind.KEY:
        found = key_callers(ApiKey.objects.filter(pk=number_in(actor.id), revoked_at=None))
    elif actor.kind == CallerKind.PERSON:
        found = [as_caller(user) for user in User.objects.filter(pk=number_in(actor.id))]
    else:
        return actor
    return found[0] if found else without_rights(actor.id, actor.name)


def page_of_keys(
    search: str, *, revoked: bool, only_grants: bool, before: int | None
) -> tuple[list[ApiKey], int | None]:
    """The newest first, and the `before` of the next page."""
    keys = ApiKey.objects.filter(revoked_at__isnull=not revoked).order_by("-id")
    if only_grants:
        keys = keys.exclude(client_id=None)
    if search:
        keys = keys.filter(
            Q(name__icontains=search) | Q(prefix__startswith=search) | Q(owner__icontains=search)
        )
    if before is not None:
        keys = keys.filter(id__lt=before)
    rows = list(keys[: PAGE_SIZE + 1])
    return rows[:PAGE_SIZE], rows[PAGE_SIZE - 1].pk if len(rows) > PAGE_SIZE else None


def key_by_id(key_id: int) -> ApiKey:
    key = ApiKey.objects.filter(pk=key_id).first()
    if key is None:
        raise NotFoundError("There is no such key.")
    return key
