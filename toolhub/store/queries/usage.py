"""What is used and what is left of each rate limit and budget, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from django.db import connection
from django.db.models import F, Window
from django.db.models.functions import RowNumber
from pydantic import BaseModel, Field

from toolhub.core.errors import NotFoundError, suggestion
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Budget, Catalog
from toolhub.core.policy.meters import bucket_for, tool_meter
from toolhub.core.tools.rates import Rate
from toolhub.store.models import Spend
from toolhub.store.queries.limits import next_day

_RUNS_SHOWN = 10
# Charges are numbered, so two look-ups count a window of any size.
_CHARGES_SINCE = """
    WITH wanted (meter) AS (VALUES {})
    SELECT meter, COALESCE(
        (SELECT MAX(number) FROM toolhub_charge WHERE meter = wanted.meter) + 1
        - (SELECT number FROM toolhub_charge WHERE meter = wanted.meter AND at > %s
           ORDER BY at, number LIMIT 1),
        0
    ) FROM wanted
"""


class RateUse(BaseModel):
    kind: Literal["tool", "key"]
    name: str
    rate_limit: str
    used: int = Field(description="Calls started within the sliding window")
    left: int

    @property
    def rate(self) -> Rate:
        return Rate.parse(self.rate_limit)


class Spending(BaseModel):
    run_id: str | None = Field(description="null for a day's spending, and for the calls that name no run")
    calls: int
    cost: float
    calls_left: int | None
    cost_left: float | None


class BudgetUse(BaseModel):
    name: str
    period: Literal["run", "day"]
    max_calls: int | None
    max_cost: float | None
    keys: list[str] = Field(description="The keys whose every call is charged to this budget")
    resets_at: datetime | None
    spending: list[Spending] = Field(description="Today's, or that of the latest runs")


def _sees_all(reader: Caller) -> bool:
    return reader.may(Permission.READ) and reader.reaches(None)


def _keys(catalog: Catalog, reader: Caller) -> list[Caller]:
    keys = (key for key in catalog.keys.values() if _sees_all(reader) or key.id == reader.id)
    return sorted(keys, key=lambda key: key.name)


def rate_uses(catalog: Catalog, reader: Caller, now: datetime) -> list[RateUse]:
    """An agent, or a key with a scope, sees its own limit and those of the tools that it reaches."""
    limits: dict[str, tuple[Literal["tool", "key"], str, Rate]] = {
        tool_meter(name): ("tool", name, Rate.parse(entry.settings.rate_limit))
        for name, entry in sorted(catalog.tools.items())
        if entry.settings.rate_limit and reader.reaches(entry.settings.namespace)
    }
    for key in _keys(catalog, reader):
        if key.rate_limit:
            limits[key.id] = ("key", key.name, Rate.parse(key.rate_limit))
    by_window = defaultdict(list)
    for meter, (_, _, rate) in limits.items():
        by_window[rate.seconds].append(meter)
    used: dict[str, int] = defaultdict(int)
    for seconds, meters in by_window.items():
        used.update(_charges_since(meters, now - timedelta(seconds=seconds)))
    return [
        RateUse(
            kind=kind,
            name=name,
            rate_limit=str(rate),
            used=used[meter],
            left=max(rate.calls - used[meter], 0),
        )
        for meter, (kind, name, rate) in limits.items()
    ]


def _charges_since(meters: list[str], moment: datetime) -> list[tuple[str, int]]:
    with connection.cursor() as cursor:
        sql = _CHARGES_SINCE.format(", ".join(["(%s)"] * len(meters)))
        cursor.execute(sql, [*meters, connection.ops.adapt_datetimefield_value(moment)])
        return cursor.fetchall()  # type: ignore[no-any-return]


def budget_uses(
    catalog: Catalog, reader: Caller, now: datetime, *, name: str | None = None, run_id: str | None = None
) -> list[BudgetUse]:
    """An agent, or a key with a scope, sees only its own budget, and only the run that it names."""
    budgets = [
        budget
        for _, budget in sorted(catalog.budgets.items())
        if name in (None, budget.name) and (_sees_all(reader) or budget.name == reader.budget)
    ]
    by_recent_runs = {
        each.name for each in budgets if each.period == "run" and run_id is None and _sees_all(reader)
    }
    recent = _recent_runs(by_recent_runs)
    rows = Spend.objects.filter(bucket__in={bucket_for(budget, run_id, now) for budget in budgets})
    current = {(row.budget.name, row.bucket): row for row in rows.select_related("budget")}
    keys, uses = _keys(catalog, reader), []
    for budget in budgets:
        bucket = bucket_for(budget, run_id, now)
        spend = current.get((budget.name, bucket)) or Spend(bucket=bucket)
        spends = recent[budget.name] if budget.name in by_recent_runs else [spend]
        uses.append(
            BudgetUse(
                **vars(budget),
                keys=[key.name for key in keys if key.budget == budget.name],
                resets_at=next_day(now) if budget.period == "day" else None,
                spending=[_spending(budget, each) for each in spends],
            )
        )
    return uses


def budget_use(catalog: Catalog, reader: Caller, now: datetime, name: str, run_id: str | None) -> BudgetUse:
    for use in budget_uses(catalog, reader, now, name=name, run_id=run_id):
        return use
    hint = suggestion(name, catalog.budgets if _sees_all(reader) else ())
    raise NotFoundError(f"There is no budget named {name[:200]!r}.{hint}")


def _recent_runs(budgets: Collection[str]) -> dict[str, list[Spend]]:
    recency = Window(RowNumber(), partition_by=F("budget_id"), order_by=["-updated_at", "-id"])
    rows = Spend.objects.filter(budget__name__in=budgets).annotate(recency=recency)
    runs: dict[str, list[Spend]] = defaultdict(list)
    for row in rows.filter(recency__lte=_RUNS_SHOWN).select_related("budget").order_by("recency"):
        runs[row.budget.name].append(row)
    return runs


def _spending(budget: Budget, spend: Spend) -> Spending:
    return Spending(
        run_id=spend.bucket or None if budget.period == "run" else None,
        calls=spend.calls,
        cost=float(spend.cost),
        calls_left=None if budget.max_calls is None else max(budget.max_calls - spend.calls, 0),
        cost_left=None if budget.max_cost is None else float(max(budget.max_cost - spend.cost, Decimal(0))),
    )
