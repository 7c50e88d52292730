"""Switching one tool or one namespace, for good or for a while, and saying what follows."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls.groups import change_namespace
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.hub import Hub
from toolhub.web.doors import action, done, posted_switch
from toolhub.web.scopes import to_tool
from toolhub.web.templatetags.formats import duration
from toolhub.web.views.tools.status import ToolStatus, status_of, tool_statuses

_MOST_REASONS = 3


def posted_seconds(request: HttpRequest) -> float | None:
    """How long a switch is to last, or None for good."""
    text = request.POST.get("seconds", "")
    try:
        return float(text) if text else None
    except ValueError:
        raise InvalidInputError(f"The duration must be a number of seconds, not {text[:60]!r}.") from None


@action(Permission.OPERATE, scoped=to_tool)
def switch_tool(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    on, seconds = posted_switch(request), posted_seconds(request)
    change_tools(hub.database, actor, {name: {"enabled": on}}, seconds, then_opposite=True)
    if seconds is None:
        return done(request)
    caveat = still_off([status_of(hub, name)], on, seconds)
    return done(request, f"Switched {name} {position(on, seconds)}.{caveat}", stays=bool(caveat))


@action(Permission.OPERATE, scoped=True)
def switch_namespace(request: HttpRequest, hub: Hub, actor: Caller, name: str = "") -> HttpResponse:
    """A dialog that serves every namespace posts the name."""
    name, on, seconds = name or request.POST.get("name", ""), posted_switch(request), posted_seconds(request)
    change_namespace(hub.database, actor, name, enabled=on, seconds=seconds, then_opposite=True)
    if seconds is None:
        return done(request)
    tools = tool_statuses(hub, actor, timezone.now())
    members = [tool for tool in tools if tool.entry.settings.namespace == name]
    caveat = still_off(members, on, seconds)
    return done(
        request, f"Switched the namespace {name} {position(on, seconds)}.{caveat}", stays=bool(caveat)
    )


def position(on: bool, seconds: float | None) -> str:
    now, later = ("on", "off") if on else ("off", "on")
    return now if seconds is None else f"{now} for {duration(seconds)}, then {later}"


def still_off(tools: Iterable[ToolStatus], on: bool, seconds: float | None) -> str:
    """Sentences for the tools that something else keeps off while the switch just set is on."""
    if not on:
        if seconds is None:
            return ""
        tools = (tool.at(tool.now + timedelta(seconds=seconds)) for tool in tools)
    kept = [(tool.name, str(tool.off)) for tool in tools if tool.off]
    counts, a_name = Counter(reason for _, reason in kept), {reason: name for name, reason in kept}
    verb = "is still off" if on else "will stay off"
    sentences = [
        f" {a_name[reason] if count == 1 else f'Each of {count:,} tools'} {verb}: {reason.removesuffix('.')}."
        for reason, count in counts.most_common(_MOST_REASONS)
    ]
    if more := sum(count for _, count in counts.most_common()[_MOST_REASONS:]):
        sentences.append(f" The list says what keeps {more:,} more off.")
    return "".join(sentences)
