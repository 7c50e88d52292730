"""Switching one tool or one namespace, for good or for a while, and looking after namespaces."""

from django.http import HttpRequest, HttpResponse

from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls.groups import change_namespace, known_namespaces, remove_namespace
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.hub import Hub
from toolhub.web.doors import action, done, posted_switch


def posted_seconds(request: HttpRequest) -> float | None:
    """How long a switch is to last, or None for good."""
    text = request.POST.get("seconds", "")
    try:
        return float(text) if text else None
    except ValueError:
        raise InvalidInputError(f"The duration must be a number of seconds, not {text[:60]!r}.") from None


@action(Permission.OPERATE)
def switch_tool(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    change_tools(hub.database, actor, {name: {"enabled": posted_switch(request)}}, posted_seconds(request))
    return done(request)


@action(Permission.OPERATE)
def switch_namespace(request: HttpRequest, hub: Hub, actor: Caller, name: str = "") -> HttpResponse:
    """A dialog that serves every namespace posts the name."""
    name = name or request.POST.get("name", "")
    change_namespace(
        hub.database, actor, name, enabled=posted_switch(request), seconds=posted_seconds(request)
    )
    return done(request)


@action(Permission.OPERATE)
def create_namespace(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    if name in known_namespaces(hub.catalog):
        raise InvalidInputError(f"There is a namespace named {name!r} already.")
    change_namespace(
        hub.database, actor, name, description=request.POST.get("description", "").strip(), create=True
    )
    return done(request, f"Created {name}. Select tools to move them into it.")


@action(Permission.OPERATE)
def describe_namespace(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    description = request.POST.get("description", "").strip()
    change_namespace(hub.database, actor, request.POST.get("name", ""), description=description)
    return done(request)


@action(Permission.OPERATE)
def delete_namespace(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    remove_namespace(hub.database, actor, name)
    return done(request, f"Removed {name}.")
