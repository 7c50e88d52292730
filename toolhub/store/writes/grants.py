"""From a person's consent to the key that they grant a client. One person and one client have one grant."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from itertools import chain, count
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError, NotFoundError, UnauthorizedError
from toolhub.core.policy.callers import Caller, Role
from toolhub.core.policy.owners import shared_namespaces
from toolhub.store.models import ApiKey, Budget, Consent, OAuthClient, Rule
from toolhub.store.queries.keys import key_callers
from toolhub.store.queries.oauth import find_client, find_consent, grants, last_grant, oauth_policy, reach_of
from toolhub.store.queries.people import user_with_id
from toolhub.store.transaction import Transaction
from toolhub.store.writes import access

ENDED = "This grant has ended. Connect again."
_RESTRAINTS = ("disabled_at", "disabled_by", "disabled_reason", "rate_limit", "budget")


class ReusedError(UnauthorizedError):
    """A code or a refresh token came again long after it was exchanged, so two parties hold it."""


def add_consent(
    tx: Transaction, client_id: str, namespaces: list[str] | None, asked: Mapping[str, Any]
) -> Consent:
    """The actor agrees. Nothing is granted until the client brings the code."""
    if (client := find_client(client_id, tx.now)) is None:
        raise NotFoundError("This client's registration has expired. Connect again from the client.")
    _require_within_reach(tx.actor.id, namespaces)
    mine = grants(tx.actor.id).exclude(expires_at__lte=tx.now)
    if mine.exclude(client_id=client_id).count() >= limits.GRANTS_PER_PERSON:
        raise InvalidInputError(
            f"You have connected {limits.GRANTS_PER_PERSON} clients, which is the most. "
            "Disconnect one on your account page first."
        )
    waiting = Consent.objects.filter(person_id=tx.actor.id, key=None).order_by("-expires_at")
    Consent.objects.filter(pk__in=list(waiting.values_list("pk", flat=True)[limits.CONSENTS - 1 :])).delete()
    until = tx.now + timedelta(seconds=limits.CODE_SECONDS)
    return Consent.objects.create(
        id=secrets.token_hex(16),
        client=client,
        person_id=tx.actor.id,
        namespaces=namespaces,
        expires_at=until,
        **asked,
    )


def _require_within_reach(person_id: str, namespaces: list[str] | None) -> None:
    reach = reach_of(user_with_id(person_id), oauth_policy()).required()
    wanted = None if namespaces is None else frozenset(namespaces)
    if shared_namespaces(wanted, reach.namespaces) != wanted:
        raise InvalidInputError("The namespaces that you may connect to have changed. Choose again.")


def exchange(tx: Transaction, consent_id: str, number: int) -> Consent:
    """Spend the code, whose number is 0, or a refresh token. The actor of a code is its person."""
    consent = find_consent(consent_id, tx.now)
    if consent is None or (consent.key and consent.key.revoked_at):
        raise UnauthorizedError(ENDED)
    if number != consent.exchanges:
        raise _spent(tx, consent, number)
    if consent.key is None:
        _grant(tx, consent)
    assert consent.key
    [caller] = key_callers([consent.key])
    if refusal := caller.refusal(tx.now, even_if_off=True):
        raise refusal
    consent.exchanges, consent.exchanged_at = number + 1, tx.now
    consent.save()
    return consent


def _spent(tx: Transaction, consent: Consent, number: int) -> UnauthorizedError:
    """A client that sends one twice at once, or retries, loses that request and not its grant."""
    leeway = timedelta(seconds=limits.REUSE_SECONDS)
    is_recent = consent.exchanged_at is not None and tx.now - consent.exchanged_at < leeway
    if number > consent.exchanges:  # the database has been restored from a backup
        return UnauthorizedError(ENDED)
    if number == consent.exchanges - 1 and is_recent:
        return UnauthorizedError("This has been exchanged already. Use the tokens that it gave.")
    return ReusedError("This has been exchanged already, so its grant has been ended. Connect again.")


def _grant(tx: Transaction, consent: Consent) -> None:
    """Agreeing again renews the same key, so what an admin has set on it still holds."""
    _require_within_reach(consent.person_id, consent.namespaces)
    consent.expires_at = tx.now + timedelta(days=oauth_policy().days)
    client, fields = consent.client, {"namespaces": consent.namespaces, "expires_at": consent.expires_at}
    key = last_grant(consent.person_id, client.id)
    if key and not key.revoked_at:
        consent.key = access.change_key(tx, key.name, fields)
        older = key.consents.order_by("-exchanged_at").values_list("pk", flat=True)[limits.CONSENTS - 1 :]
        Consent.objects.filter(pk__in=list(older)).delete()
    else:
        own = {"name": _free_name(tx.actor, client), "role": Role.AGENT.value, "owner": tx.actor.name}
        # It is the hash of nothing, so only a token opens this key.
        of_client = {"hash": secrets.token_hex(16), "client_id": client.id, "client_name": client.name}
        consent.key = access.create_key(tx, fields | own | of_client | (_restraints(key) if key else {}))
    client.is_used = True
    client.expires_at = max(
        client.expires_at, consent.expires_at + timedelta(seconds=limits.LAPSED_GRANT_SECONDS)
    )
    client.save()


def _restraints(revoked: ApiKey) -> dict[str, Any]:
    """They pass to the next grant, or a person could shed them by disconnecting."""
    kept = {field: getattr(revoked, field) for field in _RESTRAINTS}
    return kept if Budget.objects.filter(name=revoked.budget).exists() else kept | {"budget": ""}


def _free_name(owner: Caller, client: OAuthClient) -> str:
    """The owner's name comes first, so that no client can make itself look like another person's."""
    first = f"{owner.name} via {client.name}"
    alike = ApiKey.objects.filter(name__startswith=first)
    taken = set(alike.filter(revoked_at=None).values_list("name", flat=True))
    # A client names itself, and must not come by the waiver of an earlier one that way.
    waived = {
        name.removeprefix("key:")
        for name in Rule.objects.filter(effect="allow").values_list("caller", flat=True)
    }
    others = alike.exclude(owner_id=owner.id, client_id=client.id).values_list("name", flat=True)
    taken |= waived & set(others)
    return next(name for name in chain([first], (f"{first} {n}" for n in count(2))) if name not in taken)


def end_grant(
    tx: Transaction, key_id: int, reason: str = "", *, owner_id: str | None = None
) -> ApiKey | None:
    """None when there is no such grant, or it has ended already."""
    key = grants(owner_id).filter(pk=key_id).first()
    return key and access.revoke_key(tx, key.name, reason)


def end_grants_of(tx: Transaction, person_id: str, reason: str) -> None:
    Consent.objects.filter(person_id=person_id).delete()
    for key in grants(person_id):
        access.revoke_key(tx, key.name, reason)


def end_lapsed_grants(tx: Transaction) -> bool:
    """A batch of those that expired so long ago that their owners are not coming back. True if any."""
    lapsed = grants().filter(expires_at__lt=tx.now - timedelta(seconds=limits.LAPSED_GRANT_SECONDS))[:100]
    for key in lapsed:
        access.revoke_key(tx, key.name, "It expired long ago.")
    return bool(lapsed)
