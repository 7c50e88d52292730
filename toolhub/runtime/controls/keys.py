"""API keys. Only a hash is stored, so a key is shown once."""

import secrets
from collections.abc import Mapping
from typing import Annotated, Any

from django.utils import timezone
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.policy.apps import AppName
from toolhub.core.policy.callers import Caller, Permission, Role
from toolhub.core.tools.access import Ask
from toolhub.core.tools.rates import RateText
from toolhub.core.values.fields import Flag, Name, Prose, checking
from toolhub.core.values.jsonvalues import checked_copy
from toolhub.runtime.authentication import hash_of
from toolhub.runtime.controls.admins import commit_as_admin, require_admin
from toolhub.runtime.database import Database
from toolhub.store.models import ApiKey
from toolhub.store.transaction import Transaction
from toolhub.store.writes import access, switches


class KeySpec(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name
    role: Role
    namespaces: list[Name] | None = Field(None, description="null is every namespace; an empty list is none")
    attributes: Annotated[dict[str, Any], AfterValidator(lambda value: checked_copy(value))] = {}
    trusted: Flag = False
    search: Flag = Field(False, description="Over MCP it is listed a few tools, and finds the rest by words")
    hold_seconds: float = Field(limits.HOLD_SECONDS, ge=0, le=limits.LONGEST_WAIT_SECONDS)
    rate_limit: RateText | None = None
    budget: Name | None = None
    app: AppName | None = Field(None, description="The program whose own tools it asks about")
    ask: Ask | None = Field(None, description="With `app`: for its namespace, which otherwise stays as it is")
    owner: Name | None = Field(None, description="The person for whom it acts, whose rights it never exceeds")
    expires_at: AwareDatetime | None = None
    enabled: Flag = Field(True, description="Its switch. Unlike revoking, switching it off can be undone")


class KeySwitch(BaseModel):
    enabled: Flag
    reason: Prose | None = None

    def write(self, tx: Transaction, name: str) -> ApiKey:
        return access.switch_key(tx, name, self.enabled, (self.reason or "").strip())


def _columns(database: Database, spec: KeySpec, names: set[str] | None = None) -> dict[str, Any]:
    columns = spec.model_dump(include=names, exclude={"ask", "enabled"})
    if columns.get("expires_at") and columns["expires_at"] <= timezone.now():
        raise InvalidInputError("The key's expiry is in the past.")
    if (budget := columns.get("budget")) and budget not in (budgets := database.refresh().budgets):
        raise NotFoundError(f"There is no budget named {budget!r}.{suggestion(budget, budgets)}")
    texts = {name: str(columns[name] or "") for name in ("role", "rate_limit", "budget") if name in columns}
    return columns | texts


def _with_ask(tx: Transaction, key: ApiKey, ask: Ask | None, at_least: bool) -> ApiKey:
    """In the key's own transaction, so that it holds for the app's very first call."""
    if ask:
        if not key.app:
            raise InvalidInputError("'ask' is for the namespace of the key's app: set 'app' too.")
        switches.set_ask(tx, key.app, ask, at_least=at_least)
    return key


def create_key(
    database: Database, actor: Caller, spec: KeySpec | Mapping[str, Any], *, at_least: bool = False
) -> tuple[ApiKey, str]:
    """With `at_least`, its `ask` loosens nothing."""
    require_admin(actor)
    with checking("The key"):
        checked = KeySpec.model_validate(spec)
        columns = _columns(database, checked)
    key = f"thk_{secrets.token_hex(24)}"
    columns |= {"hash": hash_of(key), "prefix": key[:10]}

    def write(tx: Transaction) -> ApiKey:
        row = _with_ask(tx, access.create_key(tx, columns), checked.ask, at_least)
        return row if checked.enabled else access.switch_key(tx, row.name, False)

    return commit_as_admin(database, actor, write), key


def change_key(
    database: Database, actor: Caller, name: str, changes: Mapping[str, Any], *, at_least: bool = False
) -> ApiKey:
    """Change any of a key's settings but its name. `enabled` may come with a `reason`."""
    position = {field: changes[field] for field in KeySwitch.model_fields if field in changes}
    settings = {field: value for field, value in changes.items() if field not in position}
    if position and not settings:
        return switch_key(database, actor, name, position)
    require_admin(actor)
    with checking("The key"):
        spec = KeySpec.model_validate({"role": Role.AGENT, **settings, "name": name})
        switch = KeySwitch.model_validate(position) if position else None
    columns = _columns(database, spec, set(settings))

    def write(tx: Transaction) -> ApiKey:
        row = _with_ask(tx, access.change_key(tx, name, columns), spec.ask, at_least)
        return switch.write(tx, name) if switch else row

    return commit_as_admin(database, actor, write)


def switch_key(database: Database, actor: Caller, name: str, position: Mapping[str, Any]) -> ApiKey:
    """An operator over the whole hub may switch an agent's key, and an admin any."""
    actor.require_over(Permission.OPERATE)
    with checking("The key"):
        switch = KeySwitch.model_validate(position)
    return database.commit(actor, lambda tx: switch.write(tx, name))


def revoke_key(database: Database, actor: Caller, name: str) -> ApiKey:
    return commit_as_admin(database, actor, lambda tx: access.revoke_key(tx, name))
