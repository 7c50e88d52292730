"""Actions on the selected tools. All but Forget offer an undo."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.defaultfilters import pluralize
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.visible import visible_tool
from toolhub.core.text.lists import counted, listed
from toolhub.runtime.controls import bulk
from toolhub.runtime.controls.tools import forget_tools
from toolhub.runtime.hub import Hub
from toolhub.web import undoing
from toolhub.web.doors import action, done, posted_switch
from toolhub.web.views.tools import search
from toolhub.web.views.tools.namespaces import warn_of_move
from toolhub.web.views.tools.outcomes import MOST_NAMED, with_undo
from toolhub.web.views.tools.status import ToolStatus, statuses_of, tool_statuses
from toolhub.web.views.tools.switches import position, posted_seconds, still_off
from toolhub.web.warnings import warn_first


@action(Permission.OPERATE, scoped=True)
def switch(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names, on, seconds = chosen_tools(request, hub, actor), posted_switch(request), posted_seconds(request)
    if seconds is not None:
        _warn_of_lasting_changes(request, statuses_of(hub, names), on)
    edit = bulk.switch(hub.database, actor, names, on, seconds)
    caveat = still_off(statuses_of(hub, names), on, seconds)
    return with_undo(
        request, edit, f"Switched {counted(len(edit.steps), 'tool')} {position(on, seconds)}.", caveat
    )


@action(Permission.OPERATE, scoped=True)
def move(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    namespace = request.POST.get("namespace", "").strip()
    names = chosen_tools(request, hub, actor)
    warn_of_move(request, hub, actor, names, namespace)
    edit = bulk.move(hub.database, actor, names, namespace)
    return with_undo(request, edit, f"Moved {counted(len(edit.steps), 'tool')} to {namespace}.")


@action(Permission.OPERATE, scoped=True)
def tag(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    label, removing = request.POST.get("tag", "").strip(), "remove" in request.POST
    labels = [each.strip() for each in label.strip(", ").split(",")]
    names = chosen_tools(request, hub, actor)
    if removing:  # code can declare a tag that holds a comma
        edit = bulk.untag(hub.database, actor, names, label, *labels)
    else:
        edit = bulk.tag(hub.database, actor, names, *labels)
    tags = f"the tag{pluralize(labels)} {', '.join(labels)}"
    words = f"Removed {tags} from" if removing else f"Added {tags} to"
    return with_undo(request, edit, f"{words} {counted(len(edit.steps), 'tool')}.")


@action(Permission.OPERATE, scoped=True)
def forget(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    names = chosen_tools(request, hub, actor)
    forget_tools(hub.database, actor, names)
    return done(request, f"Forgot {counted(len(names), 'tool')}.")


@action(Permission.OPERATE, scoped=True)
def undo(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    edit = bulk.Edit(*undoing.posted(request))
    restored = bulk.undo(hub.database, actor, edit)
    left = len(edit.steps) - restored
    note = f" Left {counted(left, 'tool')} that changed meanwhile." if left else ""
    return done(request, f"Put {counted(restored, 'tool')} back.{note}")


def chosen_tools(request: HttpRequest, hub: Hub, actor: Caller) -> list[str]:
    """A field may hold many names, since Django takes only a thousand fields. `whole` is a filter instead."""
    names = list(dict.fromkeys(" ".join(request.POST.getlist("tool")).split()))
    if "whole" in request.POST:
        query = search.parse(QueryDict(request.POST["whole"]))
        found = search.matching(hub, tool_statuses(hub, actor, timezone.now()), query)
        names = [tool.name for tool in found]
    if not names:
        raise InvalidInputError("No tool is selected.")
    return [visible_tool(hub.catalog, actor, name).name for name in names]


def _warn_of_lasting_changes(request: HttpRequest, tools: list[ToolStatus], on: bool) -> None:
    """A timer over a whole selection could bring on, unnoticed, a tool that was meant to stay off."""
    names = [tool.name for tool in tools if tool.at(tool.entry.switch.until or tool.now).switched_on == on]
    if names:
        was, ends = ("on", "off") if on else ("off", "on")
        warning = (
            f"When the time is up, this also switches {ends} what would otherwise be {was}: "
            f"{listed(names, MOST_NAMED)}."
        )
        warn_first(request, [warning], heading="Switch them anyway?", verb="Switch anyway")
