from ninja import Router

from toolhub.api import access_shapes
from toolhub.api.doors import Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls.admins import require_admin
from toolhub.runtime.controls.oauth import OAuthChange, change_oauth, surprises

router = Router(tags=["keys"], auth=needs(Permission.ADMINISTER))


@router.get("/oauth", response=access_shapes.OAuth)
def get_oauth(request: Request) -> access_shapes.OAuth:
    """Whether people may connect MCP clients with no key, and which groups to which namespaces."""
    require_admin(request.actor)
    return access_shapes.OAuth.of(request.hub.catalog.oauth)


@router.patch("/oauth", response=access_shapes.OAuth)
def set_oauth(request: Request, body: OAuthChange) -> access_shapes.OAuth:
    policy = change_oauth(request.hub.database, request.actor, body.model_dump(exclude_unset=True))
    return access_shapes.OAuth.of(policy, surprises(request.hub.catalog, body.groups))
