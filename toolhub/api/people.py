from ninja import Router

from toolhub.api import access_shapes
from toolhub.api.doors import Page, Request, needs
from toolhub.core.policy.callers import Permission
from toolhub.runtime.controls import accounts
from toolhub.runtime.controls.person_warnings import about_change
from toolhub.store.queries.accounts import account_named

router = Router(tags=["people"], auth=needs(Permission.ADMINISTER))


@router.get("/people", response=Page[access_shapes.Person])
def list_people(request: Request) -> Page[access_shapes.Person]:
    request.actor.require_over(Permission.ADMINISTER)
    return Page(items=access_shapes.people())


@router.patch("/people/{name}", response=access_shapes.ChangedPerson)
def change_person(request: Request, name: str, body: accounts.PersonChanges) -> access_shapes.ChangedPerson:
    request.actor.require_over(Permission.ADMINISTER)  # before the answer tells whether the name exists
    account, changes = account_named(name), body.model_dump(exclude_unset=True)
    warnings = about_change(request.hub.catalog, account, changes)
    changed = accounts.change_person(request.hub.database, request.actor, account.pk, **changes)
    return access_shapes.ChangedPerson(**vars(access_shapes.people([changed])[0]), warnings=warnings)
