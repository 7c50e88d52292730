"""Switches over many tools at once: a namespace, a plugin or an upstream, or the whole hub."""

from pydantic import BaseModel

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog, Pause
from toolhub.core.tools.access import Ask
from toolhub.core.values.fields import Flag, Name, Prose, checking
from toolhub.runtime.controls.tools import checked_duration
from toolhub.runtime.database import Database
from toolhub.store.transaction import Transaction
from toolhub.store.writes import switches, tools


class _NamespaceChange(BaseModel):
    name: Name
    enabled: Flag | None
    description: Prose | None
    ask: Ask | None


class _Pause(BaseModel):
    reason: Prose


def known_namespaces(catalog: Catalog) -> set[str]:
    return {entry.settings.namespace for entry in catalog.tools.values() if entry.declaration} | {
        *catalog.namespaces
    }


def _require_known(database: Database, actor: Caller, name: str) -> None:
    if name not in (known := known_namespaces(database.refresh())):
        hint = suggestion(name, filter(actor.reaches, known))
        raise NotFoundError(f"There is no namespace named {name[:200]!r}.{hint}")


def change_namespace(
    database: Database,
    actor: Caller,
    name: str,
    *,
    enabled: bool | None = None,
    description: str | None = None,
    ask: Ask | None = None,
    seconds: float | None = None,
    then_opposite: bool = False,
    create: bool = False,
) -> None:
    """Without `create`, an unknown name is an error: a typo must not pass for a switch."""
    actor.require_over(Permission.OPERATE, name)
    if not create:
        _require_known(database, actor, name)
    with checking("The namespace"):
        change = _NamespaceChange(name=name, enabled=enabled, description=description, ask=ask)
    seconds = checked_duration(seconds, enabled is not None)

    def write(tx: Transaction) -> None:
        switches.change_namespace(tx, name, enabled, change.description, seconds, then_opposite=then_opposite)
        if change.ask:
            switches.set_ask(tx, name, change.ask)

    database.commit(actor, write)


def set_ask(database: Database, actor: Caller, name: str, ask: Ask, *, only_from: Ask | None = None) -> Ask:
    """Gives what it asked for before. With `only_from`, as for an Undo, any other is left alone."""
    actor.require_over(Permission.OPERATE, name)
    _require_known(database, actor, name)

    def write(tx: Transaction) -> Ask:
        before = switches.ask_of(name)
        if only_from in (None, before):
            switches.set_ask(tx, name, ask)
        return before

    return database.commit(actor, write)


def remove_namespace(database: Database, actor: Caller, name: str) -> None:
    """Delete a namespace that no tool is in, with its switch, its description and its ask."""
    actor.require_over(Permission.OPERATE, name)
    _require_known(database, actor, name)
    database.commit(actor, lambda tx: tools.remove_namespace(tx, name))


def switch_provider(
    database: Database, actor: Caller, provider: str, enabled: bool, seconds: float | None = None
) -> switches.Step:
    """`provider` is `plugin:NAME` or `upstream:NAME`. The answer is for `undo_provider_switch`."""
    actor.require_over(Permission.ADMINISTER)
    seconds = checked_duration(seconds, True)
    return database.commit(actor, lambda tx: switches.switch_provider(tx, provider, enabled, seconds))


def undo_provider_switch(database: Database, actor: Caller, provider: str, step: switches.Step) -> bool:
    actor.require_over(Permission.ADMINISTER)
    return database.commit(actor, lambda tx: switches.undo_provider_switch(tx, provider, step))


def pause(database: Database, actor: Caller, reason: str = "") -> Pause:
    actor.require_over(Permission.OPERATE)
    with checking("The pause"):
        checked = _Pause(reason=reason.strip())
    return database.commit(actor, lambda tx: switches.pause(tx, checked.reason)).as_pause()


def resume(database: Database, actor: Caller) -> None:
    actor.require_over(Permission.OPERATE)
    database.commit(actor, switches.resume)
