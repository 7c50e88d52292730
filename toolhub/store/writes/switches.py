"""Switches of tools, namespaces, plugins and upstreams, timed or not, and the pause."""

from datetime import timedelta
from typing import Any

from toolhub.core.errors import NotFoundError
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.catalog import Switch
from toolhub.store.models import Namespace, Pause, Plugin, Tool, Upstream
from toolhub.store.transaction import Transaction

Switched = Tool | Namespace | Plugin | Upstream
SWITCHED: tuple[type[Switched], ...] = (Tool, Namespace, Plugin, Upstream)
_EVENTS = {
    Tool: (EventKind.TOOL_ENABLED, EventKind.TOOL_DISABLED, EventKind.TOOL_CHANGED),
    Namespace: (EventKind.NAMESPACE_ENABLED, EventKind.NAMESPACE_DISABLED, EventKind.NAMESPACE_CHANGED),
    Plugin: (EventKind.PLUGIN_ENABLED, EventKind.PLUGIN_DISABLED, EventKind.PLUGIN_CHANGED),
    Upstream: (EventKind.UPSTREAM_ENABLED, EventKind.UPSTREAM_DISABLED, EventKind.UPSTREAM_CHANGED),
}
FIELDS = ("enabled", "switch_until", "switch_fallback", "switched_by", "switched_at")


def _reads_on(row: Switched, value: bool | None) -> bool:
    if value is None and isinstance(row, Tool) and row.declaration:
        return bool(row.declaration["settings"]["enabled"])
    return value is not False


def set_switch(tx: Transaction, row: Switched, value: bool | None, seconds: float | None = None) -> None:
    """Set a switch, for good or for some seconds. None unsets it."""
    if row.switch_until is not None and row.switch_until <= tx.now:
        _revert(tx, row)
    lasting = row.enabled if row.switch_until is None else row.switch_fallback
    if seconds is None and row.switch_until is None and value == row.enabled:
        return
    row.switch_until = None if seconds is None else tx.now + timedelta(seconds=seconds)
    row.switch_fallback = None if seconds is None else lasting
    _save(tx, row, value, tx.actor.name)


def stage_switch(tx: Transaction, row: Switched, switch: Switch) -> None:
    """Set a switch and its timer exactly, as a state has them. The caller saves the row."""
    if row.switch_until is not None and row.switch_until <= tx.now:
        _revert(tx, row)
    if (row.enabled, row.switch_until, row.switch_fallback) != (switch.value, switch.until, switch.fallback):
        row.switch_until = switch.until
        row.switch_fallback = switch.fallback
        _stage(tx, row, switch.value, tx.actor.name)


def turn(tx: Transaction, row: Switched, on: bool, seconds: float | None = None) -> None:
    """As an operator does: turning on what is on by default changes nothing."""
    if not (on and row.enabled is None and _reads_on(row, None)):
        set_switch(tx, row, on, seconds)


def revert_timed_switches(tx: Transaction) -> None:
    for model in SWITCHED:
        for row in model.objects.filter(switch_until__lte=tx.now):
            _revert(tx, row)


def _revert(tx: Transaction, row: Switched) -> None:
    value = row.switch_fallback
    row.switch_until = None
    row.switch_fallback = None
    _save(tx, row, value, "timer")


def _save(tx: Transaction, row: Switched, value: bool | None, by: str) -> None:
    _stage(tx, row, value, by)
    row.save(update_fields=FIELDS)


def _stage(tx: Transaction, row: Switched, value: bool | None, by: str) -> None:
    was, now_on = _reads_on(row, row.enabled), _reads_on(row, value)
    row.enabled = value
    row.switched_by, row.switched_at = ("", None) if value is None else (by, tx.now)
    after: dict[str, Any] = {"enabled": now_on}
    if row.switch_until:
        after["until"] = row.switch_until.isoformat()
    enabled, disabled, changed = _EVENTS[type(row)]
    kind = changed if was == now_on else enabled if now_on else disabled
    tx.record(kind, row.name, before={"enabled": was}, after=after)


def namespace_row(tx: Transaction, name: str) -> Namespace:
    row, created = Namespace.objects.get_or_create(name=name)
    if created:
        tx.record(EventKind.NAMESPACE_CREATED, name)
    return row


def change_namespace(
    tx: Transaction, name: str, enabled: bool | None, description: str | None, seconds: float | None
) -> None:
    row = namespace_row(tx, name)
    if description is not None and description != row.description:
        tx.record(
            EventKind.NAMESPACE_CHANGED, name, {"description": row.description}, {"description": description}
        )
        row.description = description
        row.save(update_fields=["description"])
    if enabled is not None:
        turn(tx, row, enabled, seconds)


def switch_provider(tx: Transaction, provider: str, enabled: bool, seconds: float | None) -> None:
    kind, _, name = provider.partition(":")
    row = (Plugin if kind == "plugin" else Upstream).objects.filter(name=name).first()
    if row is None:
        raise NotFoundError(f"There is no {kind} named {name!r}.")
    turn(tx, row, enabled, seconds)


def pause(tx: Transaction, reason: str) -> Pause:
    row, created = Pause.objects.get_or_create(
        id=1, defaults={"by": tx.actor.name, "at": tx.now, "reason": reason}
    )
    if created:
        tx.record(EventKind.HUB_PAUSED, "all tools", {"paused": False}, {"paused": True, "reason": reason})
    return row


def resume(tx: Transaction) -> None:
    if Pause.objects.all().delete()[0]:
        tx.record(EventKind.HUB_RESUMED, "all tools", {"paused": True}, {"paused": False})
