"""A person agrees to a client, the client exchanges its code and refresh tokens, and either ends it."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from django.utils import timezone
from pydantic import TypeAdapter

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError
from toolhub.core.policy.callers import SYSTEM, Caller
from toolhub.core.values.fields import Name, checking
from toolhub.runtime.database import Database
from toolhub.runtime.tokens import TokenKind, signed
from toolhub.store.models import ApiKey, Consent
from toolhub.store.queries.oauth import find_consent
from toolhub.store.queries.people import as_caller, user_with_id
from toolhub.store.writes import grants

_NAMESPACES = TypeAdapter[list[Name] | None](list[Name] | None)


class Tokens(NamedTuple):
    access_token: str
    expires_in: int
    refresh_token: str


def agree(
    database: Database, person: Caller, client_id: str, namespaces: list[str] | None, asked: Mapping[str, Any]
) -> str:
    """The code for the client. `asked` has the request's `redirect_uri`, `code_challenge` and `scope`."""
    if namespaces == []:
        raise InvalidInputError("Choose at least one namespace, or press Deny.")
    with checking("The namespaces"):
        _NAMESPACES.validate_python(namespaces)
    consent = database.commit(person, lambda tx: grants.add_consent(tx, client_id, namespaces, asked))
    return signed(TokenKind.CODE, consent.id, 0)


def exchange(database: Database, consent: Consent, number: int) -> Tokens:
    person = as_caller(user) if (user := user_with_id(consent.person_id)) else SYSTEM
    try:
        spent = database.commit(person, lambda tx: grants.exchange(tx, consent.id, number))
    except grants.ReusedError:
        if (stored := find_consent(consent.id, timezone.now())) and stored.key:
            end(database, stored.key, "A code or a refresh token was used twice, so it may have been stolen.")
        raise
    assert spent.key
    now = timezone.now()
    until = min(now + timedelta(seconds=limits.ACCESS_TOKEN_SECONDS), spent.expires_at)
    return Tokens(
        signed(TokenKind.ACCESS, spent.key.hash, int(until.timestamp())),
        max(int((until - now).total_seconds()), 0),
        signed(TokenKind.REFRESH, spent.id, spent.exchanges),
    )


def end(database: Database, key: ApiKey, reason: str) -> None:
    database.commit(SYSTEM, lambda tx: grants.end_grant(tx, key.pk, reason))


def end_own(database: Database, person: Caller, key_id: int) -> ApiKey:
    key = database.commit(person, lambda tx: grants.end_grant(tx, key_id, owner_id=person.id))
    if key is None:
        raise NotFoundError("That client has been disconnected already.")
    return key
