"""The budgets on the Limits page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import budgets
from toolhub.runtime.hub import Hub
from toolhub.store.models import Budget
from toolhub.store.queries.usage import BudgetUse, budget_uses
from toolhub.web import undoing
from toolhub.web.doors import action, done
from toolhub.web.live.regions import region
from toolhub.web.templatetags.amounts import amount
from toolhub.web.versions import Shown, unless_changed, version

_ON_NO_KEY = "It is on no key, so it caps only the calls that name it. An admin can put it on a key."


@region("limits/_budgets.html", calls=True)
def table(hub: Hub, viewer: Caller) -> dict[str, Any]:
    uses = budget_uses(hub.catalog, viewer, timezone.now())
    return {"budgets": [(use, version(_shown(use))) for use in uses]}


@action(Permission.OPERATE)
def set_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    caps = {"max_calls": _cap(request, "max_calls", int), "max_cost": _cap(request, "max_cost", float)}
    spec = caps | {"period": request.POST.get("period")}
    with unless_changed(request, hub, EventTopic.BUDGET, name, lambda: _stored(name)):
        budgets.set_budget(hub.database, actor, name, spec, replace="replace" in request.POST)
    if any(key.budget == name for key in hub.catalog.keys.values()):
        return done(request, f"The budget {name} is saved.")
    return done(request, f"The budget {name} is saved. {_ON_NO_KEY}", stays=True)


@action(Permission.OPERATE)
def reset_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    budgets.reset_budget(hub.database, actor, name, request.POST.get("run_id") or None)
    return done(request, f"The budget {name} is full again.")


@action(Permission.OPERATE)
def remove_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    with unless_changed(request, hub, EventTopic.BUDGET, name, lambda: _stored(name)):
        undo = undoing.offer(reverse("budget-undo"), budgets.remove_budget(hub.database, actor, name))
    return done(request, f"The budget {name} is removed.", undo=undo)


@action(Permission.OPERATE)
def undo_removal(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    removed = undoing.posted(request)
    budgets.restore_budget(hub.database, actor, removed)
    return done(request, f"The budget {removed['name']} is back, with what it had spent.")


def _cap(request: HttpRequest, field: str, kind: type[int | float]) -> float | None:
    text = request.POST.get(field, "").strip()
    try:
        return kind(text) if text else None
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InvalidInputError(f"The budget: {field!r} must be {wanted}, not {text[:60]!r}.") from None


def _stored(name: str) -> Shown:
    row = Budget.objects.filter(name=name).first()
    return _shown(row) if row else None


def _shown(budget: Budget | BudgetUse) -> Shown:
    cost = None if budget.max_cost is None else float(budget.max_cost)
    return {
        "Counted": f"per {budget.period}",
        "Most calls": amount(budget.max_calls) or "no cap",
        "Most cost": amount(cost) or "no cap",
    }
