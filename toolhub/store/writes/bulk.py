"""One setting changed on many tools, in a way that can be undone."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal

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
    """`new` gives a tool's next value from the one that holds now. A timed switch ends as its opposite."""
    steps = {}
    for name, row in tool_rows(names).items():
        before, current = _as_set(row, setting), effective(row)[setting]
        value = new(current)
        if setting == "enabled":
            switches.turn(tx, row, value, seconds, then_opposite=True)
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
            switches.put_back(tx, row, switches.from_json(before))
        else:
            others = {name: value for name, value in row.overrides.items() if name != setting}
            set_overrides(tx, row, others if before is None else others | {setting: before})
    return len(untouched)


def _as_set(row: Tool, setting: Setting) -> Any:
    return switches.as_json(row) if setting == "enabled" else row.overrides.get(setting)
