"""Keys, OAuth's settings and people as JSON. The command line prints the same shapes."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from toolhub.core.policy.callers import Role
from toolhub.core.policy.oauth import OAuthPolicy
from toolhub.runtime.origin import origin
from toolhub.store import models
from toolhub.store.queries.accounts import Account, all_accounts, keys_by_owner
from toolhub.store.queries.keys import key_callers


class Key(BaseModel):
    name: str
    prefix: str
    role: Role
    namespaces: list[str] | None
    attributes: dict[str, Any]
    trusted: bool
    search: bool
    hold_seconds: float
    rate_limit: str
    budget: str
    app: str | None
    owner: str | None
    client_id: str | None = Field(description="For a grant: the OAuth client that its owner connected")
    client_name: str | None
    effective_role: Role | None = Field(description="What its owner's role leaves of `role`; null is nothing")
    effective_namespaces: list[str] | None = Field(description="What its owner's leave of `namespaces`")
    owner_note: str | None = Field(description="How its owner narrows or stops it")
    created_by: str
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    revoked_at: datetime | None
    enabled: bool = Field(description="Its switch. A revoked or expired key does not work, whatever this is")
    disabled_at: datetime | None
    disabled_by: str | None
    disabled_reason: str | None


class NewKey(Key):
    key: str = Field(description="Shown this once")

    @classmethod
    def of(cls, row: models.ApiKey, key: str) -> Self:
        return cls(**dict(keys([row])[0]), key=key)


def keys(only: list[models.ApiKey] | None = None) -> list[Key]:
    rows = only or list(models.ApiKey.objects.order_by("id"))
    return [
        Key.model_validate(
            vars(row)
            | {
                "enabled": row.enabled,
                "owner": caller.owner,
                "effective_role": caller.role,
                "effective_namespaces": None if caller.namespaces is None else sorted(caller.namespaces),
                "owner_note": None if row.revoked_at else caller.owner_note or None,
            }
        )
        for row, caller in zip(rows, key_callers(rows), strict=True)
    ]


class OAuth(BaseModel):
    enabled: bool
    groups: dict[str, list[str] | None] = Field(description="Each group's namespaces; null is all of them")
    days: int = Field(description="How long a new grant lasts")
    address: str = Field(description="What people give their clients")
    warnings: list[str] = Field(description="What in a change you may not have meant")

    @classmethod
    def of(cls, policy: OAuthPolicy, warnings: Sequence[str] = ()) -> Self:
        return cls(**asdict(policy), address=f"{origin()}/mcp", warnings=list(warnings))


class Person(BaseModel):
    name: str
    role: Role | None
    groups: list[str] = Field(description="Those that an admin gave")
    provider_groups: list[str] = Field(description="Those from the identity provider, at their last login")
    namespaces: list[str] | None
    active: bool
    login: Literal["password", "provider", "none"] = Field(description="`none` until they set a password")
    link_expires_at: datetime | None
    last_login: datetime | None
    keys: list[str] = Field(description="The names of their keys in use")


class ChangedPerson(Person):
    warnings: list[str] = Field(description="What the change did that you may not expect")


def people(only: list[Account] | None = None) -> list[Person]:
    owned = keys_by_owner()
    return [
        Person(**vars(each), login=each.login, keys=[key.name for key in owned.get(each.id, ())])
        for each in only or all_accounts()
    ]
