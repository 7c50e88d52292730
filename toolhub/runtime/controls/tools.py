"""Switching and setting tools, their conditions and their breakers."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import TypeAdapter

from toolhub.core.errors import InvalidInputError, suggestion, unknown_tool
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog, ToolEntry
from toolhub.core.secrets.sensitive import refuse_unmatched
from toolhub.core.tools.conditions import Condition
from toolhub.core.tools.options import Settings, checked_settings
from toolhub.core.values.fields import Seconds, checking
from toolhub.runtime.database import Database
from toolhub.store import models
from toolhub.store.transaction import Transaction
from toolhub.store.writes import breakers, tools

_SECONDS: TypeAdapter[float | None] = TypeAdapter(Seconds | None)


def checked_duration(seconds: float | None, switches: bool) -> float | None:
    if seconds is not None and not switches:
        raise InvalidInputError("A duration goes with a switch: set `enabled` too.")
    with checking("The switch's duration"):
        return _SECONDS.validate_python(seconds)


def _authorise(catalog: Catalog, actor: Caller, name: str) -> None:
    actor.require(Permission.OPERATE)
    entry = catalog.tools.get(name)
    if entry is None:
        reached = (each.name for each in catalog.tools.values() if actor.reaches(each.settings.namespace))
        raise unknown_tool(name, reached)
    actor.require_over(Permission.OPERATE, entry.settings.namespace)


def check_against_tool(tool: ToolEntry, settings: Mapping[str, Any]) -> None:
    """Refuse well-formed settings that do not fit this tool, whether typed in or loaded with a state."""
    added = [name for name in settings.get("sensitive", ()) if name not in tool.settings.sensitive]
    if added and tool.declaration:
        # A declaration does not say whether the tool asks for approvals, whose details are masked too.
        refuse_unmatched(tool.name, added, dict(tool.declaration.get("parameters", {})), may_ask=True)


def check_loaded_settings(catalog: Catalog, entries: Mapping[str, Mapping[str, Any]]) -> None:
    """Settings that wait for their tool have nothing to be checked against."""
    for name, settings in entries.items():
        if name in catalog.tools:
            check_against_tool(catalog.tools[name], settings)


def change_tools(
    database: Database,
    actor: Caller,
    changes: Mapping[str, Mapping[str, Any]],
    seconds: float | None = None,
    *,
    then_opposite: bool = False,
) -> None:
    """Override settings of one tool or many, all or nothing.

    After `seconds` each switch returns to its last untimed value or, with `then_opposite`, flips.
    """
    catalog, checked = database.refresh(), {}
    for name, settings in changes.items():
        _authorise(catalog, actor, name)
        if isinstance(breaker := settings.get("breaker"), Mapping):
            # A breaker setting that is left out keeps its value.
            settings = {**settings, "breaker": {**vars(catalog.tools[name].settings.breaker), **breaker}}
        checked[name] = checked_settings(f"Tool {name!r}", settings)
        check_against_tool(catalog.tools[name], checked[name])
        if "namespace" in settings:
            actor.require_over(Permission.OPERATE, settings["namespace"])
    seconds = checked_duration(seconds, all("enabled" in settings for settings in checked.values()))
    database.commit(actor, lambda tx: tools.change_tools(tx, checked, seconds, then_opposite=then_opposite))


def reset_tool(database: Database, actor: Caller, name: str, settings: Collection[str] | None = None) -> None:
    reset_tools(database, actor, [name], settings)


def reset_tools(
    database: Database, actor: Caller, names: Collection[str], settings: Collection[str] | None = None
) -> None:
    """Drop the overrides of some settings, or of all, so that the declarations hold again. All or nothing."""
    catalog = database.refresh()
    for name in names:
        _authorise(catalog, actor, name)
    chosen = Settings.model_fields if settings is None else settings
    for setting in chosen:
        if setting not in Settings.model_fields:
            raise InvalidInputError(
                f"There is no setting {setting!r}.{suggestion(setting, Settings.model_fields)}"
            )
    if "namespace" in chosen:
        for name in names:
            actor.require_over(Permission.OPERATE, catalog.tools[name].declared.namespace)

    def write(tx: Transaction) -> None:
        for name in names:
            tools.reset_tool(tx, name, chosen)

    database.commit(actor, write)


def forget_tools(database: Database, actor: Caller, names: Collection[str]) -> None:
    """Delete tools that no process has loaded, with all that operators set on them. All or nothing."""
    catalog = database.refresh()
    for name in names:
        _authorise(catalog, actor, name)
    database.commit(actor, lambda tx: tools.forget_tools(tx, dict.fromkeys(names)))


def add_condition(
    database: Database, actor: Caller, tool: str, type: Any, expression: str
) -> models.Condition:
    _authorise(database.refresh(), actor, tool)
    checked = Condition(type, expression.strip())
    return database.commit(actor, lambda tx: tools.add_condition(tx, tool, checked.type, checked.text))


def change_condition(
    database: Database, actor: Caller, tool: str, condition_id: int, type: Any, expression: str
) -> models.Condition:
    _authorise(database.refresh(), actor, tool)
    checked = Condition(type, expression.strip())
    return database.commit(
        actor, lambda tx: tools.change_condition(tx, tool, condition_id, checked.type, checked.text)
    )


def remove_condition(database: Database, actor: Caller, tool: str, condition_id: int) -> models.Condition:
    _authorise(database.refresh(), actor, tool)
    return database.commit(actor, lambda tx: tools.remove_condition(tx, tool, condition_id))


def reset_breaker(database: Database, actor: Caller, tool: str) -> None:
    _authorise(database.refresh(), actor, tool)
    database.commit(actor, lambda tx: breakers.reset(tx, tool))
