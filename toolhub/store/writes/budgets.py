"""Setting, resetting and removing budgets."""

from collections.abc import Iterable, Sequence
from typing import Any

from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy import catalog
from toolhub.core.policy.meters import bucket_for
from toolhub.store.models import ApiKey, Budget, Spend
from toolhub.store.queries.names import row_named
from toolhub.store.transaction import Transaction

_RESTORED_RUNS = 1_000  # they travel to the browser and back


def _described(row: Budget) -> dict[str, Any]:
    cost = None if row.max_cost is None else float(row.max_cost)
    return {"period": row.period, "max_calls": row.max_calls, "max_cost": cost}


def _row(name: str) -> Budget:
    return row_named(Budget.objects.all(), "budget", name)


def put(tx: Transaction, budget: catalog.Budget, *, replace: bool) -> None:
    """New caps keep what has been spent. A new period starts afresh, since runs are not days."""
    old = Budget.objects.filter(name=budget.name).first()
    if old and not replace:
        raise InvalidInputError(f"There is already a budget named {budget.name!r}.")
    row = Budget(pk=old.pk if old else None, **vars(budget))
    row.save()
    if old is None:
        tx.record(EventKind.BUDGET_CREATED, row.name, after=_described(row))
        return
    before, after = _described(old), _described(row)
    if changed := changed_fields(before, after):
        tx.record(EventKind.BUDGET_CHANGED, row.name, *sides_of(changed, before, after))
    if "period" in changed:
        row.spends.all().delete()


def reset(tx: Transaction, name: str, run_id: str | None) -> None:
    row = _row(name)
    if row.period == "day" and run_id:
        raise InvalidInputError(f"Budget {name!r} is counted by the day, not by the run.")
    bucket = bucket_for(catalog.Budget(name, "day" if row.period == "day" else "run"), run_id, tx.now)
    if spend := row.spends.filter(bucket=bucket).first():
        spent = {"calls": spend.calls, "cost": float(spend.cost)}
        tx.record(EventKind.BUDGET_RESET, name, spent, {"calls": 0, "cost": 0}, **{row.period: bucket})
        spend.delete()
    elif row.period == "run":
        run = f"The run {run_id[:255]!r}" if run_id else "No run was named, and calls without one"
        raise NotFoundError(f"{run} spent nothing of budget {name!r}.")


def remove(tx: Transaction, name: str) -> dict[str, Any]:
    """What `restore` needs, as plain JSON."""
    row = _row(name)
    # Removing it would quietly leave those keys with no cap.
    if keys := list(ApiKey.objects.filter(budget=name, revoked_at=None).values_list("name", flat=True)[:5]):
        raise InvalidInputError(
            f"Budget {name!r} caps the key {', '.join(map(repr, keys))}. Take it off there first."
        )
    tx.record(EventKind.BUDGET_REMOVED, name, before=_described(row))
    latest = row.spends.order_by("-updated_at")[:_RESTORED_RUNS]
    spent = [(spend.bucket, spend.calls, str(spend.cost), spend.updated_at.isoformat()) for spend in latest]
    row.delete()
    return {"name": name, "caps": _described(row), "spent": spent}


def restore(tx: Transaction, budget: catalog.Budget, spent: Iterable[Sequence[Any]]) -> None:
    put(tx, budget, replace=False)
    row = _row(budget.name)
    Spend.objects.bulk_create(
        Spend(budget=row, bucket=bucket, calls=calls, cost=cost, updated_at=at)
        for bucket, calls, cost, at in spent
    )
