"""The Plugins page. It switches and reloads code that is on the server already, and takes none."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, reverse
from django.utils import timezone

from toolhub.builtin.plugin import BUILTIN
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller, Permission
from toolhub.core.policy.catalog import UNSET
from toolhub.core.policy.governed import govern
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins import controls as plugins
from toolhub.runtime.plugins.discovery import default_folders, from_here
from toolhub.store.queries.plugins import added_paths, find_plugin, list_plugins
from toolhub.web.doors import action, done, page
from toolhub.web.live.regions import region
from toolhub.web.views.providers import switch_provider, undo_switch
from toolhub.web.warnings import warn_first

_MOST_TOOLS = 30


@page()
def index(request: HttpRequest, hub: Hub, actor: Caller) -> HttpResponse:
    return render(request, "plugins/page.html")


@region("plugins/_list.html")
def listing(hub: Hub, viewer: Caller) -> dict[str, Any]:
    catalog, now = hub.catalog, timezone.now()
    found = list_plugins(catalog)
    for plugin in found:
        shown = [name for name in plugin["tools"][:_MOST_TOOLS] if name in catalog.tools]
        plugin["shown"] = [(name, govern(catalog, name).off(now)) for name in shown]
        plugin["file"], plugin["error"] = from_here(plugin["file"]), from_here(plugin["error"] or "")
        plugin["shadowed"] = [each | {"by": from_here(each["by"])} for each in plugin["shadowed"]]
        switch = catalog.providers.get(f"plugin:{plugin['name']}", UNSET)
        if (switch.value is False) == (switch.fallback is False):
            plugin["until"] = None  # its timer changes nothing
        plugin["more"] = len(plugin["tools"][_MOST_TOOLS:])
    # Not by trouble first: a row must not jump away as its file is saved.
    found.sort(key=lambda plugin: plugin["name"] == BUILTIN)
    return {"plugins": found, "folders": default_folders(), "paths": added_paths()}


@action(Permission.ADMINISTER)
def switch(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    return switch_provider(request, hub, actor, "plugin", name)


@action(Permission.ADMINISTER)
def reload(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    plugin = plugins.reload_plugin(hub, actor, name)
    if plugin["status"] != "loaded":
        raise InvalidInputError(f"{name} did not load. {plugin['error'] or 'Its file is gone.'}")
    return done(request, f"{plugin['name']} {plugin['version']} is loaded.")


@action(Permission.ADMINISTER)
def unload(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    plugins.unload_plugin(hub, actor, name)
    return done(request, f"{name} is unloaded.", undo=(reverse("plugin-reload", args=[name]), {}))


@action(Permission.ADMINISTER)
def remove(request: HttpRequest, hub: Hub, actor: Caller, name: str) -> HttpResponse:
    if find_plugin(name, hub.catalog)["status"] == "missing":
        warning = f"If the file of {name} comes back, it is loaded and starts switched on."
        warn_first(request, [warning], heading="Remove it from the list?", verb="Remove anyway")
    plugins.remove_plugin(hub, actor, name)
    return done(request, f"Removed {name}.")


urlpatterns = [
    path("plugins/", index, name="plugins"),
    path("plugins/<name>/switch/", switch, name="plugin-switch"),
    path("plugins/<name>/undo/", undo_switch, name="plugin-undo"),
    path("plugins/<name>/reload/", reload, name="plugin-reload"),
    path("plugins/<name>/unload/", unload, name="plugin-unload"),
    path("plugins/<name>/remove/", remove, name="plugin-remove"),
]
