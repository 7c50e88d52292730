"""Plugins, and the extra paths that they are loaded from. No route takes code."""

from datetime import datetime
from typing import Any, Literal

from ninja import Router, Status
from pydantic import BaseModel, Field

from toolhub.api.doors import Input, Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.values.fields import Flag, Seconds
from toolhub.runtime.controls import groups
from toolhub.runtime.plugins import controls as plugins
from toolhub.store.queries import plugins as queries

router = Router(tags=["plugins"], auth=needs(Permission.ADMINISTER))


class ShadowedTool(BaseModel):
    tool: str
    by: str


class Plugin(BaseModel):
    name: str
    version: str
    description: str
    file: str
    status: Literal["loaded", "stale", "broken", "unloaded", "missing", "not loaded"]
    enabled: bool
    switched_by: str | None
    switched_at: datetime | None
    until: datetime | None
    tools: list[str]
    needs_setup: dict[str, str]
    shadowed: list[ShadowedTool]
    error: str | None


class PluginChange(Input):
    enabled: Flag
    seconds: Seconds | None = Field(None, description="Revert the switch after this long")


class PluginPath(Input):
    path: str = Field(description="A file, package or folder on the server")


@router.get("/plugins", auth=needs(Permission.READ), response=Page[Plugin])
def list_plugins(request: Request) -> dict[str, Any]:
    request.actor.require_over(Permission.READ)
    return {"items": queries.list_plugins(request.hub.catalog)}


@router.get("/plugins/{name}", auth=needs(Permission.READ), response=Plugin)
def get_plugin(request: Request, name: str) -> dict[str, Any]:
    request.actor.require_over(Permission.READ)
    return queries.find_plugin(name, request.hub.catalog)


@router.patch("/plugins/{name}", response=Plugin)
def switch_plugin(request: Request, name: str, body: PluginChange) -> dict[str, Any]:
    groups.switch_provider(request.hub.database, request.actor, f"plugin:{name}", body.enabled, body.seconds)
    return queries.find_plugin(name, request.hub.catalog)


@router.delete("/plugins/{name}", response={204: None})
def remove_plugin(request: Request, name: str) -> Status[None]:
    """Take a `missing` plugin off the list, with its switch. 409 while its file is there."""
    plugins.remove_plugin(request.hub, request.actor, name)
    return Status(204, None)


@router.post("/plugins/{name}/reload", response=Plugin)
def reload_plugin(request: Request, name: str) -> dict[str, Any]:
    """Import it again in every server. A failure shows in `status` and `error`."""
    return plugins.reload_plugin(request.hub, request.actor, name)


@router.post("/plugins/{name}/unload", response=Plugin)
def unload_plugin(request: Request, name: str) -> dict[str, Any]:
    """Withdraw its tools and run its clean-up. It stays out until it is reloaded."""
    return plugins.unload_plugin(request.hub, request.actor, name)


@router.get("/plugin-paths", auth=needs(Permission.READ), response=Page[PluginPath])
def list_plugin_paths(request: Request) -> Page[PluginPath]:
    request.actor.require_over(Permission.READ)
    return Page(items=[PluginPath(path=path) for path in queries.added_paths()])


@router.post("/plugin-paths", response=Page[Plugin])
def add_plugin_path(request: Request, body: PluginPath) -> dict[str, Any]:
    """Remember a path, and give the plugins that were found there."""
    return {"items": plugins.load_path(request.hub, request.actor, body.path)}


@router.delete("/plugin-paths", response={204: None})
def forget_plugin_path(request: Request, path: str) -> Status[None]:
    plugins.forget_path(request.hub, request.actor, path)
    return Status(204, None)
