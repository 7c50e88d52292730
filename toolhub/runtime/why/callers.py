"""Whom a question is about. This reads the database on the calling thread."""

from django.contrib.auth.models import User

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.values.jsonvalues import storable
from toolhub.store.models import ApiKey, Call
from toolhub.store.queries.people import caller_for

ANYONE = Caller("anyone:", "anyone")
_AGENT = "agent:"


def caller_named(catalog: Catalog, name: str | None) -> Caller:
    """A key, a person, or a script or an agent that has called. `agent:NAME` stands for one that has not."""
    if not name:
        return ANYONE
    name, keys = storable(name), {key.name: key for key in catalog.keys.values()}
    if name in keys:
        return keys[name]
    if (user := User.objects.filter(username=name).first()) and (person := caller_for(user)):
        return person
    if name.startswith(_AGENT):
        return Caller(name, name.removeprefix(_AGENT))
    if ApiKey.objects.filter(name=name).exists():
        raise NotFoundError(f"The key {name!r} has been revoked, so it can call nothing.")
    latest = Call.objects.filter(caller=name).order_by("-id").values_list("caller_id", flat=True).first()
    if latest and not latest.startswith("user:"):
        return Caller(latest, name)
    raise NotFoundError(f"No key, person or agent is named {name[:200]!r}.{suggestion(name, keys)}")


def is_remote(caller: Caller) -> bool:
    """Keys and people call through a server, which has no script's tools."""
    return caller.id.startswith(("key:", "user:"))
