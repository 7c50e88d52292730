"""Who may connect a client with no key, and the rights of the grant that they then own."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.owners import shared_namespaces

EVERYONE = "*"  # in place of a group
GRANT_DAYS = 30
SETTINGS_NAME = "OAuth"  # in events
OFF = "This hub takes only keys: an admin has not turned on connecting with OAuth."
RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"

Namespaces = frozenset[str] | None  # None is every namespace


class Reach(NamedTuple):
    """What one person's clients may call. With a `refusal`, nothing."""

    namespaces: Namespaces = frozenset()
    refusal: str = ""

    def required(self) -> "Reach":
        if self.refusal:
            raise ForbiddenError(f"No client can be connected, because {self.refusal}. Ask an admin.")
        return self


@dataclass(frozen=True)
class OAuthPolicy:
    enabled: bool = False
    groups: Mapping[str, list[str] | None] = field(default_factory=dict)
    days: int = GRANT_DAYS

    def reach(self, name: str, groups: Collection[str], own: Namespaces) -> Reach:
        """All that their groups give, within their `own` limit. Their role does not matter."""
        if not self.enabled:
            return Reach(refusal="connecting with OAuth is turned off")
        given = [names for group, names in self.groups.items() if group == EVERYONE or group in groups]
        if not given:
            return Reach(refusal=f"{name!r} is in no group that may connect")
        of_groups = None if None in given else frozenset(each for names in given for each in names or ())
        if (namespaces := shared_namespaces(of_groups, own)) == frozenset():
            return Reach(refusal=f"{name!r} is limited to namespaces that their groups may not connect to")
        return Reach(namespaces)


def granted(key: Caller, reach: Reach) -> Caller:
    """A grant, with only the namespaces that its owner agreed to and may still connect to."""
    namespaces = shared_namespaces(key.namespaces, reach.namespaces)
    refusal = reach.refusal
    if not refusal and key.namespaces and not namespaces:
        refusal = f"{key.owner!r} may no longer connect to any of its namespaces"
    if refusal:
        note = f"The grant {key.name!r} does not work, because {refusal}."
        return replace(key, role=None, namespaces=frozenset(), stopped=True, owner_note=note)
    if namespaces == key.namespaces:
        return key
    note = f"The grant {key.name!r} reaches only the namespaces that {key.owner!r} may connect to now."
    return replace(key, namespaces=namespaces, owner_note=note)
