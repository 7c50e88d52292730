"""Signing the hub or a person in to an upstream, and out again."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from django.utils import timezone

from toolhub.core.errors import ForbiddenError, InvalidInputError, NotFoundError, UnavailableError
from toolhub.core.policy.callers import Caller, CallerKind, Permission, id_of_person
from toolhub.core.policy.catalog import Catalog
from toolhub.core.upstreams.sign_ins import HUB, Browser, sign_in_path
from toolhub.runtime.hub import Hub
from toolhub.runtime.origin import origin
from toolhub.runtime.upstreams.controls import await_connection
from toolhub.store.models import SignInStep, Upstream
from toolhub.store.queries.sign_ins import described_sign_ins
from toolhub.store.queries.upstreams import upstream_row, visible_upstream
from toolhub.store.writes import sign_ins as writes

T = TypeVar("T")
_PATIENCE_SECONDS = 5


def link_for(hub: Hub, actor: Caller, name: str) -> str:
    """The page at which to sign in. For an actor who is nobody, it is for whoever opens it."""
    catalog = hub.refresh()
    sign_ins = catalog.sign_ins.get(name)
    if sign_ins and sign_ins.per_person and _reaches(catalog, actor, name):
        return origin() + sign_in_path(name, actor.person_id)
    _row_for(hub, actor, name, HUB)
    return origin() + sign_in_path(name, HUB)


def own_sign_ins(hub: Hub, actor: Caller) -> list[dict[str, Any]]:
    """The upstreams that this person has signed in to, or could call if they did."""
    catalog = hub.catalog
    names = [name for name, each in catalog.sign_ins.items() if each.per_person]
    own = hub.read(lambda: described_sign_ins(owner=actor.id)) if names else []
    found = {each["upstream"]: each for each in own}
    return [
        found.get(name, {"upstream": name, "status": "signed_out"})
        | {"can_sign_in": can_sign_in, "lists_tools": catalog.sign_ins[name].lister == actor.id}
        for name in sorted(names, key=str.casefold)
        if (can_sign_in := _could_call(catalog, actor, name)) or name in found
    ]


def describe(hub: Hub, actor: Caller, name: str, owner: str) -> dict[str, Any]:
    """What the page says before someone signs in."""
    row = _row_for(hub, actor, name, owner)
    stored = hub.read(lambda: described_sign_ins(upstream=row, owner=owner))
    return {"name": name, "address": row.address, "sign_in": next(iter(stored), None)}


def start(hub: Hub, actor: Caller, name: str, owner: str, browser: Browser) -> str:
    """Where to send the browser."""
    from toolhub.runtime.upstreams.oauth import flows

    wanted = (describe(hub, actor, name, owner)["sign_in"] or {}).get("wanted_scope", "")
    if not ((sign_ins := hub.catalog.sign_ins.get(name)) and sign_ins.lister):
        await_connection(hub, [name], _PATIENCE_SECONDS)  # its 401 may be all that says where to sign in
    row = _row_for(hub, actor, name, owner)
    return _run(hub, flows.start(hub.database, actor, row, owner, wanted, browser))


def unfinished(hub: Hub, actor: Caller, state: str) -> tuple[str, str]:
    """The upstream's name and the owner of the sign-in that a provider's answer is about."""
    state_hash = hub.vault.keyed_hash(state.encode(errors="replace"))
    steps = SignInStep.objects.filter(state_hash=state_hash, expires_at__gt=timezone.now())
    if (step := hub.read(steps.values_list("upstream__name", "person").first)) is None:
        raise InvalidInputError("This sign-in took too long, or the upstream has changed since. Start again.")
    name, owner = step[0], id_of_person(step[1]) if step[1] else HUB
    if not (actor.may(Permission.ADMINISTER) if owner == HUB else owner == actor.id):
        raise ForbiddenError("Someone else started this sign-in, so nothing was stored.")
    return name, owner


def finish(hub: Hub, actor: Caller, name: str, owner: str, callback_url: str, browser: Browser) -> bool:
    """False when an earlier callback had finished it."""
    from toolhub.runtime.upstreams.oauth import flows

    row = _row_for(hub, actor, name, owner)
    is_new = _run(hub, flows.finish(hub.database, actor, row, owner, callback_url, browser))
    if (sign_ins := hub.catalog.sign_ins.get(name)) and sign_ins.lister == owner:
        await_connection(hub, [name], _PATIENCE_SECONDS)  # so that a call made next finds the tools
    return is_new


def sign_out(hub: Hub, actor: Caller, name: str, person: str | None) -> bool:
    """End a person's sign-in, or with None the hub's. Says whether the provider revoked its tokens too."""
    from toolhub.runtime.upstreams.oauth import flows

    found = hub.read(lambda: described_sign_ins(upstream__name=name, person__username=person))
    if not (actor.kind == CallerKind.PERSON and person == actor.name):
        actor.require_over(Permission.ADMINISTER)
        hub.read(lambda: upstream_row(name))
    if not found:
        raise NotFoundError(f"{person or 'The hub'} is not signed in to {name[:100]!r}.")
    row, owner, revoked = hub.read(lambda: upstream_row(name)), found[0]["owner"], False
    with suppress(UnavailableError):  # what was stored under another secret key cannot be revoked
        revoked = _run(hub, flows.sign_out(hub.database, actor, row, owner))
    hub.commit(actor, lambda tx: writes.sign_out(tx, row.realm, owner, serial=found[0]["serial"]))
    return revoked


def _row_for(hub: Hub, actor: Caller, name: str, owner: str) -> Upstream:
    """The upstream, if this actor may sign this owner in to it."""
    catalog = hub.catalog
    sign_ins = catalog.sign_ins.get(name)
    if owner == HUB:
        actor.require_over(Permission.ADMINISTER)
        row = hub.read(lambda: visible_upstream(actor, name))
        if sign_ins is None:
            raise InvalidInputError(f"{name!r} takes no sign-in until its auth is oauth or oauth-per-person.")
        if sign_ins.per_person:
            raise InvalidInputError(
                f"Each person signs in to {name!r} for themselves, on their account page."
            )
        return row
    if owner != actor.id:
        raise ForbiddenError(f"This link is for someone else, and you are logged in as {actor.name}.")
    if not (sign_ins and sign_ins.per_person and _could_call(catalog, actor, name)):
        raise NotFoundError(f"There is no server named {name[:100]!r} for you to sign in to.")
    return hub.read(lambda: upstream_row(name))


def _could_call(catalog: Catalog, person: Caller, name: str) -> bool:
    """Someone with no role reaches what their keys do."""
    keys = (key for key in catalog.keys.values() if key.owner_id == person.id)
    return _reaches(catalog, person, name) or any(_reaches(catalog, key, name) for key in keys)


def _reaches(catalog: Catalog, caller: Caller, name: str) -> bool:
    """An operator may have moved some of its tools to another namespace."""
    tools = (each for each in catalog.tools.values() if each.provider == f"upstream:{name}")
    return caller.role is not None and (
        caller.reaches(name) or any(caller.reaches(each.settings.namespace) for each in tools)
    )


def _run(hub: Hub, work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, hub.loop).result()
