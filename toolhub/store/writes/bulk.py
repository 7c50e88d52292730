"""One setting changed on many tools, in a way that can be undone."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal

from toolhub.core.policy.presets import Preset
from toolhub.core.tools.access import Access
from toolhub.store.models import Tool
from toolhub.store.transaction import Transaction
from toolhub.store.writes import switches
from toolhub.store.writes.tools import effective, set_overrides, tool_rows

Setting = Literal["enabled", "namespace", "tags", "access", "preset"]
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


def set_access(tx: Transaction, chosen: Mapping[str, Access], *, only_unknown: bool) -> Steps:
    steps = {}
    for name, row in tool_rows(chosen).items():
        before, current = _as_set(row, "access"), effective(row)["access"]
        if chosen[name] != current and (current == "unknown" or not only_unknown):
            is_declared = chosen[name] == _without(row, "access")["access"]
            _override(tx, row, "access", None if is_declared else chosen[name])
            steps[name] = (before, _as_set(row, "access"))
    return steps


def set_preset(tx: Transaction, names: Collection[str], preset: Preset) -> Steps:
    """Never keeps the approval that was set. The others keep the timer of a tool that is on for a while."""
    steps = {}
    for name, row in tool_rows(names).items():
        before = _as_set(row, "preset")
        if preset != Preset.NEVER:
            _override(tx, row, "requires_approval", preset == Preset.ASK)
        if preset == Preset.NEVER or not switches.is_on(row, tx.now):
            switches.turn(tx, row, preset != Preset.NEVER)
        if (after := _as_set(row, "preset")) != before:
            steps[name] = (before, after)
    return steps


def undo(tx: Transaction, setting: Setting, steps: Steps) -> int:
    """Gives how many tools were put back. One that was set otherwise since then is left alone."""
    rows = Tool.objects.in_bulk(list(steps), field_name="name").values()
    untouched = [row for row in rows if _as_set(row, setting) == steps[row.name][1]]
    for row in untouched:
        before = steps[row.name][0]
        for part, value in (before if setting == "preset" else {setting: before}).items():
            put_back(tx, row, part, value)
    return len(untouched)


def put_back(tx: Transaction, row: Tool, setting: str, before: Any) -> None:
    """One setting, as a step has it."""
    if setting == "enabled":
        switches.put_back(tx, row, switches.from_json(before))
    else:
        _override(tx, row, setting, before)


def _override(tx: Transaction, row: Tool, setting: str, value: Any) -> None:
    """None drops the override."""
    others = {name: each for name, each in row.overrides.items() if name != setting}
    set_overrides(tx, row, others if value is None else row.overrides | {setting: value})


def _without(row: Tool, setting: str) -> dict[str, Any]:
    """The settings that would hold without this override."""
    others = {name: value for name, value in row.overrides.items() if name != setting}
    return effective(Tool(declaration=row.declaration, overrides=others))


def _as_set(row: Tool, setting: str) -> Any:
    if setting == "preset":
        return {part: _as_set(row, part) for part in ("requires_approval", "enabled")}
    return switches.as_json(row) if setting == "enabled" else row.overrides.get(setting)
