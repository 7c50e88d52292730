"""Creating, describing and removing namespaces."""

from django.http import HttpRequest, HttpResponse

from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller, Permission
from toolhub.runtime.controls.groups import change_namespace, known_namespaces, remove_namespace
from toolhub.runtime.hub import Hub
from toolhub.store.queries.tool_pages import namespace_descriptions
from toolhub.web.doors import action, done
from toolhub.web.versions import Shown, unless_changed
from toolhub.web.warnings import warn_first


def shown(description: str) -> Shown:
    return {"Description": description}


@action(Permission.OPERATE, scoped=True)
def create(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    warn_of_new_namespace(request, hub, actor, name)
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


def warn_of_new_namespace(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> None:
    """A list, or a slip in a known name, would quietly take a tool out of its namespace's guards."""
    actor.require_over(Permission.OPERATE, name)  # or the answer would tell which others exist
    if name in (known := known_namespaces(hub.catalog)):
        return
    if "," in name:
        warning = f"A tool is in one namespace, so this is not read as a list. It makes one, named {name!r}."
    elif hint := suggestion(name, filter(actor.reaches, known)):
        warning = f"This makes a new namespace, named {name!r}.{hint}"
    else:
        return
    warn_first(request, [warning], heading="Make a new namespace?", verb="Make it")
