"""Saved states: saving, comparing, downloading, and restoring or importing after a preview."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.http import content_disposition_header

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.state.changes import Change
from toolhub.core.state.outcome import Outcome
from toolhub.core.state.reading import READ_BYTES, parse_file
from toolhub.runtime.controls import states
from toolhub.runtime.hub import Hub
from toolhub.store.queries.states import current_state, saved_state, saved_states
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region

_PAGE_SIZE = 50
_MOST_SHOWN = 500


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
    return render(
        request, "states/detail.html", {"state": state, "outcome": outcome} | _shown(outcome.changes)
    )


@page()
def compare(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names = [row.name for row in states.list_states(hub.database, actor, None, states.MOST_LISTED).items]
    before = request.GET.get("before") or next(iter(names), states.NOW)
    after = request.GET.get("after") or states.NOW
    sides = {
        "before": before,
        "after": after,
        "names": list(dict.fromkeys([states.NOW, *names, before, after])),
    }
    return render(
        request,
        "states/compare.html",
        sides | _shown(states.compare_states(hub.database, actor, before, after)),
    )


@page()
def export(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, format = request.GET.get("name", states.NOW), request.GET.get("format", "json")
    response = HttpResponse(
        states.export_file(hub.database, actor, name, format), content_type=states.MEDIA_TYPES[format]
    )
    stem = f"{timezone.now():%Y-%m-%d}" if name == states.NOW else name
    response["Content-Disposition"] = content_disposition_header(True, f"toolhub-state-{stem}.{format}") or ""
    return response


@action(Permission.OPERATE)
def save(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    form = request.POST
    row = states.save_state(
        hub.database, actor, form.get("name", ""), form.get("note", ""), overwrite="overwrite" in form
    )
    return done(request, f"Saved “{row.name}”.")


@action(Permission.OPERATE)
def restore(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    outcome = states.restore_state(hub.database, actor, name, expect=request.POST.get("expect"))
    return _applied(request, f"Restored “{name}”.", outcome)


@action(Permission.OPERATE)
def delete(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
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
        return render(request, "states/_import_preview.html", {"outcome": outcome} | _shown(outcome.changes))
    return _applied(request, f"Imported {file.name}.", outcome)


def _applied(request: HttpRequest, words: str, outcome: Outcome) -> HttpResponse:
    undo = f" To undo it, restore {outcome.undo}." if outcome.undo else ""
    return done(request, f"{words} {outcome.summary}{undo}", go=reverse("states"))


def _shown(changes: list[Change]) -> dict[str, Any]:
    return {"changes": changes[:_MOST_SHOWN], "unshown": max(len(changes) - _MOST_SHOWN, 0)}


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
