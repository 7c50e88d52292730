"""Creating, describing and removing namespaces, and setting what they ask for."""

from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone

from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.presets import presets_in_words
from toolhub.core.text.lists import listed
from toolhub.core.tools.access import asks_for
from toolhub.runtime.controls.groups import change_namespace, known_namespaces, remove_namespace, set_ask
from toolhub.runtime.hub import Hub
from toolhub.store.queries.tool_pages import namespace_descriptions
from toolhub.web import undoing
from toolhub.web.choices import posted_ask
from toolhub.web.doors import action, done
from toolhub.web.versions import Shown, unless_changed
from toolhub.web.views.tools.outcomes import still_free
from toolhub.web.views.tools.status import statuses_of, tool_statuses
from toolhub.web.warnings import warn_first


def shown(description: str) -> Shown:
    return {"Description": description}


@action(Permission.OPERATE, scoped=True)
def create(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    warn_of_move(request, hub, actor, [], name)
    if name in known_namespaces(hub.catalog):
        raise InvalidInputError(f"There is a namespace named {name!r} already.")
    change_namespace(
        hub.database, actor, name, description=request.POST.get("description", "").strip(), create=True
    )
    return done(request, f"Created {name}. Select tools to move them into it.")


@action(Permission.OPERATE, scoped=True)
def describe(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, description = request.POST.get("name", ""), request.POST.get("description", "").strip()

    def read() -> Shown:
        return shown(namespace_descriptions().get(name, ""))

    with unless_changed(request, hub, EventTopic.NAMESPACE, name, read):
        change_namespace(hub.database, actor, name, description=description)
    return done(request)


@action(Permission.OPERATE, scoped=True)
def remove(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "")
    remove_namespace(hub.database, actor, name)
    return done(request, f"Removed {name}.")


@action(Permission.OPERATE, scoped=True)
def ask(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    chosen = posted_ask(request)
    before = set_ask(hub.database, actor, name, chosen)
    tools = [tool for tool in tool_statuses(hub, actor, timezone.now()) if tool.governed.namespace == name]
    message = f"{name} asks for {chosen}. {presets_in_words(tool.preset.preset for tool in tools)}".strip()
    undo = undoing.offer(reverse("namespace-undo"), [name, before, chosen]) if before != chosen else None
    return done(request, message + still_free(tools), undo=undo)


@action(Permission.OPERATE, scoped=True)
def undo_ask(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name, before, after = undoing.posted(request)
    found = set_ask(hub.database, actor, name, before, only_from=after)
    if found not in (before, after):
        return done(request, f"Left {name}, which was changed meanwhile to ask for {found}.", stays=True)
    return done(request, f"{name} asks for {before} again.")


def warn_of_move(
    request: HttpRequest, hub: Hub, actor: Caller, names: list[str], namespace: str, *, is_typed: bool = True
) -> None:
    """Tools leave their namespace's guards behind. One question tells all, since only one can be asked."""
    actor.require_over(Permission.OPERATE, namespace)  # or the answer would tell which others exist
    warnings = _about_new_name(hub, actor, namespace) if is_typed else []
    there = hub.catalog.asks.get(namespace, "nothing")
    freed = [
        tool.name
        for tool in statuses_of(hub, names)
        if tool.governed.asked_by
        and not tool.governed.sign_offs
        and not asks_for(there, tool.governed.access)
    ]
    if not freed:
        warn_first(request, warnings, heading="Make a new namespace?", verb="Make it")
        return
    warnings.append(
        f"{namespace} asks for {there}, so these will no longer wait for approval: {listed(freed)}."
    )
    warn_first(request, warnings, heading="Move them anyway?", verb="Move anyway")


def _about_new_name(hub: Hub, actor: Caller, name: str) -> list[str]:
    """A list, or a slip in a known name, would quietly take a tool out of its namespace's guards."""
    if name in (known := known_namespaces(hub.catalog)):
        return []
    if "," in name:
        return [f"A tool is in one namespace, so this is not read as a list. It makes one, named {name!r}."]
    hint = suggestion(name, filter(actor.reaches, known))
    return [f"This makes a new namespace, named {name!r}.{hint}"] if hint else []
