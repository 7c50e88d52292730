from datetime import datetime
from typing import Any, Literal, Self

from ninja import Router, Status
from pydantic import BaseModel, Field

from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.core.policy.catalog import Catalog
from toolhub.core.text.notices import Topic
from toolhub.runtime.notifications import controls as notifications
from toolhub.store import models

router = Router(tags=["notifications"], auth=needs(Permission.ADMINISTER))


class Destination(BaseModel):
    name: str
    kind: Literal["apprise", "webhook"]
    hint: str = Field(description="The service, or the webhook's host. The address is never shown")
    topics: list[Topic]
    group: str | None = Field(description="It takes only the calls that wait for this group")
    enabled: bool
    sent_count: int
    last_sent_at: datetime | None
    last_error: str
    failing_since: datetime | None
    warning: str | None = Field(description="Set when nobody who may approve is in its group")

    @classmethod
    def of(cls, catalog: Catalog, row: models.Destination, **more: Any) -> Self:
        warning = notifications.group_warning(catalog, row.group)
        return cls.model_validate(vars(row) | {"warning": warning} | more)


class NewDestination(Destination):
    secret: str | None = Field(description="A webhook's signing secret, shown this once")


@router.get("/notifications", response=Page[Destination])
def list_destinations(request: Request) -> Page[Destination]:
    rows = notifications.list_destinations(request.hub.database, request.actor)
    catalog = request.hub.database.refresh()
    return Page(items=[Destination.of(catalog, row) for row in rows])


@router.post("/notifications", response={201: NewDestination})
def add_destination(request: Request, body: notifications.DestinationSpec) -> Status[NewDestination]:
    row, secret = notifications.add_destination(request.hub.database, request.actor, body.model_dump())
    return Status(201, NewDestination.of(request.hub.catalog, row, secret=secret))


@router.patch("/notifications/{name}", response=Destination)
def change_destination(request: Request, name: str, body: notifications.DestinationChange) -> Destination:
    values = body.model_dump(exclude_unset=True)
    row = notifications.change_destination(request.hub.database, request.actor, name, values)
    return Destination.of(request.hub.catalog, row)


@router.delete("/notifications/{name}", response={204: None})
def remove_destination(request: Request, name: str) -> Status[None]:
    notifications.remove_destination(request.hub.database, request.actor, name)
    return Status(204, None)


@router.post("/notifications/{name}/test", response={204: None})
def send_test(request: Request, name: str) -> Status[None]:
    """Send a message now. A failure is a 503 that gives the reason."""
    notifications.send_test(request.hub.database, request.actor, name)
    return Status(204, None)
