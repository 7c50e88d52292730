"""Who is asking, and what their role lets them do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import ForbiddenError, ToolhubError, UnauthorizedError
from toolhub.core.tools.conditions import SelectionContext


class CallerKind(StrEnum):
    KEY = "key"
    PERSON = "person"
    SCRIPT = "script"  # code that opens the database itself: a script, its agents, or a command
    SYSTEM = "system"


# By the part of an id before its colon.
_KINDS = {
    "key": CallerKind.KEY,
    "user": CallerKind.PERSON,
    "script": CallerKind.SCRIPT,
    "agent": CallerKind.SCRIPT,
    "cli": CallerKind.SCRIPT,
    "process": CallerKind.SCRIPT,
    "system": CallerKind.SYSTEM,
}


def kind_of(caller_id: str | None) -> CallerKind | None:
    """None for a record that has no id, or one that this release does not know."""
    return _KINDS.get((caller_id or "").partition(":")[0])


def number_in(caller_id: str) -> int:
    """The 7 of `user:7` or `key:7`, which is its row's."""
    return int(caller_id.partition(":")[2])


def id_of_person(number: int) -> str:
    return f"user:{number}"


def with_kind(name: str, caller_id: str | None) -> str:
    """As in `ann (person)`."""
    kind = kind_of(caller_id)
    return f"{name} ({kind})" if kind else name


class Role(StrEnum):
    AGENT = "agent"
    VIEWER = "viewer"
    APPROVER = "approver"
    OPERATOR = "operator"
    ADMIN = "admin"

    def may(self, permission: "Permission") -> bool:
        return permission in _GRANTS[self]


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


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Whoever acts. Names can be shared and reused, so only `id` tells two apart. No right has a default."""

    kind: CallerKind
    id: str
    name: str
    role: Role | None  # None for a revoked key, one whose owner leaves it nothing, or a suspended person
    namespaces: frozenset[str] | None  # None is every namespace; an empty set is none
    trusted: bool
    attributes: Mapping[str, Any] = field(default_factory=dict)
    expires_at: datetime | None = None
    hold_seconds: float = limits.HOLD_SECONDS
    rate_limit: str | None = None
    budget: str | None = None
    app: str | None = None  # the program whose own tools this key asks about
    search: bool = False  # over MCP it is listed a few tools, and finds the rest by words
    groups: frozenset[str] = frozenset()  # a person's
    owner: str | None = None  # the name of the person whose key this is
    owner_id: str | None = None
    owner_note: str = ""  # how its owner narrows or stops this key, in sentences
    stopped: bool = False  # its owner is suspended, has no role or is gone
    switched_off: str = ""  # for a key that is off, the sentence that says by whom

    @property
    def person_id(self) -> str | None:
        """The person who acts: whoever is logged in, or a key's owner."""
        return self.id if self.kind == CallerKind.PERSON else self.owner_id

    @property
    def is_remote(self) -> bool:
        """Keys and people call through a server, and have the rights that the catalog gives them."""
        return self.kind in (CallerKind.KEY, CallerKind.PERSON)

    @cached_property
    def qualified_name(self) -> str:
        """As in `person:ann` or `agent:clerk`. It must never be another caller's id."""
        if self.kind == CallerKind.KEY and self.name.isdigit():
            return self.id
        prefix = self.id.partition(":")[0] if self.kind == CallerKind.SCRIPT else self.kind
        return f"{prefix}:{self.name}"

    @cached_property
    def handles(self) -> tuple[str, ...]:
        """What a rule may call it."""
        return self.name, self.qualified_name, self.id

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and now >= self.expires_at

    def refusal(self, now: datetime, *, even_if_off: bool = False) -> ToolhubError | None:
        """Why a key that is not revoked may make no request at all. `even_if_off` overlooks its switch."""
        if self.has_expired(now):
            return UnauthorizedError(f"The key {self.name!r} has expired.")
        if self.role is None:
            return (UnauthorizedError if self.stopped else ForbiddenError)(self.owner_note)
        if self.switched_off and not even_if_off:
            return ForbiddenError(self.switched_off)
        return None

    def may(self, permission: Permission) -> bool:
        return self.role is not None and self.role.may(permission)

    def reaches(self, namespace: str | None) -> bool:
        """Whether the caller's scope covers a namespace, or with None, the whole hub."""
        return self.namespaces is None or namespace in self.namespaces

    def require(self, permission: Permission) -> None:
        if self.role is None and self.kind == CallerKind.KEY:
            raise ForbiddenError(self.owner_note or f"The key {self.name!r} has been revoked.")
        if self.role is None:
            raise ForbiddenError(f"{self.name!r} has been suspended or removed.")
        if not self.may(permission):
            raise self._forbidden(f"{self.name!r} has the role {self.role}, which may not {permission}.")

    def require_over(self, permission: Permission, namespace: str | None = None) -> None:
        """Require a permission over one namespace, or over the whole hub."""
        self.require(permission)
        if not self.reaches(namespace):
            # Not its name, which would tell them where a tool, a rule or a call of others is.
            target = "cover the whole hub" if namespace is None else "include this one"
            raise self._forbidden(f"{self.name!r} is limited to namespaces that do not {target}.")

    def _forbidden(self, message: str) -> ForbiddenError:
        return ForbiddenError(f"{message} {self.owner_note}".rstrip())

    def require_on(self) -> None:
        if self.switched_off:
            raise ForbiddenError(self.switched_off)

    def require_able_to_call(self, now: datetime) -> None:
        self.require_on()
        if self.has_expired(now):
            raise ForbiddenError(f"The key {self.name!r} has expired.")
        self.require(Permission.CALL)

    def vouched(self, claimed: SelectionContext | None) -> SelectionContext:
        """The context that conditions see: a caller cannot vouch for its own `custom`."""
        if claimed is None:
            return SelectionContext(custom=self.attributes, caller=self.name)
        custom = {**(claimed.custom or {}), **self.attributes} if self.trusted else self.attributes
        return replace(claimed, custom=custom, caller=self.name)


def local_caller(caller_id: str, name: str) -> Caller:
    """A script, an agent, a command or the hub itself. It holds the database, and so every right."""
    kind = kind_of(caller_id)
    if kind not in (CallerKind.SCRIPT, CallerKind.SYSTEM):
        raise ValueError(f"{caller_id!r} is not the id of a script or of the system.")
    return Caller(kind=kind, id=caller_id, name=name, role=Role.ADMIN, namespaces=None, trusted=True)


def without_rights(caller_id: str, name: str) -> Caller:
    kind = kind_of(caller_id) or CallerKind.SYSTEM
    return Caller(kind=kind, id=caller_id, name=name, role=None, namespaces=frozenset(), trusted=False)


SYSTEM = local_caller("system:toolhub", "toolhub")
