"""Switches over many tools: a namespace's, and Pause all."""

from datetime import datetime

from ninja import Body, Router, Status
from pydantic import BaseModel, Field

from toolhub.api import shapes
from toolhub.api.doors import Input, Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.tools.access import Ask
from toolhub.core.values.fields import Flag, Seconds
from toolhub.runtime.controls import groups

router = Router(tags=["switches"], auth=needs(Permission.OPERATE))


class NamespaceChange(Input):
    enabled: Flag | None = None
    description: str | None = None
    ask: Ask | None = Field(None, description="Which of its tools' calls wait for approval")
    seconds: Seconds | None = Field(None, description="With `enabled`: revert the switch after this long")


class NewNamespace(NamespaceChange):
    name: str


class NewPause(Input):
    reason: str = ""


_NO_REASON = NewPause()


class Pause(BaseModel):
    paused: bool
    by: str | None = None
    at: datetime | None = None
    reason: str | None = None


def _namespace(request: Request, name: str) -> shapes.Namespace:
    return next(each for each in shapes.namespaces(request.hub.catalog, request.actor) if each.name == name)


@router.get("/namespaces", auth=needs(Permission.READ), response=Page[shapes.Namespace])
def list_namespaces(request: Request) -> Page[shapes.Namespace]:
    return Page(items=shapes.namespaces(request.hub.catalog, request.actor))


@router.post("/namespaces", response={201: shapes.Namespace})
def create_namespace(request: Request, body: NewNamespace) -> Status[shapes.Namespace]:
    groups.change_namespace(request.hub.database, request.actor, **vars(body), create=True)
    return Status(201, _namespace(request, body.name))


@router.patch("/namespaces/{name}", response=shapes.Namespace)
def change_namespace(request: Request, name: str, body: NamespaceChange) -> shapes.Namespace:
    groups.change_namespace(request.hub.database, request.actor, name, **vars(body))
    return _namespace(request, name)


@router.delete("/namespaces/{name}", response={204: None})
def remove_namespace(request: Request, name: str) -> Status[None]:
    """Its switch, description and `ask` go too. 409 while a tool is in it."""
    groups.remove_namespace(request.hub.database, request.actor, name)
    return Status(204, None)


@router.get("/pause", auth=needs(Permission.READ), response=Pause)
def get_pause(request: Request) -> Pause:
    pause = request.hub.catalog.pause
    return Pause(paused=True, **vars(pause)) if pause else Pause(paused=False)


@router.post("/pause", response=Pause)
def pause_all(request: Request, body: Body[NewPause] = _NO_REASON) -> Pause:
    """Refuse every call until the pause is lifted."""
    return Pause(paused=True, **vars(groups.pause(request.hub.database, request.actor, body.reason)))


@router.delete("/pause", response=Pause)
def lift_pause(request: Request) -> Pause:
    groups.resume(request.hub.database, request.actor)
    return Pause(paused=False)
