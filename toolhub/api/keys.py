from typing import Any

from ninja import Body, Router, Status

from toolhub.api import shapes
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls import keys

router = Router(tags=["keys"], auth=needs(Permission.ADMINISTER))


@router.get("/keys", response=Page[shapes.Key])
def list_keys(request: Request) -> Page[shapes.Key]:
    request.actor.require_over(Permission.ADMINISTER)
    return Page(items=shapes.keys())


@router.post("/keys", response={201: shapes.NewKey})
def create_key(request: Request, body: keys.KeySpec) -> Status[shapes.NewKey]:
    return Status(201, shapes.NewKey.of(*keys.create_key(request.hub.database, request.actor, body)))


@router.patch("/keys/{name}", response=shapes.Key)
def change_key(request: Request, name: str, body: Body[dict[str, Any]]) -> shapes.Key:
    """Takes any field of a new key but its name."""
    return shapes.keys([keys.change_key(request.hub.database, request.actor, name, body)])[0]


@router.delete("/keys/{name}", response=shapes.Key)
def revoke_key(request: Request, name: str) -> shapes.Key:
    return shapes.keys([keys.revoke_key(request.hub.database, request.actor, name)])[0]
