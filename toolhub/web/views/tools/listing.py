"""The Tools page."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import UNSET, Catalog
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.store.queries.tool_pages import activity, namespace_descriptions
from toolhub.store.queries.tool_use import last_called, never_called
from toolhub.store.queries.totals import PERIODS
from toolhub.web.doors import page
from toolhub.web.live.regions import region
from toolhub.web.scopes import can_move_tools
from toolhub.web.versions import version
from toolhub.web.views.tools import namespaces, search
from toolhub.web.views.tools.status import ToolStatus, tool_statuses

PAGE_SIZE = 50


@page(scoped=True)
def tools(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    query = search.parse(request.GET)
    context = {
        "query": query,
        "number": request.GET.get("page", "1")[:9],
        "choices": [(name, *choice, query.get(name)) for name, choice in search.CHOICES.items()],
        "sorts": search.SORTS,
        "can_create": actor.namespaces is None or actor.namespaces - known_namespaces(hub.catalog),
        "can_move": can_move_tools(actor),
    }
    return render(request, "tools/list.html", context)


@region("tools/_facets.html", scoped=True)
def facets(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    catalog = hub.catalog
    every = tool_statuses(hub, viewer, timezone.now())
    found = {name: {each for tool in every for each in read(tool)} for name, read in search.FACETS.items()}
    found["namespace"].update(filter(viewer.reaches, catalog.namespaces))
    return {
        "facets": [
            (name, query.get(name), sorted(filter(None, values | {query.get(name)}), key=str.casefold))
            for name, values in found.items()
        ]
    }


@region("tools/_table.html", calls=True, scoped=True)
def table(hub: Hub, viewer: Caller, *, query: dict[str, str], number: str) -> dict[str, Any]:
    catalog, now = hub.catalog, timezone.now()
    every = tool_statuses(hub, viewer, now)
    found = search.matching(hub, every, query)
    if "sort" in query or "q" not in query:
        found = search.ordered(found, query.get("sort", ""))
    is_flat = "sort" in query or "q" in query
    shown = Paginator(found, PAGE_SIZE).get_page(number)
    period = query.get("period", "hour")
    names = [tool.name for tool in shown]
    calls, used = activity(names, PERIODS[period], now), last_called(names)
    if is_flat:
        groups = [(None, list(shown))] if found else []
    else:
        groups = list(_by_namespace(catalog, viewer, every, shown, query, now))
    return {
        "groups": [
            (group, [(tool, calls[tool.name], used.get(tool.name)) for tool in members])
            for group, members in groups
        ],
        "never_used": never_called([name for name in names if name not in used]),
        "page": shown,
        "matching": " ".join(tool.name for tool in found),
        "is_partial": "q" in query and not search.with_every_word(hub, found[:1], query["q"]),
        "filter": urlencode(query),
        "any_tools": bool(every),
        "period": period,
        "flat": is_flat,
    }


def _by_namespace(
    catalog: Catalog,
    viewer: Caller,
    every: list[ToolStatus],
    shown: "Page[ToolStatus]",
    query: dict[str, str],
    now: datetime,
) -> Iterator[tuple[Any, list[ToolStatus]]]:
    sizes = Counter(tool.entry.settings.namespace for tool in every)
    members: dict[str, list[ToolStatus]] = {}
    for tool in shown:
        members.setdefault(tool.entry.settings.namespace, []).append(tool)
    # An empty namespace has a switch too. These come last, unless a filter asks for something else.
    if not shown.has_next() and query.keys() <= {"namespace", "period"}:
        empty = [
            name
            for name in filter(viewer.reaches, catalog.namespaces)
            if not sizes[name] and query.get("namespace", name) == name
        ]
        members |= {name: [] for name in sorted(empty, key=search.namespace_order)}
    descriptions = namespace_descriptions()
    for name, tools in members.items():
        switch = catalog.namespaces.get(name, UNSET)
        group = {
            "name": name,
            "description": descriptions.get(name, ""),
            "size": sizes[name],
            "ask": catalog.asks.get(name, "nothing"),
            "on": switch.read(now) is not False,
            "until": switch.reverts_at(now),
            "ends_on": switch.lasting.value is not False,
            "version": version(namespaces.shown(descriptions.get(name, ""))),
        }
        yield group, tools
