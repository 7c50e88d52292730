"""API keys. Only a hash is stored, so a key is shown once."""

import secrets
from collections.abc import Mapping
from typing import Annotated, Any

from django.utils import timezone
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.policy.apps import AppName
from toolhub.core.policy.callers import Caller, Role
from toolhub.core.tools.rates import RateText
from toolhub.core.values.fields import Flag, Name, checking
from toolhub.core.values.jsonvalues import checked_copy
from toolhub.runtime.authentication import hash_of
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.database import Database
from toolhub.store.models import ApiKey
from toolhub.store.writes import access


class KeySpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    role: Role
    namespaces: list[Name] | None = Field(None, description="null is every namespace; an empty list is none")
    attributes: Annotated[dict[str, Any], AfterValidator(lambda value: checked_copy(value))] = {}
    trusted: Flag = False
    hold_seconds: float = Field(limits.HOLD_SECONDS, ge=0, le=limits.LONGEST_WAIT_SECONDS)
    rate_limit: RateText | None = None
    budget: Name | None = None
    app: AppName | None = Field(None, description="The program whose own tools it asks about")
    owner: Name | None = Field(None, description="The person for whom it acts, whose rights it never exceeds")
    expires_at: AwareDatetime | None = None


def _columns(database: Database, spec: KeySpec, names: set[str] | None = None) -> dict[str, Any]:
    columns = spec.model_dump(include=names)
    if columns.get("expires_at") and columns["expires_at"] <= timezone.now():
        raise InvalidInputError("The key's expiry is in the past.")
    if (budget := columns.get("budget")) and budget not in (budgets := database.refresh().budgets):
        raise NotFoundError(f"There is no budget named {budget!r}.{suggestion(budget, budgets)}")
    texts = {name: str(columns[name] or "") for name in ("role", "rate_limit", "budget") if name in columns}
    return columns | texts


def create_key(database: Database, actor: Caller, spec: KeySpec | Mapping[str, Any]) -> tuple[ApiKey, str]:
    require_admin(actor)
    with checking("The key"):
        columns = _columns(database, KeySpec.model_validate(spec))
    key = f"thk_{secrets.token_hex(24)}"
    row = commit_as_admin(
        database,
        actor,
        lambda tx: access.create_key(tx, columns | {"hash": hash_of(key), "prefix": key[:10]}),
    )
    return row, key


def change_key(database: Database, actor: Caller, name: str, changes: Mapping[str, Any]) -> ApiKey:
    """Change any of a key's settings but its name."""
    require_admin(actor)
    with checking("The key"):
        spec = KeySpec.model_validate({"role": Role.AGENT, **changes, "name": name})
    columns = _columns(database, spec, set(changes))
    return commit_as_admin(database, actor, lambda tx: access.change_key(tx, name, columns))


def revoke_key(database: Database, actor: Caller, name: str) -> ApiKey:
    return commit_as_admin(database, actor, lambda tx: access.revoke_key(tx, name))
