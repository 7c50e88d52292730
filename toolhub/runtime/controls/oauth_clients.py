"""Coming to know an OAuth client: it registers, or its id is the address of a document about it."""

import asyncio
import re
import secrets
from typing import Any

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.policy.oauth_clients import ClientMetadata, is_document_address
from toolhub.core.values.fields import checking
from toolhub.core.values.jsonvalues import parse
from toolhub.runtime.authentication import hash_of
from toolhub.runtime.database import Database
from toolhub.store.models import OAuthClient
from toolhub.store.queries.oauth import find_client, require_room_to_register
from toolhub.store.writes import oauth

_LONGEST_FRESH_SECONDS = 3600


def register(database: Database, metadata: ClientMetadata, address: str) -> tuple[OAuthClient, str | None]:
    """With its secret, if it wants one. `address` is where the request came from."""
    require_room_to_register(address, timezone.now())  # here too, so that a flood never reaches the writer
    secret = None if metadata.token_endpoint_auth_method == "none" else secrets.token_hex(32)
    client_id, secret_hash = secrets.token_hex(16), secret and hash_of(secret)
    client = database.commit(
        SYSTEM, lambda tx: oauth.register_client(tx, client_id, metadata, secret_hash, address)
    )
    return client, secret


def fetch_if_due(database: Database, client_id: str) -> None:
    """Only for someone who may connect, so that no stranger can make the hub fetch an address."""
    if not is_document_address(client_id):
        return
    known = find_client(client_id, now := timezone.now())
    if known and known.fetch_after and known.fetch_after > now:
        return
    answer = _fetch(client_id)
    metadata, seconds = (
        _metadata(client_id, answer["body"]),
        _fresh_for(answer["headers"].get("cache-control", "")),
    )
    database.commit(SYSTEM, lambda tx: oauth.keep_document(tx, client_id, metadata, seconds))


def _fetch(address: str) -> dict[str, Any]:
    from toolhub.builtin.fetching import fetch

    headers, most = {"accept": "application/json"}, limits.CLIENT_METADATA_BYTES
    try:
        answer = asyncio.run(
            fetch(address, "GET", headers, None, limits.PROVIDER_SECONDS, redirects=0, most=most)
        )
    except ValueError as error:  # the fence's own setting cannot be read
        answer = {"error": f"{error}."}
    if answer.get("truncated"):
        answer["error"] = f"It is larger than {most // 1024} KiB."
    if "error" in answer or answer["status"] != 200 or answer["body"] is None:
        cause = answer.get("error") or answer.get("note") or f"The server answered {answer['status']}."
        raise InvalidInputError(f"The client's description at {address} could not be read. {cause}")
    return answer


def _metadata(address: str, body: Any) -> ClientMetadata:
    subject = f"The client's description at {address}"
    document = parse(body, subject) if isinstance(body, str) else body
    if not isinstance(document, dict) or document.get("client_id") != address:
        raise InvalidInputError(f"{subject} must be an object with that same address as its 'client_id'.")
    if not document.get("client_name"):
        raise InvalidInputError(f"{subject} has no 'client_name'.")
    methods = document.get("token_endpoint_auth_methods_supported")
    can_be_public = isinstance(methods, list) and "none" in methods
    if document.get("token_endpoint_auth_method") not in (None, "none") and not can_be_public:
        raise InvalidInputError(f"{subject} must allow the 'token_endpoint_auth_method' none.")
    with checking(subject):
        return ClientMetadata.model_validate(document | {"token_endpoint_auth_method": "none"})


def _fresh_for(cache_control: str) -> int:
    if re.search("no-(store|cache)", cache_control, re.IGNORECASE):
        return 0
    age = re.search(r"max-age=(\d{1,9})", cache_control, re.IGNORECASE)
    return min(int(age[1]), _LONGEST_FRESH_SECONDS) if age else limits.CODE_SECONDS
