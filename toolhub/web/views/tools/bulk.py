"""Actions on the selected tools, or on all that match the filter. All but Forget offer an undo."""

from django.core import signing
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls import bulk
from toolhub.runtime.controls.tools import forget_tools
from toolhub.runtime.hub import Hub
from toolhub.web.doors import action, done, posted_switch
from toolhub.web.views.tools import search
from toolhub.web.views.tools.status import tool_statuses
from toolhub.web.views.tools.switches import posted_seconds

_SALT = "toolhub.undo"
_UNDO_SECONDS = 3600


@action(Permission.OPERATE)
def switch(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    on = posted_switch(request)
    edit = bulk.switch(hub.database, actor, _chosen(request, hub), on, posted_seconds(request))
    return _with_undo(request, edit, f"Switched {_count(len(edit.steps))} {'on' if on else 'off'}.")


@action(Permission.OPERATE)
def move(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    namespace = request.POST.get("namespace", "").strip()
    edit = bulk.move(hub.database, actor, _chosen(request, hub), namespace)
    return _with_undo(request, edit, f"Moved {_count(len(edit.steps))} to {namespace}.")


@action(Permission.OPERATE)
def tag(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    label, removing = request.POST.get("tag", "").strip(), "remove" in request.POST
    edit = (bulk.untag if removing else bulk.tag)(hub.database, actor, _chosen(request, hub), label)
    words = f"Removed the tag {label} from" if removing else f"Added the tag {label} to"
    return _with_undo(request, edit, f"{words} {_count(len(edit.steps))}.")


@action(Permission.OPERATE)
def forget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names = _chosen(request, hub)
    forget_tools(hub.database, actor, names)
    return done(request, f"Forgot {_count(len(set(names)))}.")


@action(Permission.OPERATE)
def undo(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    try:
        edit = bulk.Edit(*signing.loads(request.POST.get("edit", ""), salt=_SALT, max_age=_UNDO_SECONDS))
    except signing.BadSignature:
        raise InvalidInputError("This change can no longer be undone.") from None
    restored = bulk.undo(hub.database, actor, edit)
    left = len(edit.steps) - restored
    note = f" Left {_count(left)} that changed meanwhile." if left else ""
    return done(request, f"Put {_count(restored)} back.{note}")


def _chosen(request: HttpRequest, hub: Hub) -> list[str]:
    names = request.POST.getlist("tool")
    if "whole" in request.POST:
        query = search.parse(QueryDict(request.POST["whole"]))
        names = [tool.name for tool in search.matching(tool_statuses(hub, timezone.now()), query)]
    if not names:
        raise InvalidInputError("No tool is selected.")
    return names


def _with_undo(request: HttpRequest, edit: bulk.Edit, message: str) -> HttpResponse:
    if not edit.steps:
        return done(request, "Nothing needed to change.")
    token = signing.dumps(edit, salt=_SALT, compress=True)
    return done(request, message, undo=(reverse("tools-undo"), {"edit": token}))


def _count(tools: int) -> str:
    return f"{tools:,} tool{pluralize(tools)}"
