"""The rate limits and budgets that apply to one call."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Budget, Catalog
from toolhub.core.policy.governed import Governed
from toolhub.core.tools.rates import Rate


@dataclass(frozen=True)
class RateMeter:
    key: str  # "tool:NAME" or "key:ID"
    subject: str
    rate: Rate


@dataclass(frozen=True)
class Meters:
    rates: tuple[RateMeter, ...] = ()
    budgets: tuple[Budget, ...] = ()
    cost: Decimal = Decimal(0)


_NONE = Meters()


def exact(amount: float | Decimal) -> Decimal:
    """A cost to six places, so that ten calls at 0.1 come to exactly 1."""
    return round(Decimal(str(amount)), 6)


def plain(amount: Decimal) -> str:
    return f"{amount.normalize():,f}"


def tool_meter(name: str) -> str:
    return f"tool:{name}"


def meters_for(catalog: Catalog, tool: Governed, caller: Caller, budget_id: str | None) -> Meters:
    settings = tool.settings
    if not (settings.rate_limit or caller.rate_limit or budget_id or caller.budget):
        return _NONE
    rates = (
        (tool_meter(tool.name), f"Tool {tool.name!r}", settings.rate_limit),
        (caller.id, f"The key {caller.name!r}", caller.rate_limit),
    )
    # A key's own budget applies whatever id it sends.
    names = dict.fromkeys(filter(None, (caller.budget, budget_id)))
    return Meters(
        tuple(RateMeter(key, subject, Rate.parse(text)) for key, subject, text in rates if text),
        tuple(catalog.budgets[name] for name in names if name in catalog.budgets),
        exact(settings.cost),
    )


def bucket_for(budget: Budget, run_id: str | None, now: datetime) -> str:
    """What a budget is counted over: the UTC day, or the run. Calls that name no run share one."""
    return now.date().isoformat() if budget.period == "day" else run_id or ""
