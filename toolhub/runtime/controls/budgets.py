"""Budgets: caps on calls and on cost, for each run or each day."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Budget
from toolhub.core.policy.meters import exact
from toolhub.core.values.fields import Amount, Name, checking
from toolhub.runtime.database import Database
from toolhub.store.writes import budgets


class BudgetSpec(BaseModel):
    """At least one of the two caps."""

    model_config = ConfigDict(extra="forbid")

    period: Literal["run", "day"] = Field(description="Counted for each `run_id`, or for each UTC day")
    max_calls: Annotated[int, Field(strict=True, ge=0, le=1_000_000_000)] | None = None
    max_cost: Annotated[Amount, Field(le=999_999_999)] | None = None


class _NamedSpec(BudgetSpec):
    name: Name


def set_budget(
    database: Database, actor: Caller, name: str, spec: Mapping[str, Any], *, replace: bool = True
) -> None:
    """Create a budget, or replace its period and caps."""
    actor.require_over(Permission.OPERATE)
    budget = _checked(name, spec)
    database.commit(actor, lambda tx: budgets.put(tx, budget, replace=replace))


def reset_budget(database: Database, actor: Caller, name: str, run_id: str | None = None) -> None:
    """Forget what was spent today, or by one run."""
    actor.require_over(Permission.OPERATE)
    database.commit(actor, lambda tx: budgets.reset(tx, name, run_id))


def remove_budget(database: Database, actor: Caller, name: str) -> dict[str, Any]:
    """The answer is for `restore_budget`."""
    actor.require_over(Permission.OPERATE)
    return database.commit(actor, lambda tx: budgets.remove(tx, name))


def restore_budget(database: Database, actor: Caller, removed: Mapping[str, Any]) -> None:
    """Undo a removal, spending included, so that no caller gains a fresh allowance by it."""
    actor.require_over(Permission.OPERATE)
    budget = _checked(removed["name"], removed["caps"])
    database.commit(actor, lambda tx: budgets.restore(tx, budget, removed["spent"]))


def _checked(name: str, spec: Mapping[str, Any]) -> Budget:
    with checking("The budget"):
        checked = _NamedSpec.model_validate({**spec, "name": name})
    if checked.max_calls is None and checked.max_cost is None:
        raise InvalidInputError("A budget needs a cap on calls, on cost, or on both.")
    cost = None if checked.max_cost is None else exact(checked.max_cost)
    return Budget(name, checked.period, checked.max_calls, cost)
