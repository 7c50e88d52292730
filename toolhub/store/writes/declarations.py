"""What code declares about its tools, and which process has loaded them."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from toolhub.core import limits
from toolhub.core.errors import InUseError, TooLargeError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.apps import AppTool, app_id
from toolhub.core.policy.sign_offs import SignOff
from toolhub.core.tools.options import DEFAULTS
from toolhub.store.many_rows import update_all
from toolhub.store.models import Process, Provision, Tool
from toolhub.store.transaction import Transaction
from toolhub.store.writes.tools import effective, tool_rows, unmask_sign_off

_DECLARED = ("provider", "declaration", "declared_by", "clash")


class Declared(NamedTuple):
    provider: str
    declaration: dict[str, Any]


def declare(tx: Transaction, process: Process, tools: Mapping[str, Declared]) -> None:
    rows = tool_rows(tools)
    provisions = Provision.objects.filter(process=process.pk, tool__in=rows.values())
    already = set(provisions.values_list("tool_id", flat=True))
    # What a server offers stands: a script's other copy, or its other environment, must not rewrite the row.
    servers = Provision.objects.filter(process__serves=True, process__lease_until__gt=tx.now)
    defers = not process.serves and any(each.provider for each in tools.values())
    served = set(servers.values_list("tool_id", flat=True)) if defers else set()
    provided, changed = [], []
    for name, (provider, declaration) in tools.items():
        row = rows[name]
        if row.provider and (not provider or (row.pk in served and row.provider != provider)):
            _note_clash(tx, row, process.name)
            continue
        if not (row.provider and row.pk in served) and _stage(tx, row, provider, declaration, process.name):
            changed.append(row)
        if row.pk not in already:
            provided.append(row)
    update_all(tx.cursor, changed, _DECLARED)
    # A process whose lease lapsed has no row. It declares everything again when it is back.
    if provided and Process.objects.filter(pk=process.pk).exists():
        Provision.objects.bulk_create([Provision(process_id=process.pk, tool=row) for row in provided])
        tx.record(EventKind.PROCESS_PROVIDED, process.name, tools=[row.name for row in provided])


def declare_for_app(tx: Transaction, app: str, tools: Mapping[str, AppTool]) -> None:
    provider, rows = app_id(app), tool_rows(tools)
    new = [row for row in rows.values() if row.provider != provider]
    if taken := next((row for row in new if row.declaration), None):
        raise InUseError(f"The name {taken.name!r} is taken by a tool of {taken.provider or 'a script'}.")
    if new and Tool.objects.filter(provider=provider).count() + len(new) > limits.APP_TOOLS:
        raise TooLargeError(
            f"That would be more than the limit of {limits.APP_TOOLS:,} tools for the app {app!r}. "
            "An operator can forget those that it no longer has."
        )
    changed = [
        row
        for name, tool in tools.items()
        if _stage(tx, row := rows[name], provider, tool.declaration(app, row.declaration), tx.actor.name)
    ]
    update_all(tx.cursor, changed, _DECLARED)


def withdraw(tx: Transaction, process: Process, names: Collection[str]) -> None:
    rows = Tool.objects.in_bulk(list(names), field_name="name")
    for row in rows.values():
        Provision.objects.filter(process=process.pk, tool=row).delete()
    tx.record(EventKind.PROCESS_WITHDREW, process.name, tools=list(rows))


def _stage(tx: Transaction, row: Tool, provider: str, declaration: dict[str, Any], by: str) -> bool:
    """True if the row has changed. The caller saves it."""
    if (row.provider, row.declaration) == (provider, declaration):
        return False
    before, after, moved = _flat(row.declaration), _flat(declaration), row.provider != provider
    row.provider = provider
    row.declaration = declaration
    row.declared_by = by
    row.clash = ""
    if not before:
        settings = effective(row)
        enabled = settings["enabled"] if row.enabled is None else row.enabled
        tx.record(EventKind.TOOL_REGISTERED, row.name, namespace=settings["namespace"], enabled=enabled)
    elif (changed := changed_fields(before, after)) or moved:
        tx.record(EventKind.TOOL_REDECLARED, row.name, *sides_of(changed, before, after))
    if not SignOff.of(before).implies(declared := SignOff.of(after)):
        unmask_sign_off(tx, row, declared)
    return True


def _flat(declaration: dict[str, Any] | None) -> dict[str, Any]:
    if not declaration:
        return {}
    # An earlier release stored fewer options, which is no change to the tool.
    flat: dict[str, Any] = {"fill_defaults": True} | DEFAULTS | declaration | declaration["settings"]
    del flat["settings"]
    return flat


def _note_clash(tx: Transaction, row: Tool, script: str) -> None:
    clash = f"The script {script} registers another tool of this name, and runs its own."
    if row.clash != clash:
        row.clash = clash
        row.save(update_fields=["clash"])
        tx.record(EventKind.TOOL_CLASHED, row.name, after={"clash": clash})
