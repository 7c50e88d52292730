"""Adding and changing upstreams, and accepting their definitions, for every process on the database."""

import json
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from toolhub.core.errors import InvalidInputError, UnavailableError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.tools.access import Ask
from toolhub.core.upstreams.import_record import ImportRecord
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.core.upstreams.targets import SIGN_IN_FIELDS, Target, checked_name, checked_target
from toolhub.runtime.controls.groups import switch_provider
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams.service import catch_up, pool_of
from toolhub.store.models import ApiKey
from toolhub.store.queries import upstreams as queries
from toolhub.store.queries.plugins import servers
from toolhub.store.queries.upstreams import Described
from toolhub.store.transaction import Transaction
from toolhub.store.writes import pins, switches
from toolhub.store.writes import upstreams as writes

_APPLY_SECONDS = 10


def list_upstreams(hub: Hub, actor: Caller) -> list[Described]:
    actor.require(Permission.READ)
    return [each for each in hub.read(queries.list_upstreams) if actor.reaches(each["name"])]


def describe_upstream(hub: Hub, actor: Caller, name: str) -> Described:
    _authorise(hub, actor, Permission.READ, name)
    return hub.read(lambda: queries.describe_upstream(name, hub.refresh()))


def add_upstream(
    hub: Hub,
    actor: Caller,
    name: str,
    target: Target,
    *,
    enabled: bool = True,
    auto_accept: bool = False,
    imported: ImportRecord | None = None,
    ask: Ask | None = None,
    at_least: bool = False,
) -> None:
    """It is kept even if it cannot be reached. Only the command line may pass a target that is a command.

    `ask` is for its namespace, and holds before any tool arrives. With `at_least` it loosens nothing.
    """
    actor.require_over(Permission.ADMINISTER)
    checked_name(name)
    columns = _columns(hub, name, target) | {"imported": imported and imported.model_dump()}

    def write(tx: Transaction) -> None:
        writes.add(tx, name, columns, enabled, auto_accept)
        if ask:
            switches.set_ask(tx, name, ask, at_least=at_least)

    hub.commit(actor, write)


def retarget(hub: Hub, actor: Caller, name: str, target: Target, ask: Ask | None = None) -> None:
    actor.require_over(Permission.ADMINISTER)
    columns = _columns(hub, name, target)
    row = hub.read(lambda: queries.upstream_row(name))
    if hub.vault.unseal_or_empty(row.sealed) == target.to_seal:
        columns["sealed"] = row.sealed  # sealing it again would pass for a change

    def write(tx: Transaction) -> None:
        writes.retarget(tx, name, columns)
        if ask:
            switches.set_ask(tx, name, ask)

    hub.commit(actor, write)


def changed_target(
    hub: Hub,
    name: str,
    url: str | None,
    headers: dict[str, str] | None,
    transport: str | None,
    **sign_in: str | None,
) -> Target:
    """What is None stays, but no stored credential follows a new URL: that would hand it to its owner."""
    row = hub.read(lambda: queries.upstream_row(name))
    if row.transport == "stdio":
        raise InvalidInputError(
            f"{name!r} runs a program, so only `toolhub upstream add --replace` changes it."
        )
    stored = hub.vault.unseal(row.sealed) if url is None else hub.vault.unseal_or_empty(row.sealed)
    kept = stored if url in (None, stored.get("url")) else {"url": url, "auth": row.auth}
    given: dict[str, Any] = {"transport": transport or row.transport, "headers": headers, **sign_in}
    given = {field: value for field, value in given.items() if value is not None}
    return checked_target(**_still_fitting(kept, given) | given)


def _still_fitting(kept: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A secret is for one client, and a sign-in takes the place of the Authorization header."""
    if given.get("auth", kept.get("auth", Auth.HEADERS)) == Auth.HEADERS:
        return {field: value for field, value in kept.items() if field not in SIGN_IN_FIELDS}
    others = {name: text for name, text in kept.get("headers", {}).items() if name.lower() != "authorization"}
    is_same_client = given.get("oauth_client_id") in (None, kept.get("oauth_client_id"))
    return kept | {"headers": others} | ({} if is_same_client else {"oauth_client_secret": ""})


def change_address(
    hub: Hub,
    actor: Caller,
    name: str,
    url: str | None,
    headers: dict[str, str] | None,
    transport: str | None,
    **sign_in: str | None,
) -> None:
    actor.require_over(Permission.ADMINISTER)
    retarget(hub, actor, name, changed_target(hub, name, url, headers, transport, **sign_in))


def reconnect(hub: Hub, actor: Caller, name: str) -> None:
    """Replace every connection. Calls that are running finish on the old one."""
    _authorise(hub, actor, Permission.OPERATE, name)
    hub.commit(actor, lambda tx: writes.reconnect(tx, name))


def switch_upstream(hub: Hub, actor: Caller, name: str, enabled: bool, seconds: float | None = None) -> None:
    switch_provider(hub.database, actor, f"upstream:{name}", enabled, seconds)


def accept(hub: Hub, actor: Caller, name: str, reviewed: Mapping[str, str]) -> None:
    """`reviewed` maps each tool to the digest of the definition that the operator saw."""
    _authorise(hub, actor, Permission.OPERATE, name)
    hub.commit(actor, lambda tx: pins.accept(tx, name, reviewed))
    _await_servers(hub, name)


def set_auto_accept(hub: Hub, actor: Caller, name: str, on: bool) -> None:
    """Turning it on also accepts what needs review now."""
    _authorise(hub, actor, Permission.OPERATE, name)
    hub.commit(actor, lambda tx: writes.set_auto_accept(tx, name, on))
    _await_servers(hub, name)


def remove_upstream(hub: Hub, actor: Caller, name: str) -> None:
    actor.require_over(Permission.ADMINISTER)
    hub.commit(actor, lambda tx: writes.remove(tx, name))
    _await_servers(hub, name)


def await_connection(hub: Hub, names: Collection[str], seconds: float) -> None:
    """Wait until the servers have tried to connect. With no server running, this process tries."""
    deadline = time.monotonic() + seconds
    names = [
        each["name"] for each in hub.read(lambda: queries.list_upstreams(name__in=names)) if each["enabled"]
    ]
    is_alone = bool(names) and not _servers(hub)
    if is_alone:
        hub.membership.join()
        pool_of(hub).connect(names)
    own = [hub.membership.process.id] if is_alone else []
    for name in names:
        _await(hub, name, own, deadline, connected=True)


def _authorise(hub: Hub, actor: Caller, permission: Permission, name: str) -> None:
    actor.require_over(permission, name)
    if not actor.reaches(None):  # or a later "Did you mean" would offer any upstream
        hub.read(lambda: queries.visible_upstream(actor, name))


def _await_servers(hub: Hub, name: str) -> None:
    """So that a call made next finds the change. The change holds even if that cannot be seen."""
    with suppress(UnavailableError):
        catch_up(hub)
        _await(hub, name, [], time.monotonic() + _APPLY_SECONDS, connected=False)


def _await(hub: Hub, name: str, own: list[str], deadline: float, *, connected: bool) -> None:
    while time.monotonic() < deadline:
        if hub.read(lambda: queries.is_applied(name, own or _servers(hub), connected=connected)):
            return
        time.sleep(0.02)


def _servers(hub: Hub) -> list[str]:
    return [each.id for each in hub.read(servers) if not hub.membership.is_dead(each)]


def realm_of(hub: Hub, name: str, target: Target) -> str:
    """A new client secret or header is not part of it, so rotating one signs nobody out."""
    if target.auth == Auth.HEADERS:
        return ""
    parts = [name, target.url, target.auth, target.oauth_client_id, sorted(target.oauth_scope.split())]
    return hub.vault.keyed_hash(json.dumps(parts).encode())


def _columns(hub: Hub, name: str, target: Target) -> dict[str, Any]:
    refuse_loop(hub, target)
    return {
        "transport": target.transport,
        "sealed": hub.vault.seal(target.to_seal),
        "address": target.address,
        "credential_names": target.credential_names,
        "auth": target.auth.value,
        "oauth_client_id": target.oauth_client_id,
        "oauth_scope": target.oauth_scope,
        "realm": realm_of(hub, name, target),
    }


def refuse_loop(hub: Hub, target: Target) -> None:
    """A client's file often lists the hub itself, beside the servers that it is to govern."""
    texts = [*target.headers.values(), *target.env.values(), *target.command]
    prefixes = hub.read(lambda: list(ApiKey.objects.values_list("prefix", flat=True)))
    if any(prefix in text for prefix in prefixes if prefix for text in texts):
        raise InvalidInputError("It carries a key of this hub, and a hub cannot be its own upstream.")
