"""The review of access: a proposal for each tool that does not say what it does, confirmed in one go."""

from collections import Counter
from typing import Any, get_args
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.presets import Preset
from toolhub.core.text.lists import counted, listed
from toolhub.core.tools.access import Access
from toolhub.core.tools.access_proposals import proposed_access
from toolhub.runtime.controls import bulk
from toolhub.runtime.hub import Hub
from toolhub.web.choices import posted_access
from toolhub.web.doors import action, page
from toolhub.web.live.regions import region
from toolhub.web.views.tools import search
from toolhub.web.views.tools.outcomes import presets_of, shifts, still_free, with_undo
from toolhub.web.views.tools.status import ToolStatus, statuses_of, tool_statuses

_AT_ONCE = 200  # Django takes only a thousand fields
_FIELD = "access:"


@page(Permission.OPERATE, scoped=True)
def review(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """It is not live: what a person confirms must be what they have read."""
    query = search.parse(request.GET)
    proposals = [
        (proposed_access(tool.name), tool) for tool in search.ordered(_unknown(hub, actor, query), "")
    ]
    proposals.sort(key=lambda each: get_args(Access).index(each[0]))
    shown = Paginator(proposals, _AT_ONCE).get_page(request.GET.get("page", "1")[:9])
    groups: dict[str, list[ToolStatus]] = {}
    for access, tool in shown:
        groups.setdefault(access, []).append(tool)
    context = {"groups": groups, "page": shown, "filter": _kept(query), "choices": get_args(Access)}
    return render(request, "tools/review.html", context)


@region("tools/_review_offer.html", permission=Permission.OPERATE, scoped=True)
def offer(hub: Hub, viewer: Caller, *, query: dict[str, str]) -> dict[str, Any]:
    return {"unknown": len(_unknown(hub, viewer, query)), "filter": _kept(query)}


@action(Permission.OPERATE, scoped=True)
def confirm(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    posted = {
        field.removeprefix(_FIELD): posted_access(request.POST.get(field))
        for field in request.POST
        if field.startswith(_FIELD)
    }
    chosen = {name: access for name, access in posted.items() if access != "unknown"}
    before = presets_of(statuses_of(hub, chosen))
    edit = bulk.set_access(hub.database, actor, chosen, only_unknown=True)
    tools, totals = statuses_of(hub, chosen), Counter(chosen[name] for name in edit.steps)
    marked = " and ".join(
        f"{counted(number, 'tool')} as {access}" for access, number in sorted(totals.items())
    )
    caveat = still_free(tools)
    if others := [tool.name for tool in tools if tool.entry.settings.access != chosen[tool.name]]:
        caveat += f" Left what was marked otherwise meanwhile: {listed(others, 3)}."
    unasked = [
        tool for tool in tools if tool.governed.access == "write" and tool.preset.preset == Preset.FREE
    ]
    if places := sorted({tool.governed.namespace for tool in unasked} - hub.catalog.asks.keys()):
        caveat += f" Writes still run unasked in {listed(places, 3)}: choose Writes beside the namespace."
    kept = _kept(search.parse(request.GET))
    go = reverse("tools") + (f"?{kept}" if kept else "")
    return with_undo(request, edit, f"Marked {marked}.{shifts(before, tools)}", caveat, go)


def _kept(query: dict[str, str]) -> str:
    """The review follows the list's filters of place, which still match once it is done."""
    return urlencode({name: text for name, text in query.items() if name in search.FACETS})


def _unknown(hub: Hub, reader: Caller, query: dict[str, str]) -> list[ToolStatus]:
    place = {name: text for name, text in query.items() if name in search.FACETS}
    return search.matching(hub, tool_statuses(hub, reader, timezone.now()), place | {"access": "unknown"})
