"""Whom a question is about. This reads the database on the calling thread."""

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Caller, CallerKind, kind_of, local_caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.values.jsonvalues import storable
from toolhub.store.models import ApiKey, Call

ANYONE = local_caller("system:anyone", "anyone")
_NOT_YET_SEEN = ("agent:", "script:")


def caller_named(catalog: Catalog, name: str | None) -> Caller:
    """A key, a person, or a script that has called. `script:NAME` stands for one that has not."""
    if not name:
        return ANYONE
    name = storable(name)
    known = [*catalog.keys.values(), *(each for each in catalog.people.values() if each.role)]
    if found := next((each for each in known if name in each.handles), None):
        return found
    if name.startswith(_NOT_YET_SEEN):
        return local_caller(name, name.partition(":")[2])
    if ApiKey.objects.filter(name=name).exists():
        raise NotFoundError(f"The key {name!r} has been revoked, so it can call nothing.")
    latest = Call.objects.filter(caller=name).order_by("-id").values_list("caller_id", flat=True).first()
    if latest and kind_of(latest) in (CallerKind.SCRIPT, CallerKind.SYSTEM):
        return local_caller(latest, name)
    nearest = suggestion(name, (each.name for each in catalog.keys.values()))
    raise NotFoundError(f"No key, person or agent is named {name[:200]!r}.{nearest}")
