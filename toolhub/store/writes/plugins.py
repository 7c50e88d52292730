"""What loaders found, and what operators ask of them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path

from toolhub.core.errors import NotFoundError
from toolhub.core.history.kinds import EventKind
from toolhub.store.models import Plugin, PluginPath, PluginSync, Process, Provision
from toolhub.store.queries.plugins import plugin_row, servers
from toolhub.store.transaction import Transaction


@dataclass
class Finding:
    """One source of a plugin, as a loader left it. Code that was never imported has no name."""

    file: str
    name: str = ""
    version: str = ""
    description: str = ""
    digest: str = ""
    error: str = ""
    tools: list[str] = field(default_factory=list)
    shadowed: list[dict[str, str]] = field(default_factory=list)


def report(
    tx: Transaction, findings: Sequence[Finding], gone: Collection[str], *, complete: bool, served: int | None
) -> None:
    """Bring the rows up to date. `served` is the revision that a server acted on; a script has none."""
    rows = {row.name: row for row in Plugin.objects.all()}
    # A command cannot see the last good version that a server still runs, so the server's word stands.
    defers = served is None and bool(servers())
    names = _row_names(findings, rows.values())
    for finding in findings:
        name = names[finding.file]
        row = rows.pop(name, None) or Plugin(name=name)
        if not (defers and row.served and row.present):
            _update(tx, row, finding, served=served is not None)
    for row in rows.values():
        if row.present and not (defers and row.served):
            provided = Provision.objects.filter(tool__provider=f"plugin:{row.name}")
            if row.file in gone or row.file in names or (complete and not provided.exists()):
                _remove(tx, row)
    if served is not None and Process.objects.filter(pk=tx.process).exists():
        PluginSync.objects.update_or_create(process_id=tx.process, defaults={"revision": served})


def _row_names(findings: Sequence[Finding], rows: Collection[Plugin]) -> dict[str, str]:
    """A nameless source keeps the name that it last had, or else takes its file's."""
    names = {each.file: each.name for each in findings if each.name}
    for row in sorted(rows, key=lambda row: not row.present):
        if row.name not in names.values() and any(each.file == row.file for each in findings):
            names.setdefault(row.file, row.name)
    for finding in findings:
        if finding.file not in names:
            stem = Path(finding.file).name.removesuffix(".py").split(" = ")[0].removeprefix("entry point ")
            stem = re.sub(r"[^\w.-]+", "-", stem).strip(".") or "plugin"  # it goes into addresses
            options = chain([stem], (f"{stem}-{number}" for number in count(2)))
            names[finding.file] = next(each for each in options if each not in names.values())
    return names


def _update(tx: Transaction, row: Plugin, finding: Finding, *, served: bool) -> None:
    found = asdict(finding) | {"name": row.name, "present": True}
    if not finding.name:
        del found["version"], found["description"]
    changed = {key: value for key, value in found.items() if getattr(row, key) != value}
    before = {key: getattr(row, key) for key in changed} if row.pk else None
    for key, value in changed.items():
        setattr(row, key, value)
    row.served = served
    row.save()
    if changed:
        kind = EventKind.PLUGIN_LOADED if row.digest else EventKind.PLUGIN_STOPPED
        tx.record(EventKind.PLUGIN_FAILED if row.error else kind, row.name, before, changed)


def _remove(tx: Transaction, row: Plugin) -> None:
    tx.record(EventKind.PLUGIN_REMOVED, row.name, before={"file": row.file, "tools": row.tools})
    if row.enabled is None and not row.unloaded:
        row.delete()
        return
    row.present = False
    row.digest = ""
    row.error = ""
    row.tools = []
    row.shadowed = []
    row.save()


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
