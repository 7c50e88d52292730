from typing import Any

from ninja import Body, Router, Status

from toolhub.api import access_shapes
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.secrets.masking import mask
from toolhub.runtime.controls import keys

router = Router(tags=["keys"], auth=needs(Permission.ADMINISTER))


@router.get("/keys", response=Page[access_shapes.Key])
def list_keys(request: Request) -> Page[access_shapes.Key]:
    request.actor.require_over(Permission.ADMINISTER)
    return Page(items=access_shapes.keys())


@router.post("/keys", response={201: access_shapes.NewKey})
def create_key(request: Request, body: keys.KeySpec) -> Status[access_shapes.NewKey]:
    return Status(201, access_shapes.NewKey.of(*keys.create_key(request.hub.database, request.actor, body)))


@router.patch("/keys/{name}", response=access_shapes.Key, auth=needs(Permission.OPERATE))
def change_key(request: Request, name: str, body: Body[dict[str, Any]]) -> access_shapes.Key:
    """Takes any field of a new key but its name, and with `enabled` a `reason`.

    An operator may send those two alone, for an agent's key.
    """
    [key] = access_shapes.keys([keys.change_key(request.hub.database, request.actor, name, body)])
    if not request.actor.may(Permission.ADMINISTER):
        key.attributes = mask(key.attributes)
    return key


@router.delete("/keys/{name}", response=access_shapes.Key)
def revoke_key(request: Request, name: str) -> access_shapes.Key:
    return access_shapes.keys([keys.revoke_key(request.hub.database, request.actor, name)])[0]
