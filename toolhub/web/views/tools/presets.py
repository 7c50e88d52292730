"""Setting Free, Ask or Never, and read or write: on one tool, or on the selected ones."""

from django.http import HttpRequest, HttpResponse

from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.presets import Preset
from toolhub.core.text.lists import counted, listed
from toolhub.runtime.controls import bulk
from toolhub.runtime.hub import Hub
from toolhub.web.choices import posted_access, posted_preset
from toolhub.web.doors import action
from toolhub.web.scopes import to_tool
from toolhub.web.views.tools.bulk import chosen_tools
from toolhub.web.views.tools.outcomes import (
    MOST_NAMED,
    otherwise,
    presets_of,
    shifts,
    still_free,
    with_undo,
)
from toolhub.web.views.tools.status import statuses_of
from toolhub.web.warnings import warn_first


@action(Permission.OPERATE, scoped=to_tool)
def tool_preset(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return _set_preset(request, hub, actor, [name])


@action(Permission.OPERATE, scoped=True)
def selection_preset(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _set_preset(request, hub, actor, chosen_tools(request, hub, actor))


@action(Permission.OPERATE, scoped=to_tool)
def tool_access(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return _set_access(request, hub, actor, [name])


@action(Permission.OPERATE, scoped=True)
def selection_access(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return _set_access(request, hub, actor, chosen_tools(request, hub, actor))


def _set_preset(request: HttpRequest, hub: Hub, actor: Caller, names: list[str]) -> HttpResponse:
    preset = posted_preset(request)
    off = [tool.name for tool in statuses_of(hub, names) if not tool.switched_on]
    if preset != Preset.NEVER and 0 < len(off) < len(names):  # a few in a long selection go unnoticed
        warning = f"This also switches on what is Never now: {listed(off, MOST_NAMED)}."
        warn_first(request, [warning], heading=f"Set them all to {preset.label}?", verb="Set them all")
    edit = bulk.set_preset(hub.database, actor, names, preset)
    caveat = otherwise(statuses_of(hub, names), preset)
    return with_undo(request, edit, f"Set {_subject(names, edit)} to {preset.label}.", caveat)


def _set_access(request: HttpRequest, hub: Hub, actor: Caller, names: list[str]) -> HttpResponse:
    access, before = posted_access(request.POST.get("access")), presets_of(statuses_of(hub, names))
    edit = bulk.set_access(hub.database, actor, dict.fromkeys(names, access))
    tools = statuses_of(hub, names)
    message = f"Marked {_subject(names, edit)} as {access}.{shifts(before, tools)}"
    return with_undo(request, edit, message, still_free(tools))


def _subject(names: list[str], edit: bulk.Edit) -> str:
    return names[0] if len(names) == 1 else counted(len(edit.steps), "tool")
