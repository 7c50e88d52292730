from ninja import Router

from toolhub.api import shapes
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls import accounts
from toolhub.store.queries.accounts import account_named

router = Router(tags=["people"], auth=needs(Permission.ADMINISTER))


@router.get("/people", response=Page[shapes.Person])
def list_people(request: Request) -> Page[shapes.Person]:
    request.actor.require_over(Permission.ADMINISTER)
    return Page(items=shapes.people())


@router.patch("/people/{name}", response=shapes.Person)
def change_person(request: Request, name: str, body: accounts.PersonChanges) -> shapes.Person:
    request.actor.require_over(Permission.ADMINISTER)  # before the answer tells whether the name exists
    changes = body.model_dump(exclude_unset=True)
    account = accounts.change_person(request.hub.database, request.actor, account_named(name).pk, **changes)
    return shapes.people([account])[0]
