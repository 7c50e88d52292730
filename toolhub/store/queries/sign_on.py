"""How single sign-on is set up, and which groups its people are in."""

from collections import defaultdict

from django.conf import settings
from pydantic import BaseModel

from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.store.models import Person
from toolhub.store.queries.people import group_roles, groups_of

CALLBACK_PATH = "/login/oidc/callback/"


class SignOnGroup(BaseModel):
    name: str
    role: Role | None
    people: list[str]  # those from the provider who are in it


class SignOn(BaseModel):
    enabled: bool
    issuer: str | None
    groups_claim: str | None
    callback: str
    groups: list[SignOnGroup]  # the mapped ones first


def sign_on(reader: Caller, origin: str) -> SignOn:
    """`origin` is the hub's address, for when TOOLHUB_URL does not give it."""
    reader.require_over(Permission.ADMINISTER)
    issuer = settings.TOOLHUB_OIDC_ISSUER
    return SignOn(
        enabled=bool(issuer),
        issuer=issuer or None,
        groups_claim=settings.TOOLHUB_OIDC_GROUPS_CLAIM if issuer else None,
        callback=callback_address(origin),
        groups=_groups(),
    )


def callback_address(origin: str) -> str:
    return f"{settings.TOOLHUB_URL or origin}{CALLBACK_PATH}"


def _groups() -> list[SignOnGroup]:
    roles, members = group_roles(), defaultdict(list)
    for person in Person.objects.exclude(issuer=None).select_related("user"):
        for group in groups_of(person):
            members[group].append(person.user.username)
    names = sorted({*roles, *members}, key=lambda name: (name not in roles, name.casefold(), name))
    return [SignOnGroup(name=name, role=roles.get(name), people=sorted(members[name])) for name in names]
