"""The page and its buttons. It is no live region: finding suggestions costs too much to do at every event."""

from collections import Counter
from collections.abc import Sequence
from typing import get_args

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from pydantic import BaseModel, Field

from toolhub.core.errors import AlreadyDecidedError, NotFoundError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.suggestions import suggestion
from toolhub.core.suggestions.suggestion import Kind, State, Suggestion
from toolhub.runtime.hub import Hub
from toolhub.runtime.suggestions import controls, finding
from toolhub.runtime.suggestions.tools import can_tell_unused
from toolhub.runtime.suggestions.trying import try_suggestions
from toolhub.web import listing
from toolhub.web.doors import action, done, page
from toolhub.web.failures import from_script
from toolhub.web.views.suggestions.cards import HEADINGS, Card, sections

_THRESHOLDS = {
    "approvals": suggestion.APPROVALS_TO_ALLOW,
    "denials": suggestion.DENIALS_TO_DENY,
    "calls": suggestion.CALLS_TO_NARROW,
    "days": suggestion.UNUSED_DAYS,
}


class _Filter(BaseModel):
    state: State = "open"
    kind: Kind | None = None
    namespace: str = ""
    start: int = Field(0, ge=0)


@page(scoped=True)
def suggestions(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    wanted = listing.checked(_Filter, listing.asked(request, _Filter))
    found = finding.suggestions(hub.database, actor, wanted.kind)
    found = [each for each in found if wanted.namespace in ("", each.namespace)]
    counts = Counter(each.state for each in found)
    shown = [each for each in found if each.state == wanted.state]
    context = {
        "wanted": wanted,
        "filter_in_words": " in ".join(
            filter(None, [wanted.kind and HEADINGS[wanted.kind], wanted.namespace])
        ),
        "tabs": [(state, counts[state]) for state in get_args(State)],
        "sections": list(
            sections(shown, grouped=not wanted.namespace, alone=bool(wanted.kind), start=wanted.start)
        ),
        "thresholds": _THRESHOLDS,
        "short_retention": 0 if can_tell_unused() else settings.TOOLHUB_RETENTION_DAYS,
    }
    return render(
        request, "suggestions/_list.html" if from_script(request) else "suggestions/page.html", context
    )


@action(Permission.READ, scoped=True)
def what_if(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    try:
        replay = try_suggestions(hub.database, actor, _posted(request))
    except (AlreadyDecidedError, NotFoundError):
        replay = None
    return render(request, "suggestions/_what_if.html", {"replay": replay})


@action(Permission.OPERATE, scoped=True)
def apply(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _done(request, "Applied", controls.apply(hub.database, actor, _posted(request)), "undo")


@action(Permission.OPERATE, scoped=True)
def undo(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _done(request, "Undone", controls.undo(hub.database, actor, _posted(request)))


@action(Permission.OPERATE, scoped=True)
def dismiss(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _done(request, "Dismissed", controls.dismiss(hub.database, actor, _posted(request)), "restore")


@action(Permission.OPERATE, scoped=True)
def restore(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _done(request, "Brought back", controls.restore(hub.database, actor, _posted(request)))


def _posted(request: HttpRequest) -> list[str]:
    return request.POST.get("ids", "").split()


def _done(request: HttpRequest, verb: str, changed: Sequence[Suggestion], undo: str = "") -> HttpResponse:
    card = Card(changed)
    offer = (reverse(f"suggestions-{undo}"), {"ids": card.ids}) if undo else None
    return done(request, f"{verb}: {card.title}.", undo=offer)
