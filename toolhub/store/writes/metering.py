"""Charging rate limits and budgets. Plain SQL, because this runs for every limited call."""

from toolhub.core.policy.meters import Meters, bucket_for
from toolhub.store.transaction import Transaction

_CHARGE = """
    INSERT INTO toolhub_charge (meter, number, at)
    VALUES (%s, COALESCE((SELECT MAX(number) FROM toolhub_charge WHERE meter = %s), 0) + 1, %s)
"""
# SQLite adds decimals as floats; rounding each sum keeps the error from building up.
_SPEND = """
    INSERT INTO toolhub_spend (budget_id, bucket, calls, cost, updated_at)
    VALUES ((SELECT id FROM toolhub_budget WHERE name = %s), %s, 1, %s, %s)
    ON CONFLICT (budget_id, bucket) DO UPDATE
    SET calls = toolhub_spend.calls + 1, cost = ROUND(toolhub_spend.cost + excluded.cost, 6),
        updated_at = excluded.updated_at
"""


def charge(tx: Transaction, meters: Meters, run_id: str | None) -> None:
    if not (meters.rates or meters.budgets):
        return
    at = tx.connection.ops.adapt_datetimefield_value(tx.now)
    for meter in meters.rates:
        tx.cursor.execute(_CHARGE, [meter.key, meter.key, at])
    for budget in meters.budgets:
        tx.cursor.execute(_SPEND, [budget.name, bucket_for(budget, run_id, tx.now), meters.cost, at])
