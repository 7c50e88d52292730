"""OAuth's settings, and the clients that make themselves known. Strangers write here, so all is bounded."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from toolhub.core import limits
from toolhub.core.errors import InvalidInputError
from toolhub.core.history.differences import changed_fields, sides_of
from toolhub.core.history.kinds import EventKind
from toolhub.core.policy.oauth import SETTINGS_NAME, OAuthPolicy
from toolhub.core.policy.oauth_clients import ClientMetadata
from toolhub.store.models import OAuthClient, OAuthSettings
from toolhub.store.queries.oauth import oauth_policy, require_room_to_register
from toolhub.store.transaction import Transaction


def change_settings(tx: Transaction, changes: Mapping[str, Any]) -> OAuthPolicy:
    """In `groups`, an empty list takes a group out, and those that are not named stay as they are."""
    old = oauth_policy()
    before, groups = asdict(old), dict(old.groups)
    for group, namespaces in changes.get("groups", {}).items():
        if namespaces == (was := groups.get(group, [])):
            continue
        groups[group] = namespaces
        tx.record(EventKind.OAUTH_GROUP_CHANGED, group, {"namespaces": was}, {"namespaces": namespaces})
    groups = {group: groups[group] for group in sorted(groups) if groups[group] != []}
    if len(groups) > limits.OAUTH_GROUPS:
        raise InvalidInputError(f"At most {limits.OAUTH_GROUPS:,} groups may connect.")
    others = {name: value for name, value in changes.items() if name != "groups"}
    if changed := changed_fields(before, others):
        tx.record(EventKind.OAUTH_CHANGED, SETTINGS_NAME, *sides_of(changed, before, others))
    row = OAuthSettings(id=1, **(before | others | {"groups": groups}))
    row.save()
    return row.as_policy()


def register_client(
    tx: Transaction, client_id: str, metadata: ClientMetadata, secret_hash: str | None, address: str
) -> OAuthClient:
    require_room_to_register(address, tx.now)
    return _keep_client(tx, client_id, metadata, secret_hash=secret_hash, registered_from=address)


def keep_document(tx: Transaction, address: str, metadata: ClientMetadata, seconds: float) -> OAuthClient:
    return _keep_client(tx, address, metadata, fetch_after=tx.now + timedelta(seconds=seconds))


def _keep_client(tx: Transaction, client_id: str, metadata: ClientMetadata, **more: Any) -> OAuthClient:
    until = tx.now + timedelta(seconds=limits.UNUSED_CLIENT_SECONDS)
    client = OAuthClient.objects.filter(id=client_id).first()
    client = client or OAuthClient(id=client_id, created_at=tx.now, expires_at=until)
    client.name, client.redirect_uris = metadata.client_name, metadata.redirect_uris
    client.expires_at = max(client.expires_at, until)
    for name, value in more.items():
        setattr(client, name, value)
    client.save()
    # The oldest give way, so that a flood cannot close the door for good.
    unused = OAuthClient.objects.filter(is_used=False).order_by("-created_at")
    if surplus := list(unused.values_list("pk", flat=True)[limits.UNUSED_CLIENTS :]):
        OAuthClient.objects.filter(pk__in=surplus).delete()
    return client
