from ninja import Router

from toolhub.api import shapes
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls import tools

router = Router(tags=["breakers"])


@router.get("/breakers", auth=needs(Permission.READ), response=Page[shapes.Breaker])
def list_breakers(request: Request) -> Page[shapes.Breaker]:
    return Page(items=shapes.breakers(request.hub.catalog, request.actor))


@router.post("/breakers/{tool}/reset", auth=needs(Permission.OPERATE), response=shapes.Breaker)
def reset_breaker(request: Request, tool: str) -> shapes.Breaker:
    tools.reset_breaker(request.hub.database, request.actor, tool)
    return shapes.breakers(request.hub.catalog, request.actor, tool)[0]
