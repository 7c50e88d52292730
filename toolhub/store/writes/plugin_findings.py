"""What loaders found. A plugin's switch follows it when its file or its name changes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.catalog import Switch
from toolhub.store.models import Plugin, PluginSync, Process, Provision
from toolhub.store.queries.plugins import earlier_row, servers
from toolhub.store.transaction import Transaction
from toolhub.store.writes import switches
from toolhub.store.writes.plugins import delete_row


@dataclass
class Finding:
    """One source of a plugin, as a loader left it. Code that was never imported has no name."""

    file: str
    marks: list[str]
    name: str = ""
    version: str = ""
    description: str = ""
    digest: str = ""
    error: str = ""
    tools: list[str] = field(default_factory=list)
    shadowed: list[dict[str, str]] = field(default_factory=list)


def report(
    tx: Transaction,
    findings: Sequence[Finding],
    gone: Collection[str],
    vacated: Collection[str],
    *,
    complete: bool,
    served: int | None,
) -> None:
    """Bring the rows up to date. `served` is the revision that a server acted on; a script has none."""
    names = follow_renames(tx, findings, vacated, serves=served is not None)
    rows = {row.name: row for row in Plugin.objects.all()}
    defers = _defers(served is not None)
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


def follow_renames(
    tx: Transaction, findings: Sequence[Finding], vacated: Collection[str], *, serves: bool
) -> dict[str, str]:
    """Give each file its row's name. Where that is another than before, the switch goes with it."""
    rows = {row.name: row for row in Plugin.objects.all()}
    names = _row_names(findings, list(rows.values()), vacated)
    unclaimed = [row for row in rows.values() if row.name not in names.values()]
    # All are chosen before any is changed, since two files may have swapped names.
    moves = []
    for finding in findings:
        new = rows.get(names[finding.file]) or Plugin(name=names[finding.file])
        if new.present and new.file == finding.file:
            old = earlier_row([row for row in unclaimed if row.present], finding.file)
        elif new.pk and not new.renamed_to:
            old = earlier_row(rows.values(), finding.file)
        else:
            old = earlier_row(rows.values(), finding.file) or earlier_row(
                unclaimed, finding.file, finding.marks, vacated
            )
        if old and old is not new and old.enabled is not None:
            moves.append((old, old.switch, new, finding.file))
    for old, switch, new, file in moves:
        _pass_switch(tx, old, switch, new)
        if not (old.served and old.present and _defers(serves)):
            Plugin.objects.filter(pk=new.pk).update(file=file, present=True, renamed_to="")
            if old in unclaimed and not old.unloaded:
                _retire(tx, old, new)
                unclaimed.remove(old)
    return names


def _defers(serves: bool) -> bool:
    """A command cannot see the last good version that a server still runs, so the server's word stands."""
    return not serves and bool(servers())


def _row_names(
    findings: Sequence[Finding], rows: Sequence[Plugin], vacated: Collection[str]
) -> dict[str, str]:
    """A nameless source keeps the name that it last had, or else takes its file's."""
    names = {each.file: each.name for each in findings if each.name}
    for finding in findings:
        if finding.file not in names:
            free = [row for row in rows if row.name not in names.values()]
            row = earlier_row(free, finding.file, finding.marks, vacated)
            if row and (row.file == finding.file or row.has_settings):
                names[finding.file] = row.name
    for finding in findings:
        if finding.file not in names:
            stem = Path(finding.file).name.removesuffix(".py").split(" = ")[0].removeprefix("entry point ")
            stem = re.sub(r"[^\w.-]+", "-", stem).strip(".") or "plugin"  # it goes into addresses
            options = chain([stem], (f"{stem}-{number}" for number in count(2)))
            names[finding.file] = next(each for each in options if each not in names.values())
    return names


def _pass_switch(tx: Transaction, old: Plugin, switch: Switch, new: Plugin) -> None:
    """Where both have a switch of their own, off wins."""
    is_same_plugin = new.enabled is None or new.renamed_to == old.name
    is_off_for_good = new.enabled is False and new.switch_until is None
    is_or_ends_off = False in (switch.read(tx.now), switch.lasting.value)
    if new.pk is None:
        new.reloads = old.reloads  # a loader counts them by file
        new.save()
    if is_same_plugin or (is_or_ends_off and not is_off_for_good):
        switches.put_back(tx, new, switch)


def _retire(tx: Transaction, old: Plugin, new: Plugin) -> None:
    tx.record(EventKind.PLUGIN_RENAMED, new.name, {"name": old.name}, {"name": new.name})
    Plugin.objects.filter(renamed_to=old.name).update(renamed_to=new.name)
    if old.version:
        # Another process may still run the old code, and a plugin of that name may come back.
        old.renamed_to = new.name
        old.file = ""
        old.marks = []
        _keep_only_settings(old)
    else:  # it was never imported, so its name was only its file's
        Plugin.objects.filter(pk=old.pk).delete()


def _update(tx: Transaction, row: Plugin, finding: Finding, *, served: bool) -> None:
    found = asdict(finding) | {"name": row.name, "present": True}
    row.marks = found.pop("marks")
    if not finding.name:
        del found["version"], found["description"]
    changed = {key: value for key, value in found.items() if getattr(row, key) != value}
    before = {key: getattr(row, key) for key in changed} if row.pk else None
    for key, value in changed.items():
        setattr(row, key, value)
    row.served = served
    row.renamed_to = ""
    row.save()
    if changed:
        kind = EventKind.PLUGIN_LOADED if row.digest else EventKind.PLUGIN_STOPPED
        tx.record(EventKind.PLUGIN_FAILED if row.error else kind, row.name, before, changed)


def _remove(tx: Transaction, row: Plugin) -> None:
    tx.record(EventKind.PLUGIN_REMOVED, row.name, before={"file": row.file, "tools": row.tools})
    if row.has_settings:
        _keep_only_settings(row)
    else:
        delete_row(row)


def _keep_only_settings(row: Plugin) -> None:
    row.present = False
    row.digest = ""
    row.error = ""
    row.tools = []
    row.shadowed = []
    row.save()
