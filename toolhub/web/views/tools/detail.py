"""A tool's own page. Each card that can change is a region."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.governed import govern
from toolhub.runtime.controls.tools import forget_tools
from toolhub.runtime.hub import Hub
from toolhub.store.queries import tool_pages, totals
from toolhub.store.queries.breakers import breaker_metrics
from toolhub.store.queries.calls import CallFilter
from toolhub.store.queries.history import search_calls
from toolhub.web.charts import chosen_period, traffic
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.scopes import can_move_tools, to_tool
from toolhub.web.versions import version
from toolhub.web.views.tools import conditions, schema
from toolhub.web.views.tools.settings import settings_of
from toolhub.web.views.tools.status import status_of
from toolhub.web.views.tools.trying import shape_of, trial_form


@page(scoped=to_tool)
def tool(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    found = status_of(hub, name)
    inputs = trial_form(found.entry)
    context = {
        "tool": found,
        "period": chosen_period(request),
        "periods": totals.PERIODS,
        "inputs": inputs,
        "shape": shape_of(inputs),
    }
    return render(request, "tool/page.html", context)


@action(Permission.OPERATE, scoped=to_tool)
def forget(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    forget_tools(hub.database, actor, [name])
    return done(request, f"Forgot {name}.", go=reverse("tools"))


@region("tool/_status.html", scoped=to_tool)
def status(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    return {"tool": status_of(hub, name)}


@region("tool/_definition.html", scoped=to_tool)
def definition(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    found = status_of(hub, name)
    declaration = found.entry.declaration or {}
    rows = schema.parameters(declaration.get("parameters", {}))
    return {
        "tool": found,
        "declaration": declaration,
        "parameters": rows,
        "cut": len(rows) == schema.MOST_ROWS,
        "tokens": govern(found.catalog, name).token_cost,
    }


@region("tool/_settings.html", scoped=to_tool)
def settings(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    found = status_of(hub, name)
    entry = found.entry
    return {
        "name": name,
        "settings": settings_of(entry, breaker=False, asked_by=found.governed.asked_by),
        "no_change": () if can_move_tools(viewer) else ("namespace",),
        "no_reset": () if viewer.reaches(entry.declared.namespace) else ("namespace",),
    }


@region("tool/_guards.html", scoped=to_tool)
def guards(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    found = status_of(hub, name)
    return {
        "name": name,
        "declared": (found.entry.declaration or {}).get("conditions", ()),
        "stored": [(row, version(conditions.shown(row))) for row in tool_pages.stored_conditions(name)],
        "rules": found.rules,
    }


@region("tool/_breaker.html", calls=True, scoped=to_tool)
def breaker(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    found = status_of(hub, name)
    return {
        "name": name,
        "tool": found,
        "metrics": breaker_metrics(name, found.entry.settings.breaker, found.now),
        "settings": settings_of(found.entry, breaker=True),
        "no_change": (),
        "no_reset": (),
        "timeline": tool_pages.breaker_timeline(name),
        "reset_kind": EventKind.BREAKER_RESET,
    }


@region("tool/_traffic.html", calls=True, scoped=to_tool)
def figures(hub: Hub, viewer: Caller, *, name: str, period: str) -> dict[str, Any]:
    return traffic(name, period, timezone.now())


@region("tool/_calls.html", calls=True, scoped=to_tool)
def calls(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    return {"calls": search_calls(viewer, CallFilter(tool=name), None, 8).items}


@region("tool/_history.html")
def history(hub: Hub, viewer: Caller, *, name: str) -> dict[str, Any]:
    return {"events": tool_pages.tool_changes(name)}
