"""The ready-made rule, with the step that makes it work: saying which tools bring in strangers' text."""

from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.policy import untrusted
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.rules import Rule
from toolhub.core.policy.visible import visible_tools
from toolhub.core.text.lists import counted
from toolhub.runtime.controls import bulk, rules
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.hub import Hub
from toolhub.web import undoing
from toolhub.web.doors import action, done, page
from toolhub.web.versions import version

_MOST_LISTED = 500  # Django takes 1,000 fields in a form


class Candidate(NamedTuple):
    name: str
    is_tagged: bool
    why: str


def still_to_add(catalog: Catalog, actor: Caller, now: datetime) -> list[Rule]:
    """One for the whole hub, or one for each namespace of someone who is limited to some."""
    places = [""] if actor.reaches(None) else sorted(filter(actor.reaches, known_namespaces(catalog)))
    alike = [rule for rule in catalog.rules if rule.test == untrusted.TEST and not rule.has_expired(now)]
    return [
        wanted
        for wanted in map(untrusted.ready_made, places)
        if not any(_covers(rule, wanted) for rule in alike)
    ]


def _covers(rule: Rule, wanted: Rule) -> bool:
    is_as_wide = rule.namespace in ("", wanted.namespace) and not (rule.tool or rule.caller or rule.run_id)
    return is_as_wide and rule.effect in ("ask", "deny")


def any_is_tagged(catalog: Catalog, actor: Caller) -> bool:
    return any(untrusted.TAG in entry.settings.tags for entry in visible_tools(catalog, actor).values())


@page(scoped=True)
def choose(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    tools = [
        Candidate(name, untrusted.TAG in entry.settings.tags, untrusted.why_untrusted(entry))
        for name, entry in sorted(visible_tools(hub.catalog, actor).items())
    ]
    tools.sort(key=lambda tool: not (tool.is_tagged or tool.why))
    context = {
        "tools": tools[:_MOST_LISTED],
        "unlisted": len(tools[_MOST_LISTED:]),
        "rule": untrusted.ready_made(),
        "is_added": not still_to_add(hub.catalog, actor, timezone.now()),
    }
    return render(request, "rules/ready_made.html", context)


@action(Permission.OPERATE, scoped=True)
def add(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names = request.POST.getlist("untrusted")
    if not names and not any_is_tagged(hub.catalog, actor):
        raise InvalidInputError("Tick at least one tool. Until a tool has the tag, the rule does nothing.")
    tags = bulk.tag(hub.database, actor, names, untrusted.TAG)
    wanted = still_to_add(hub.refresh(), actor, timezone.now())
    added = {rule_id: _stated(rule) for rule in wanted if (rule_id := _add(hub, actor, rule))}
    message = f"The rule {'is added' if added else 'was there already'}."
    if tags.steps:
        message += f" Tagged {counted(len(tags.steps), 'tool')} untrusted."
    offer = undoing.offer(reverse("rule-ready-made-undo"), [added, tags]) if added or tags.steps else None
    return done(request, message, go=reverse("rules"), undo=offer)


@action(Permission.OPERATE, scoped=True)
def undo(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    added, tags = undoing.posted(request)
    left = [rule for rule in hub.refresh().rules if str(rule.id) in added]  # JSON's keys are texts
    if any(_stated(rule) != added[str(rule.id)] for rule in left):
        return done(request, "Left the rule and its tags, since it was changed meanwhile.", stays=True)
    for rule in left:
        with suppress(NotFoundError):
            rules.remove_rule(hub.database, actor, rule.id or 0)
    untagged = bulk.undo(hub.database, actor, bulk.Edit(*tags))
    parts = ["the rule"] * bool(left) + [f"the tag from {counted(untagged, 'tool')}"] * bool(untagged)
    return done(request, f"Removed {', and '.join(parts)}." if parts else "Nothing was left to undo.")


def _stated(rule: Rule) -> str:
    return version({"rule": str(rule), "reason": rule.reason, "expiry": str(rule.expires_at)})


def _add(hub: Hub, actor: Caller, rule: Rule) -> int | None:
    spec = {name: getattr(rule, name) for name in ("effect", "namespace", "test", "reason")}
    try:
        return rules.add_rule(hub.database, actor, spec).pk
    except InvalidInputError:
        if rule in still_to_add(hub.refresh(), actor, timezone.now()):
            raise
        return None  # someone else has just added it
