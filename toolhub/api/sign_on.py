from ninja import Router

from toolhub.api.doors import Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls.sign_on import MappingChange, map_groups
from toolhub.runtime.origin import origin
from toolhub.store.queries.sign_on import SignOn, sign_on

router = Router(tags=["people"], auth=needs(Permission.ADMINISTER))


@router.get("/sign-on", response=SignOn)
def get_sign_on(request: Request) -> SignOn:
    """Whether single sign-on is on, and each group that has a role or that someone has logged in with."""
    return sign_on(request.actor, origin())


@router.patch("/sign-on", response=SignOn)
def change_sign_on(request: Request, body: MappingChange) -> SignOn:
    """Map groups to roles, all or none."""
    map_groups(request.hub.database, request.actor, body.roles)
    return get_sign_on(request)
