from django.utils import timezone
from ninja import Router, Status

from toolhub.api.doors import Page, Request, any_key, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls import budgets
from toolhub.store.queries.usage import BudgetUse, RateUse, budget_use, budget_uses, rate_uses

router = Router(tags=["limits"], auth=needs(Permission.OPERATE))


@router.get("/rate-limits", auth=any_key, response=Page[RateUse])
def list_rate_limits(request: Request) -> Page[RateUse]:
    """What is left of each rate limit. Set one as the `rate_limit` of a tool or a key."""
    return Page(items=rate_uses(request.hub.catalog, request.actor, timezone.now()))


@router.get("/budgets", auth=any_key, response=Page[BudgetUse])
def list_budgets(request: Request, run_id: str | None = None) -> Page[BudgetUse]:
    """What is left of each budget. An agent's key sees its own."""
    return Page(items=budget_uses(request.hub.catalog, request.actor, timezone.now(), run_id=run_id))


@router.get("/budgets/{name}", auth=any_key, response=BudgetUse)
def get_budget(request: Request, name: str, run_id: str | None = None) -> BudgetUse:
    return budget_use(request.hub.catalog, request.actor, timezone.now(), name, run_id)


@router.put("/budgets/{name}", response=BudgetUse)
def set_budget(request: Request, name: str, body: budgets.BudgetSpec) -> BudgetUse:
    budgets.set_budget(request.hub.database, request.actor, name, body.model_dump())
    return get_budget(request, name)


@router.delete("/budgets/{name}", response={204: None})
def remove_budget(request: Request, name: str) -> Status[None]:
    budgets.remove_budget(request.hub.database, request.actor, name)
    return Status(204, None)


@router.post("/budgets/{name}/reset", response=BudgetUse)
def reset_budget(request: Request, name: str, run_id: str | None = None) -> BudgetUse:
    """Forget what was spent today, or by one run."""
    budgets.reset_budget(request.hub.database, request.actor, name, run_id)
    return get_budget(request, name, run_id)
