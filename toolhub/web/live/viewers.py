"""Whom a rendering is for."""

from dataclasses import dataclass

from toolhub.core.policy.callers import Caller, CallerKind, Role


@dataclass(frozen=True)
class Viewer:
    """All of a person that a region may depend on. Unlike a `Caller`, it can be a key."""

    role: Role | None
    namespaces: frozenset[str] | None
    id: str
    name: str
    groups: frozenset[str]

    @classmethod
    def of(cls, person: Caller) -> "Viewer":
        return cls(person.role, person.namespaces, person.id, person.name, person.groups)

    def nameless(self) -> "Viewer":
        """Anyone who has the same role and the same namespaces."""
        return Viewer(self.role, self.namespaces, f"role:{self.role}", "you", frozenset())

    def as_caller(self) -> Caller:
        return Caller(
            kind=CallerKind.PERSON,
            id=self.id,
            name=self.name,
            role=self.role,
            namespaces=self.namespaces,
            trusted=False,
            groups=self.groups,
        )
