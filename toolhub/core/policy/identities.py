"""Who an identity provider says that someone is, read from its claims."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from toolhub.core import limits
from toolhub.core.errors import ForbiddenError
from toolhub.core.values.fields import Label

_NAME_LENGTH = 150  # Django's limit
_LABEL = TypeAdapter(Label)

Claims = Mapping[str, Any]


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    name: str  # used at their first login only
    groups: list[str]
    fault: str = ""  # why the groups could not be read, in which case there are none


def identity_of(issuer: str, claims: Claims, groups_claim: str) -> Identity:
    subject = claims.get("sub")
    if not (isinstance(subject, str) and 0 < len(subject) <= limits.ID_LENGTH and subject.isprintable()):
        raise ForbiddenError("The identity provider did not say who you are: it sent no usable claim 'sub'.")
    name = _claimed_name(claims) or _as_name(subject) or "person"
    try:
        return Identity(issuer, subject, name, _groups(claims, groups_claim))
    except ForbiddenError as error:
        return Identity(issuer, subject, name, [], error.message)


def is_complete(claims: Claims, groups_claim: str) -> bool:
    """Whether the provider's userinfo endpoint could add nothing that matters."""
    if _value(claims, groups_claim) is None:
        return _has_too_many(claims, groups_claim)
    return bool(_claimed_name(claims, last_resort=False))


def _claimed_name(claims: Claims, *, last_resort: bool = True) -> str:
    """A full name comes last, since two people may share one."""
    unverified = claims.get("email_verified") in (False, "false")
    texts = [claims.get("preferred_username"), None if unverified else claims.get("email")]
    if last_resort:
        texts.append(claims.get("name"))
    return next((name for text in texts if isinstance(text, str) and (name := _as_name(text))), "")


def _as_name(text: str) -> str:
    """Only letters, digits and `_.@+-`, as in a local person's name."""
    plain = re.sub("['\u2019]", "", unicodedata.normalize("NFKC", text))
    name = re.sub(r"[^\w.@+-]+", "-", plain)[:_NAME_LENGTH].strip(".@+-")
    return name if any(map(str.isalnum, name)) else ""


def _groups(claims: Claims, claim: str) -> list[str]:
    value = _value(claims, claim)
    if value is None and _has_too_many(claims, claim):
        raise ForbiddenError(
            f"You are in too many groups for the identity provider to list them in the claim {claim!r}. "
            "Ask an admin to have it send only the groups that are assigned to Toolhub."
        )
    if value is None:
        raise ForbiddenError(
            f"The identity provider sent no claim {claim!r}, which names your groups. Either you are in no "
            "group there, or it is not set up to send them to Toolhub. Ask an admin."
        )
    values = value if isinstance(value, list) else [value]
    if not all(type(each) in (str, int) for each in values):
        raise ForbiddenError(
            f"The identity provider's claim {claim!r} is not a list of group names. "
            "Ask an admin to check TOOLHUB_OIDC_GROUPS_CLAIM."
        )
    groups = set()
    for each in values:
        # One that no admin could map is left out. Tidied, it might pass for another group.
        with suppress(ValidationError):
            groups.add(_LABEL.validate_python(str(each)))
    return sorted(groups)


def _value(claims: Claims, claim: str) -> Any:
    """A claim by its whole name, which may be an address, or else by a path such as `realm_access.roles`."""
    if claim in claims:
        return claims[claim]
    value: Any = claims
    for part in claim.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    return value


def _has_too_many(claims: Claims, claim: str) -> bool:
    """Entra leaves a marker in place of more groups than fit a token."""
    elsewhere = claims.get("_claim_names")
    if isinstance(elsewhere, Mapping) and claim in elsewhere:
        return True
    return claim == "groups" and claims.get("hasgroups") in (True, "true")
