"""Plugins as operators see them, and what loaders need to know."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.catalog import Catalog
from toolhub.store.models import Plugin, PluginPath, PluginSync, Process, Revision

# What operators ask of plugins, and each process must then carry out.
SYNC_EVENTS = (
    EventKind.PLUGIN_UNLOADED,
    EventKind.PLUGIN_RELOADED,
    EventKind.PLUGIN_PATH_ADDED,
    EventKind.PLUGIN_PATH_REMOVED,
    EventKind.PLUGIN_RESCANNED,
)


@dataclass(frozen=True)
class PluginRequests:
    """What operators have asked of every loader, as of one revision."""

    revision: int
    paths: list[str]
    unloaded: dict[str, str]  # name to file
    reloads: dict[str, int]  # by file
    rows: list[Plugin]

    @property
    def last_names(self) -> dict[str, str]:
        """By file. A row has a version once its code has run, and until then only its file's name."""
        return {row.file: row.name for row in self.rows if row.present and row.version}


def plugin_requests() -> PluginRequests:
    revision = Revision.objects.get().current
    rows = list(Plugin.objects.filter(renamed_to="").order_by("present"))
    unloaded = {row.name: row.file for row in rows if row.unloaded}
    return PluginRequests(revision, added_paths(), unloaded, {row.file: row.reloads for row in rows}, rows)


def earlier_row(
    rows: Iterable[Plugin], file: str, marks: Collection[str] = (), vacated: Collection[str] = ()
) -> Plugin | None:
    """The row that a source had: its file's, or else the most like it of those whose file has left."""
    known = set(marks)
    found = [row for row in rows if row.file == file or (row.file in vacated and known & set(row.marks))]
    return max(
        found, key=lambda row: (row.file == file, row.present, len(known & set(row.marks))), default=None
    )


def added_paths() -> list[str]:
    return list(PluginPath.objects.order_by("id").values_list("path", flat=True))


def servers() -> list[Process]:
    return list(Process.objects.filter(serves=True, lease_until__gt=timezone.now()))


def servers_behind(revision: int) -> list[Process]:
    """The servers whose loaders have not yet acted on every request up to `revision`."""
    done = set(PluginSync.objects.filter(revision__gte=revision).values_list("process", flat=True))
    return [server for server in servers() if server.id not in done]


def is_known(name: str) -> bool:
    return name.isprintable() and Plugin.objects.filter(name=name).exists()


def plugin_row(name: str) -> Plugin:
    row = Plugin.objects.filter(name=name).first() if name.isprintable() else None
    if row is None:
        known = Plugin.objects.filter(renamed_to="").values_list("name", flat=True)
        raise NotFoundError(f"There is no plugin named {name[:200]!r}.{suggestion(name, known)}")
    return row


def list_plugins(catalog: Catalog) -> list[dict[str, Any]]:
    rows = Plugin.objects.filter(renamed_to="")
    return [_describe(row, catalog) for row in sorted(rows, key=lambda row: row.name)]


def find_plugin(name: str, catalog: Catalog) -> dict[str, Any]:
    return _describe(plugin_row(name), catalog)


def _describe(row: Plugin, catalog: Catalog) -> dict[str, Any]:
    now = timezone.now()
    entries = [entry for name in row.tools if (entry := catalog.tools.get(name))]
    missing = {entry.name: (entry.declaration or {}).get("needs_setup") for entry in entries}
    return {
        "name": row.name,
        "version": row.version,
        "description": row.description,
        "file": row.file,
        "status": _status(row, is_loaded=not entries or any(entry.loaded for entry in entries)),
        "enabled": row.switch.read(now) is not False,
        "switched_by": row.switched_by or None,
        "switched_at": row.switched_at,
        "until": row.switch.reverts_at(now),
        "tools": row.tools,
        "needs_setup": {name: text for name, text in missing.items() if text},
        "shadowed": row.shadowed,
        "error": row.error or None,
    }


def _status(row: Plugin, *, is_loaded: bool) -> str:
    if not row.present:
        return "missing"
    if row.unloaded:
        return "unloaded"
    if row.error:
        return "stale" if row.digest and is_loaded else "broken"
    return "loaded" if row.digest and is_loaded else "not loaded"
