"""Whom a question is about. This reads the database on the calling thread."""

from django.db.models import Q

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Caller, CallerKind, kind_of, local_caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.visible import visible_keys
from toolhub.core.values.jsonvalues import storable
from toolhub.store.models import ApiKey, Call

ANYONE = local_caller("system:anyone", "anyone")
_NOT_YET_SEEN = ("agent:", "script:")


def caller_named(catalog: Catalog, asker: Caller, name: str | None) -> Caller:
    """A key, a person, or a script that has called. `script:NAME` stands for one that has not."""
    if not name:
        return ANYONE
    name = storable(name)
    known = [*catalog.keys.values(), *(each for each in catalog.people.values() if each.role)]
    if found := next((each for each in known if name in each.handles), None):
        return found
    owners = {each.id for each in catalog.people.values() if name in each.handles}
    if key := next((each for each in visible_keys(catalog, asker) if each.owner_id in owners), None):
        raise NotFoundError(
            f"{key.owner!r} cannot call in person. Ask about a key of theirs, such as {key.name!r}."
        )
    if name.startswith(_NOT_YET_SEEN):
        return (_last_to_call(catalog, name) if "/" in name else None) or _not_yet_seen(name)
    revoked = (row.as_caller() for row in ApiKey.objects.exclude(revoked_at=None))
    if key := next((each for each in revoked if name in each.handles), None):
        raise NotFoundError(f"The key {key.name!r} has been revoked, so it can call nothing.")
    found = _last_to_call(catalog, name)
    if found and not found.is_remote:
        return found
    if found and found.kind == CallerKind.PERSON and found.role is None:
        raise NotFoundError(f"{found.name!r} has been suspended or removed, and can call nothing.")
    nearest = suggestion(name, (each.name for each in visible_keys(catalog, asker)))
    raise NotFoundError(f"No key, person or agent is named {name[:200]!r}.{nearest}")


def _not_yet_seen(qualified_name: str) -> Caller:
    return local_caller(qualified_name, qualified_name.partition(":")[2])


def _last_to_call(catalog: Catalog, name: str) -> Caller | None:
    calls = Call.objects.filter(Q(caller_id=name) if kind_of(name) else Q(caller=name))
    latest = calls.order_by("-id").values_list("caller_id", "caller").first()
    return catalog.caller(*latest) if latest else None
