"""Whether one more call fits its rate limits and budgets. Plain SQL: every limited call asks."""

import math
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.db import connection

from toolhub.core.errors import BudgetExhaustedError, RateLimitedError, RefusalError
from toolhub.core.policy.catalog import Budget
from toolhub.core.policy.meters import Meters, RateMeter, bucket_for, exact, plain

_NTH_NEWEST = """
    SELECT at FROM toolhub_charge
    WHERE meter = %s AND number = (SELECT MAX(number) FROM toolhub_charge WHERE meter = %s) - %s
"""
_SPENT = """
    SELECT calls, cost FROM toolhub_spend
    WHERE budget_id = (SELECT id FROM toolhub_budget WHERE name = %s) AND bucket = %s
"""


def limit_refusal(meters: Meters, run_id: str | None, now: datetime) -> RefusalError | None:
    """Of the limits that are reached, the one that lasts longest, so that its `retry_after` is true."""
    refusals = [_over_rate(meter, now) for meter in meters.rates]
    refusals += [_over_budget(budget, meters.cost, run_id, now) for budget in meters.budgets]
    return max(filter(None, refusals), key=lambda each: each.retry_after or math.inf, default=None)


def next_day(now: datetime) -> datetime:
    return datetime.combine(now.date() + timedelta(days=1), time(), UTC)


def _over_rate(meter: RateMeter, now: datetime) -> RefusalError | None:
    """The window slides: a call fits once the Nth newest charge has left it."""
    row = _row(_NTH_NEWEST, meter.key, meter.key, meter.rate.calls - 1)
    if row is None:
        return None
    oldest = row[0] if row[0].tzinfo else row[0].replace(tzinfo=UTC)
    wait = meter.rate.seconds - (now - oldest).total_seconds()
    if wait <= 0:
        return None
    message = f"{meter.subject} is at its limit of {meter.rate}. Try again in {math.ceil(wait)} s."
    return RateLimitedError(message, retry_after=wait)


def _over_budget(budget: Budget, cost: Decimal, run_id: str | None, now: datetime) -> RefusalError | None:
    calls, spent = _row(_SPENT, budget.name, bucket_for(budget, run_id, now)) or (0, 0)
    left = None if budget.max_cost is None else max(budget.max_cost - exact(spent), Decimal(0))
    if budget.max_calls is not None and calls >= budget.max_calls:
        cause = f"{calls:,} of {budget.max_calls:,} calls are used"
    elif left is not None and cost > left:
        cause = f"the call costs {plain(cost)}, and {plain(left)} is left"
    else:
        return None
    daily = budget.period == "day"
    return BudgetExhaustedError(
        f"Budget {budget.name!r} is exhausted for {'today' if daily else 'this run'}: {cause}.",
        retry_after=(next_day(now) - now).total_seconds() if daily else None,
    )


def _row(sql: str, *values: Any) -> tuple[Any, ...] | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return cursor.fetchone()  # type: ignore[no-any-return]
