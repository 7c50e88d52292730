"""Who is asking, and what their role lets them do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import ForbiddenError
from toolhub.core.tools.conditions import SelectionContext


class Role(StrEnum):
    AGENT = "agent"
    VIEWER = "viewer"
    APPROVER = "approver"
    OPERATOR = "operator"
    ADMIN = "admin"


class Permission(StrEnum):
    CALL = "call tools"
    READ = "read the hub"
    DECIDE = "decide approvals"
    OPERATE = "change settings"
    ADMINISTER = "administer the hub"


_GRANTS = {
    Role.AGENT: {Permission.CALL},
    Role.VIEWER: {Permission.READ},
    Role.APPROVER: {Permission.READ, Permission.DECIDE},
    Role.OPERATOR: {Permission.READ, Permission.DECIDE, Permission.OPERATE, Permission.CALL},
    Role.ADMIN: set(Permission),
}


@dataclass(frozen=True)
class Caller:
    """A key, a person, a script, an agent or the hub itself. `id` is `kind:identifier`."""

    id: str
    name: str
    role: Role = Role.ADMIN
    namespaces: frozenset[str] | None = None  # None is every namespace; an empty set is none
    attributes: Mapping[str, Any] = field(default_factory=dict)
    trusted: bool = True
    expires_at: datetime | None = None
    hold_seconds: float = limits.HOLD_SECONDS
    rate_limit: str | None = None
    budget: str | None = None

    @property
    def is_key(self) -> bool:
        return self.id.startswith("key:")

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def may(self, permission: Permission) -> bool:
        return permission in _GRANTS[self.role]

    def reaches(self, namespace: str | None) -> bool:
        """Whether the caller's scope covers a namespace, or with None, the whole hub."""
        return self.namespaces is None or namespace in self.namespaces

    def require(self, permission: Permission) -> None:
        if not self.may(permission):
            raise ForbiddenError(f"{self.name!r} has the role {self.role}, which may not {permission}.")

    def require_over(self, permission: Permission, namespace: str | None = None) -> None:
        """Require a permission over one namespace, or over the whole hub."""
        self.require(permission)
        if not self.reaches(namespace):
            target = "the whole hub" if namespace is None else f"the namespace {namespace!r}"
            raise ForbiddenError(f"{self.name!r} is limited to namespaces that do not cover {target}.")

    def vouched(self, claimed: SelectionContext | None) -> SelectionContext:
        """The context that conditions see: a caller cannot vouch for its own `custom`."""
        if claimed is None:
            return SelectionContext(custom=self.attributes, caller=self.name)
        custom = {**(claimed.custom or {}), **self.attributes} if self.trusted else self.attributes
        return replace(claimed, custom=custom, caller=self.name)


SYSTEM = Caller("system:toolhub", "toolhub")
