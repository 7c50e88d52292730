"""Which tools a caller is offered, and in what order."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.governed import Governed
from toolhub.core.tools.conditions import SelectionContext, first_objection


def select(
    tools: Iterable[Governed], caller: Caller, claimed: SelectionContext | None, now: datetime
) -> list[Governed]:
    """Choose from `tools`, which come in registration order."""
    return [tool for tool, objection in consider(tools, caller, claimed, now) if objection is None]


def consider(
    tools: Iterable[Governed],
    caller: Caller,
    claimed: SelectionContext | None,
    now: datetime,
    *,
    asks_conditions: bool = True,
) -> Iterator[tuple[Governed, str | None]]:
    """Each tool, highest priority first, with the reason why it is left out or None when it is offered."""
    context = caller.vouched(claimed)
    recent = set(context.recent_tools or ())
    budget, is_scoped = context.token_budget, caller.namespaces is not None
    for tool in sorted(tools, key=lambda tool: tool.settings.priority, reverse=True):
        if is_scoped and not caller.reaches(tool.namespace):
            yield tool, f"its namespace {tool.namespace!r} is outside this caller's scope"
        elif tool.switches and (off := tool.off(now)):
            yield tool, str(off)
        elif asks_conditions and tool.conditions and (objection := first_objection(tool.conditions, context)):
            yield tool, objection
        elif tool.name in recent:
            yield tool, "it is among the recent tools"
        elif budget is not None and tool.token_cost > budget:
            yield tool, f"it costs {tool.token_cost} tokens, and the budget has {budget} left"
        else:
            if budget is not None:
                budget -= tool.token_cost
            yield tool, None
