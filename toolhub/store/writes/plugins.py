"""What operators ask of plugins."""

from collections.abc import Collection

from toolhub.core.errors import InUseError, NotFoundError
from toolhub.core.history.kinds import EventKind
from toolhub.store.models import Plugin, PluginPath
from toolhub.store.queries.plugins import plugin_row
from toolhub.store.transaction import Transaction


def unload(tx: Transaction, name: str) -> None:
    row = plugin_row(name)
    if not row.unloaded:
        row.unloaded = True
        row.save(update_fields=["unloaded"])
        tx.record(EventKind.PLUGIN_UNLOADED, name, {"unloaded": False}, {"unloaded": True})


def reload(tx: Transaction, name: str) -> None:
    row = plugin_row(name)
    change = ({"unloaded": True}, {"unloaded": False}) if row.unloaded else ()
    row.unloaded = False
    row.reloads += 1
    row.save(update_fields=["unloaded", "reloads"])
    tx.record(EventKind.PLUGIN_RELOADED, name, *change)


def forget(tx: Transaction, name: str) -> None:
    """Drop what was kept for the return of a plugin whose file is gone."""
    row = plugin_row(name)
    if row.present:
        raise InUseError(f"The plugin {name!r} is still there ({row.file}). Unload it, or delete its file.")
    before = {"file": row.file, "enabled": row.switch.read(tx.now) is not False, "unloaded": row.unloaded}
    tx.record(EventKind.PLUGIN_FORGOTTEN, name, before=before)
    delete_row(row)


def delete_row(row: Plugin) -> None:
    Plugin.objects.filter(renamed_to=row.name).delete()
    row.delete()


def add_path(tx: Transaction, path: str, files: Collection[str]) -> None:
    """Remember a path. Those of its `files` that were unloaded, or are broken, get another try."""
    if PluginPath.objects.get_or_create(path=path)[1]:
        tx.record(EventKind.PLUGIN_PATH_ADDED, path)
    else:
        rescan(tx, path)
    for row in Plugin.objects.filter(file__in=files):
        if row.unloaded or row.error:
            reload(tx, row.name)


def rescan(tx: Transaction, path: str) -> None:
    """Ask every loader to look at the files now, since something is new at `path`."""
    tx.record(EventKind.PLUGIN_RESCANNED, path)


def remove_path(tx: Transaction, path: str) -> None:
    if not PluginPath.objects.filter(path=path).delete()[0]:
        raise NotFoundError(f"{path[:500]!r} is not among the added plugin paths.")
    tx.record(EventKind.PLUGIN_PATH_REMOVED, path)
