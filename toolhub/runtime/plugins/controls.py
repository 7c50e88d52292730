"""Creating, loading, reloading and unloading plugins, in every server that shares the database."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from toolhub.builtin.plugin import BUILTIN
from toolhub.core.errors import InvalidInputError, UnavailableError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.tools.template import create_plugin_template
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins import discovery
from toolhub.runtime.plugins.public import load_default_plugins
from toolhub.runtime.plugins.sources import BuiltinSource
from toolhub.store.models import Process
from toolhub.store.queries import plugins as queries
from toolhub.store.transaction import Transaction
from toolhub.store.writes import plugins as writes

_SERVER_SECONDS = 60
Described = dict[str, Any]


def current_plugins(hub: Hub) -> list[Described]:
    """What the running servers hold or, with none, what one would."""
    if not (hub.serves or _alive(hub, queries.servers)):
        load_default_plugins(hub)
    return hub.read(lambda: queries.list_plugins(hub.refresh()))


def create_plugin(hub: Hub, actor: Caller, name: str) -> Path:
    """Write a new file in the project's folder. A server that watches the folder has loaded it on return."""
    actor.require_over(Permission.ADMINISTER)
    source, folder = create_plugin_template(name), discovery.project_folder()
    file = folder / f"{name}.py"
    if not os.path.lexists(file) and (owner := _owner_of(hub, name, folder)):
        raise InvalidInputError(f"There is a plugin named {name!r} already ({owner}). Choose another name.")
    try:
        folder.mkdir(exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(source)
    except OSError as error:
        raise InvalidInputError(
            f"Cannot create {error.filename}: {error.strerror}. Nothing was changed."
        ) from None
    _request(hub, actor, lambda tx: writes.rescan(tx, str(file)))
    return file


def load_path(hub: Hub, actor: Caller, given: str) -> list[Described]:
    """Remember a file, package or folder, and give the plugins that are found there."""
    actor.require_over(Permission.ADMINISTER)
    path = discovery.checked_path(given)
    discovery.refuse_workspace(path)
    files = [str(each) for each in discovery.plugins_in([path])]
    if not files:
        raise InvalidInputError(f"{path} holds no plugin: no Python file, and no package.")
    _request(hub, actor, lambda tx: writes.add_path(tx, str(path), files))
    real = set(map(os.path.realpath, files))
    return [each for each in current_plugins(hub) if os.path.realpath(each["file"]) in real]


def forget_path(hub: Hub, actor: Caller, given: str) -> None:
    actor.require_over(Permission.ADMINISTER)
    path = discovery.absolute(given)
    _request(hub, actor, lambda tx: writes.remove_path(tx, str(path)))


def reload_plugin(hub: Hub, actor: Caller, name: str) -> Described:
    """Import it again, even if it is unchanged or was unloaded."""
    return _change(hub, actor, name, writes.reload)


def unload_plugin(hub: Hub, actor: Caller, name: str) -> Described:
    """Withdraw its tools, and leave its file alone until it is reloaded."""
    return _change(hub, actor, name, writes.unload)


def remove_plugin(hub: Hub, actor: Caller, name: str) -> None:
    """Take a plugin whose file is gone off the list. If it comes back, it starts switched on."""
    actor.require_over(Permission.ADMINISTER)
    current_plugins(hub)  # with no server, nothing may have missed its file yet
    hub.commit(actor, lambda tx: writes.forget(tx, name))


def _change(hub: Hub, actor: Caller, name: str, write: Callable[[Transaction, str], None]) -> Described:
    actor.require_over(Permission.ADMINISTER)
    if not hub.read(lambda: queries.is_known(name)):
        current_plugins(hub)  # with no server, nothing may have read its file yet
    before = hub.read(lambda: queries.find_plugin(name, hub.catalog))
    _request(hub, actor, lambda tx: write(tx, name))
    return _successor(before, current_plugins(hub))


def _successor(before: Described, plugins: list[Described]) -> Described:
    """The new code may give the plugin another name, or the file may be gone."""
    same_file = [each for each in plugins if each["file"] == before["file"] and each["status"] != "missing"]
    same_name = [each for each in plugins if each["name"] == before["name"]]
    return next(iter(same_file + same_name), before | {"status": "missing", "tools": []})


def _owner_of(hub: Hub, name: str, folder: Path) -> str | None:
    """The plugin that a new file of this name would put out of use, or be put out of use by."""
    if name == BUILTIN:
        return BuiltinSource.file
    known = [
        each["file"] for each in hub.read(lambda: queries.list_plugins(hub.catalog)) if each["name"] == name
    ]
    files = [*known, str(folder / name / discovery.PACKAGE_FILE)]
    return next((file for file in files if not os.path.isabs(file) or os.path.exists(file)), None)


def _request(hub: Hub, actor: Caller, write: Callable[[Transaction], None]) -> None:
    """Store a request, and wait until every running server has carried it out."""

    def store(tx: Transaction) -> int:
        before = tx.revision
        write(tx)
        return tx.revision if tx.revision > before else 0

    revision, deadline = hub.commit(actor, store), time.monotonic() + _SERVER_SECONDS
    while revision and (behind := _alive(hub, lambda: queries.servers_behind(revision))):
        if time.monotonic() > deadline:
            raise UnavailableError(f"The change is stored, but {behind[0]} has not carried it out yet.")
        time.sleep(0.03)


def _alive(hub: Hub, query: Callable[[], list[Process]]) -> list[Process]:
    servers = hub.read(query)
    alive = [each for each in servers if not hub.membership.is_dead(each)]
    if len(alive) < len(servers):
        hub.tidy()
    return alive
