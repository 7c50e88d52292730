"""Changing many tools at once: all or nothing, and with an undo."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.presets import Preset
from toolhub.core.policy.visible import sees_tool, visible_tool
from toolhub.core.tools.options import checked_settings
from toolhub.runtime.controls.tools import checked_duration
from toolhub.runtime.database import Database
from toolhub.store.writes import bulk


class Edit(NamedTuple):
    """What a bulk action changed."""

    setting: bulk.Setting
    steps: bulk.Steps


def switch(
    database: Database, actor: Caller, names: Collection[str], on: bool, seconds: float | None = None
) -> Edit:
    """With `seconds`, each tool ends in the opposite state, whatever it was before."""
    return _edit(database, actor, names, "enabled", lambda _: on, checked_duration(seconds, True))


def move(database: Database, actor: Caller, names: Collection[str], namespace: str) -> Edit:
    checked_settings("The move", {"namespace": namespace})
    actor.require_over(Permission.OPERATE, namespace)
    return _edit(database, actor, names, "namespace", lambda _: namespace)


def tag(database: Database, actor: Caller, names: Collection[str], *labels: str) -> Edit:
    def added(tags: list[str]) -> Any:
        return checked_settings("The tag", {"tags": list(dict.fromkeys([*tags, *labels]))})["tags"]

    return _edit(database, actor, names, "tags", added)


def untag(database: Database, actor: Caller, names: Collection[str], *labels: str) -> Edit:
    return _edit(database, actor, names, "tags", lambda tags: [each for each in tags if each not in labels])


def set_preset(database: Database, actor: Caller, names: Collection[str], preset: Preset) -> Edit:
    """It sets the tools' own switches and approvals. `preset_status` tells where something else decides."""
    _authorise(database, actor, names)
    return Edit("preset", database.commit(actor, lambda tx: bulk.set_preset(tx, set(names), preset)))


def set_access(
    database: Database, actor: Caller, chosen: Mapping[str, str], *, only_unknown: bool = False
) -> Edit:
    """`chosen` has each tool's access. With `only_unknown`, a tool that has one by now keeps it."""
    _authorise(database, actor, chosen)
    valid = {each: checked_settings("The tool", {"access": each})["access"] for each in set(chosen.values())}
    checked = {name: valid[access] for name, access in chosen.items()}
    return Edit(
        "access", database.commit(actor, lambda tx: bulk.set_access(tx, checked, only_unknown=only_unknown))
    )


def undo(database: Database, actor: Caller, edit: Edit) -> int:
    """Gives how many tools were put back. One that was set otherwise, or is out of reach, is left alone."""
    actor.require(Permission.OPERATE)
    catalog = database.refresh()
    steps = {name: step for name, step in edit.steps.items() if _may_undo(catalog, actor, edit, name)}
    return database.commit(actor, lambda tx: bulk.undo(tx, edit.setting, steps))


def _may_undo(catalog: Catalog, actor: Caller, edit: Edit, name: str) -> bool:
    if not sees_tool(catalog, actor, name):
        return False
    before = edit.steps[name][0]
    return edit.setting != "namespace" or actor.reaches(before or catalog.tools[name].declared.namespace)


def _edit(
    database: Database,
    actor: Caller,
    names: Collection[str],
    setting: bulk.Setting,
    new: Callable[[Any], Any],
    seconds: float | None = None,
) -> Edit:
    _authorise(database, actor, names)
    return Edit(setting, database.commit(actor, lambda tx: bulk.edit(tx, set(names), setting, new, seconds)))


def _authorise(database: Database, actor: Caller, names: Collection[str]) -> None:
    actor.require(Permission.OPERATE)
    catalog = database.refresh()
    for name in names:
        visible_tool(catalog, actor, name)
