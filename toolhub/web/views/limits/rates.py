"""The Limits page, and the rate limits on it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.visible import visible_keys, visible_tool, visible_tools
from toolhub.core.tools.rates import Rate
from toolhub.runtime.controls import keys, tools
from toolhub.runtime.hub import Hub
from toolhub.store.catalog import stored_tool
from toolhub.store.models import ApiKey
from toolhub.store.queries.usage import rate_uses
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.scopes import Named, not_the_whole_hub
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.warnings import warn_first


@page(scoped=True)
def limits(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    catalog = hub.catalog
    names = {
        "tools": sorted(visible_tools(catalog, actor)),
        "keys": sorted(key.name for key in visible_keys(catalog, actor)),
    }
    return render(request, "limits/page.html", names)


@region("limits/_rates.html", calls=True, scoped=True)
def table(hub: Hub, viewer: Caller) -> dict[str, Any]:
    uses = rate_uses(hub.catalog, viewer, timezone.now())
    return {"rates": [(use, version(_shown(use.rate_limit))) for use in uses]}


def _to_subject(hub: Hub, actor: Caller, named: Named) -> None:
    kind, _, name = named.get("subject", "").partition(":")
    if kind == "key":
        raise not_the_whole_hub(actor)
    visible_tool(hub.catalog, actor, name)


@action(Permission.OPERATE, scoped=_to_subject)
def set_rate(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """With no number of calls, the limit is lifted."""
    subject, calls = request.POST.get("subject", ""), request.POST.get("calls", "").strip()
    kind, _, name = subject.partition(":")
    rate = f"{calls}/{request.POST.get('period')}" if calls else None
    # A dialog that was not opened from this row carries no version of it.
    if not request.POST.get("version") and (old := _stored_rate(kind, name)) not in (None, rate):
        warning = f"{name} is limited to {old} already. This {'replaces' if rate else 'lifts'} that limit."
        warn_first(request, [warning], heading="Change its limit?", verb="Change it")
    topic = EventTopic.KEY if kind == "key" else EventTopic.TOOL
    with unless_changed(request, hub, topic, name, lambda: _shown(_stored_rate(kind, name))):
        if kind == "key":
            keys.change_key(hub.database, actor, name, {"rate_limit": rate})
        else:
            tools.change_tools(hub.database, actor, {name: {"rate_limit": rate}})
    return done(request, f"{name} is limited to {rate}." if rate else f"{name} has no rate limit.")


def _stored_rate(kind: str, name: str) -> str | None:
    if kind == "key":
        key = ApiKey.objects.filter(name=name, revoked_at=None).first()
        return (key.rate_limit or None) if key else None
    entry = stored_tool(name)
    return entry.settings.rate_limit if entry else None


def _shown(rate: str | None) -> Shown:
    return {"Rate limit": str(Rate.parse(rate)) if rate else "no limit"}
