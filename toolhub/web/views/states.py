"""Saved states: saving, comparing, downloading, and restoring or importing after a preview."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import content_disposition_header

from toolhub.core.errors import InvalidInputError
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.state.changes import Change
from toolhub.core.state.document import NOW
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.reading import READ_BYTES, parse_file
from toolhub.runtime.controls import states
from toolhub.runtime.hub import Hub
from toolhub.store.models import SavedState
from toolhub.store.queries.states import current_state, find_saved_state, saved_state, saved_states
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.versions import Shown, unless_changed, version
from toolhub.web.views.tools.settings import FIELDS
from toolhub.web.warnings import warn_first

_PAGE_SIZE = 50
_MOST_SHOWN = 500
_LABELS = {name: field.label for name, field in FIELDS.items()} | {"enabled": "Switch"}


@page()
def index(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    cursor = request.GET.get("cursor", "")
    return render(request, "states/index.html", {"cursor": int(cursor[:18]) if cursor.isdecimal() else None})


@region("states/_list.html")
def listing(hub: Hub, viewer: Caller, *, cursor: int | None) -> dict[str, Any]:
    return {
        "current": current_state(hub.catalog, timezone.now()).summary,
        "named": saved_states(cursor, _PAGE_SIZE, automatic=False),
        "automatic": saved_states(None, _PAGE_SIZE, automatic=True).items,
        "cursor": cursor,
    }


@page()
def detail(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    state, outcome = saved_state(name), states.restore_state(hub.database, actor, name, dry_run=True)
    context = {"state": state, "version": version(_shown(state)), "outcome": outcome}
    return render(request, "states/detail.html", context | _table(outcome.changes))


@page()
def compare(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names = [row.name for row in states.list_states(hub.database, actor, None, states.MOST_LISTED).items]
    before = request.GET.get("before") or next(iter(names), NOW)
    after = request.GET.get("after") or NOW
    sides = {
        "before": before,
        "after": after,
        "names": list(dict.fromkeys([NOW, *names, before, after])),
    }
    return render(
        request,
        "states/compare.html",
        sides | _table(states.compare_states(hub.database, actor, before, after)),
    )


@page()
def export(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, format = request.GET.get("name", NOW), request.GET.get("format", "json")
    response = HttpResponse(
        states.export_file(hub.database, actor, name, format), content_type=states.MEDIA_TYPES[format]
    )
    stem = f"{timezone.now():%Y-%m-%d}" if name == NOW else name
    response["Content-Disposition"] = content_disposition_header(True, f"toolhub-state-{stem}.{format}") or ""
    return response


@action(Permission.OPERATE)
def save(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, overwrite = request.POST.get("name", "").strip(), "overwrite" in request.POST
    if overwrite and (earlier := find_saved_state(name)) and earlier.created_by != actor.name:
        note = f" Its note is “{earlier.note}”." if earlier.note else ""
        warning = (
            f"“{name}” was saved by {earlier.created_by}, with {earlier.summary}, and would be lost.{note}"
        )
        warn_first(request, [warning], heading="Overwrite it anyway?", verb="Overwrite anyway")
    row = states.save_state(hub.database, actor, name, request.POST.get("note", ""), overwrite=overwrite)
    return done(request, f"Saved “{row.name}”.")


@action(Permission.OPERATE)
def restore(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    outcome = states.restore_state(hub.database, actor, name, expect=request.POST.get("expect"))
    return _applied(request, f"Restored “{name}”.", outcome)


@action(Permission.OPERATE)
def delete(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    with unless_changed(request, hub, EventTopic.STATE, name, lambda: _shown(find_saved_state(name))):
        states.delete_state(hub.database, actor, name)
    return done(request, f"Deleted “{name}”.", go=reverse("states"))


@page(Permission.OPERATE)
def choose_file(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "states/import.html")


@action(Permission.OPERATE)
def upload(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    """A preview. Its button posts the same file again with the preview's digest, which applies it."""
    file, expect = request.FILES.get("file"), request.POST.get("expect")
    if file is None:
        raise InvalidInputError("Choose a file.")
    outcome = states.import_state(
        hub.database,
        actor,
        parse_file(file.read(READ_BYTES)),
        source=str(file.name),
        replace=request.POST.get("mode") == "replace",
        dry_run=expect is None,
        expect=expect,
    )
    if outcome.dry_run:
        return render(request, "states/_import_preview.html", {"outcome": outcome} | _table(outcome.changes))
    return _applied(request, f"Imported {file.name}.", outcome)


def _applied(request: HttpRequest, words: str, outcome: Outcome) -> HttpResponse:
    undo = f" To undo it, restore {outcome.undo}." if outcome.undo else ""
    return done(request, f"{words} {outcome.summary}{undo}", go=reverse("states"))


def _shown(row: SavedState | None) -> Shown:
    if row is None:
        return None
    saved = f"by {row.created_by}, {row.created_at:%-d %b %Y at %H:%M:%S} UTC"
    return {"Saved": saved, "Holds": row.summary, "Note": row.note}


def _table(changes: list[Change]) -> dict[str, Any]:
    rows = [
        (
            change,
            _LABELS.get(change.setting, change.setting.replace("_", " ").capitalize()),
            _around_time(change.before_text, change.before),
            _around_time(change.after_text, change.after),
        )
        for change in changes[:_MOST_SHOWN]
    ]
    return {"changes": rows, "unshown": max(len(changes) - _MOST_SHOWN, 0)}


def _around_time(text: str, value: Any) -> tuple[str, datetime | None, str]:
    """A timer's or a rule's words, split at its end, which the browser shows in the reader's zone."""
    stamp = value.get("until") or value.get("expires_at") if isinstance(value, dict) else None
    if not stamp:
        return text, None, ""
    head, _, tail = text.partition(stamp)
    return head, datetime.fromisoformat(stamp), tail


urlpatterns = [
    path("states/", index, name="states"),
    path("states/compare/", compare, name="state-compare"),
    path("states/export/", export, name="state-export"),
    path("states/import/", choose_file, name="state-import"),
    path("states/upload/", upload, name="state-upload"),
    path("states/save/", save, name="state-save"),
    path("states/restore/", restore, name="state-restore"),
    path("states/delete/", delete, name="state-delete"),
    path("states/saved/<str:name>/", detail, name="state"),
]
