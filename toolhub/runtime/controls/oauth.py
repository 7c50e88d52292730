"""Turning OAuth on, and choosing which groups may connect to what."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.conf import settings
from pydantic import AfterValidator, BaseModel, Field

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.policy.oauth import EVERYONE, GRANT_DAYS, OAuthPolicy
from toolhub.core.values.addresses import is_private_channel
from toolhub.core.values.fields import Flag, Label, Name, checking
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.controls.groups import known_namespaces
from toolhub.runtime.database import Database
from toolhub.store.queries.accounts import groups_with_members
from toolhub.store.writes import oauth

_Namespaces = Annotated[list[Name], Field(max_length=1000), AfterValidator(lambda names: sorted(set(names)))]


class OAuthChange(BaseModel, extra="forbid"):
    """What it leaves out stays as it is, and so does each group that `groups` does not name."""

    enabled: Flag = False
    groups: dict[Label, _Namespaces | None] = Field(
        {},
        max_length=limits.OAUTH_GROUPS,
        description="Each group's namespaces: null is all, and an empty list takes it out. `*` is everyone.",
    )
    days: int = Field(GRANT_DAYS, strict=True, ge=1, le=365, description="How long a new grant lasts")


def change_oauth(database: Database, actor: Caller, changes: Mapping[str, Any]) -> OAuthPolicy:
    require_admin(actor)
    with checking("OAuth"):
        checked = OAuthChange.model_validate(changes).model_dump(exclude_unset=True)
    if checked.get("enabled") and settings.TOOLHUB_URL and not is_private_channel(settings.TOOLHUB_URL):
        raise InvalidInputError(
            f"OAuth needs https, except on localhost, and TOOLHUB_URL is {settings.TOOLHUB_URL}."
        )
    return commit_as_admin(database, actor, lambda tx: oauth.change_settings(tx, checked))


def surprises(catalog: Catalog, groups: Mapping[str, list[str] | None]) -> list[str]:
    """What an admin may not have meant. It is not refused, since a group or a namespace may come later."""
    given = {group: names for group, names in groups.items() if names != []}
    members, namespaces = groups_with_members() if given else set(), known_namespaces(catalog)
    unknown = sorted({name for names in given.values() for name in names or ()} - namespaces)
    is_wide = EVERYONE in given and bool(settings.TOOLHUB_OIDC_ISSUER)
    return [
        *["Everyone includes anyone whom the identity provider lets through, even with no role."] * is_wide,
        *(
            f"Nobody is in the group {group!r} yet.{suggestion(group, members)}"
            for group in sorted(given.keys() - members - {EVERYONE})[:5]
        ),
        *(f"There is no namespace named {name!r} yet.{suggestion(name, namespaces)}" for name in unknown[:5]),
    ]
