"""The Limits page: rate limits and budgets, with what is left of each."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import budgets, keys, tools
from toolhub.runtime.hub import Hub
from toolhub.store.queries.usage import budget_uses, rate_uses
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region


@region("limits/_rates.html", calls=True)
def rates(hub: Hub, viewer: Caller) -> dict[str, Any]:
    return {"rates": rate_uses(hub.catalog, viewer, timezone.now())}


@region("limits/_budgets.html", calls=True)
def budget_cards(hub: Hub, viewer: Caller) -> dict[str, Any]:
    return {"budgets": budget_uses(hub.catalog, viewer, timezone.now())}


@page()
def limits(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    catalog = hub.catalog
    names = {"tools": sorted(catalog.tools), "keys": sorted(key.name for key in catalog.keys.values())}
    return render(request, "limits/page.html", names)


@action(Permission.OPERATE)
def set_rate(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """With no number of calls, the limit is lifted."""
    kind, _, name = request.POST.get("subject", "").partition(":")
    calls = request.POST.get("calls", "").strip()
    setting = {"rate_limit": f"{calls}/{request.POST.get('period')}" if calls else None}
    if kind == "key":
        keys.change_key(hub.database, actor, name, setting)
    else:
        tools.change_tools(hub.database, actor, {name: setting})
    return done(
        request, f"{name} is limited to {setting['rate_limit']}." if calls else f"{name} has no rate limit."
    )


def _cap(request: HttpRequest, field: str, kind: type[int | float]) -> float | None:
    text = request.POST.get(field, "").strip()
    try:
        return kind(text) if text else None
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InvalidInputError(f"The budget: {field!r} must be {wanted}, not {text[:60]!r}.") from None


@action(Permission.OPERATE)
def set_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    caps = {"max_calls": _cap(request, "max_calls", int), "max_cost": _cap(request, "max_cost", float)}
    spec = caps | {"period": request.POST.get("period")}
    budgets.set_budget(hub.database, actor, name, spec, replace="replace" in request.POST)
    return done(request, f"The budget {name} is saved.")


@action(Permission.OPERATE)
def reset_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    budgets.reset_budget(hub.database, actor, name, request.POST.get("run_id") or None)
    return done(request, f"The budget {name} is full again.")


@action(Permission.OPERATE)
def remove_budget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    budgets.remove_budget(hub.database, actor, name)
    return done(request, f"The budget {name} is removed.")


urlpatterns = [
    path("limits/", limits, name="limits"),
    path("limits/rate/", set_rate, name="rate-set"),
    path("limits/budget/", set_budget, name="budget-set"),
    path("limits/budget/reset/", reset_budget, name="budget-reset"),
    path("limits/budget/remove/", remove_budget, name="budget-remove"),
]
