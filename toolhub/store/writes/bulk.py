"""One setting changed on many tools, in a way that can be undone."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from typing import Any, Literal

from toolhub.core.policy.catalog import Switch
from toolhub.store.models import Tool
from toolhub.store.transaction import Transaction
from toolhub.store.writes import switches
from toolhub.store.writes.tools import effective, set_overrides, tool_rows

Setting = Literal["enabled", "namespace", "tags"]
# For each tool that changed, what operators had set before and after. It is ready for JSON.
Steps = Mapping[str, tuple[Any, Any]]


def edit(
    tx: Transaction,
    names: Collection[str],
    setting: Setting,
    new: Callable[[Any], Any],
    seconds: float | None,
) -> Steps:
    """`new` gives a tool's next value from the one that holds now."""
    steps = {}
    for name, row in tool_rows(names).items():
        before, current = _as_set(row, setting), effective(row)[setting]
        value = new(current)
        if setting == "enabled":
            switches.turn(tx, row, value, seconds)
        elif value != current:
            set_overrides(tx, row, row.overrides | {setting: value})
        if (after := _as_set(row, setting)) != before:
            steps[name] = (before, after)
    return steps


def undo(tx: Transaction, setting: Setting, steps: Steps) -> int:
    """Gives how many tools were put back. One that was set otherwise since then is left alone."""
    rows = Tool.objects.in_bulk(list(steps), field_name="name").values()
    untouched = [row for row in rows if _as_set(row, setting) == steps[row.name][1]]
    for row in untouched:
        before = steps[row.name][0]
        if setting == "enabled":
            switches.stage_switch(tx, row, _switch(tx, *before))
            row.save(update_fields=switches.FIELDS)
        else:
            others = {name: value for name, value in row.overrides.items() if name != setting}
            set_overrides(tx, row, others if before is None else others | {setting: before})
    return len(untouched)


def _as_set(row: Tool, setting: Setting) -> Any:
    if setting != "enabled":
        return row.overrides.get(setting)
    return [row.enabled, row.switch_until and row.switch_until.isoformat(), row.switch_fallback]


def _switch(tx: Transaction, value: bool | None, until: str | None, then: bool | None) -> Switch:
    ends = datetime.fromisoformat(until) if until else None
    return Switch(then) if ends and ends <= tx.now else Switch(value, ends, then)
