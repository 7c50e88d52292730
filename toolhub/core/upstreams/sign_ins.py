"""Who has signed in to an upstream, and what is said to a call that lacks a sign-in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from toolhub.core.errors import SignInRequiredError
from toolhub.core.policy.callers import number_in

HUB = "hub"  # the owner of the sign-in that serves everyone. Any other owner is a person's id.
CALLBACK_PATH = "/account/sign-ins/-/callback/{issuer_hash}/"
CLIENT_DOCUMENT_PATH = "/client-metadata.json"


class Auth(StrEnum):
    HEADERS = "headers"
    OAUTH = "oauth"
    PER_PERSON = "oauth-per-person"


@dataclass(frozen=True)
class SignIns:
    """Those of one upstream."""

    per_person: bool
    working: Mapping[str, int] = field(default_factory=dict)  # each owner, with the serial of the sign-in
    lost: frozenset[str] = frozenset()  # the owners who must sign in again
    lister: str | None = None  # the owner whose sign-in lists the tools
    lists_all: bool = True  # false for a lister who is no admin, and may be shown only some


@dataclass(frozen=True)
class Browser:
    """The one in which a person signs in. Only it can finish what it has started."""

    hub_address: str
    session: str = field(repr=False)


def sign_in_path(upstream: str, owner: str | None) -> str:
    """It holds no secret: the page compares the owner with whoever is logged in. None is any person."""
    if owner == HUB:
        return f"/upstreams/{upstream}/sign-in/"
    return f"/account/sign-ins/{upstream}/" + (f"{number_in(owner)}/" if owner else "")


def registered_callback_path(upstream: str) -> str:
    """A registered client is bound to one provider, so the upstream's name tells providers apart."""
    return f"/account/sign-ins/{upstream}/callback/"


def sign_in_required(
    origin: str, upstream: str, owner: str, name: str, cause: str = ""
) -> SignInRequiredError:
    """The link comes last, where no full stop can join it."""
    link = origin + sign_in_path(upstream, owner)
    if owner == HUB:
        cause = cause or f"The hub is not signed in to {upstream!r}."
        return SignInRequiredError(f"{cause} Try again once an admin has signed in at {link}")
    cause = cause or f"{name} has not signed in to {upstream!r}."
    return SignInRequiredError(
        f"{cause} Give {name} this link, and try again once they have signed in: {link}"
    )


def unless_revoked(revoked: bool) -> str:
    """What follows the news of a sign-out."""
    return "" if revoked else " The provider did not confirm it, so end the access there too."


def has_ended(upstream: str) -> str:
    return f"The sign-in to {upstream!r} has ended."
