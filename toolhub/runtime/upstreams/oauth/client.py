"""The SDK's OAuth client, set up for one upstream."""

from functools import partial
from typing import Any

from django.conf import settings
from mcp.client.oauth import (
    Challenge,
    Discovery,
    OAuthApp,
    OAuthSteps,
    RegisteredClient,
    ServerSettings,
    StepContext,
    UserAuth,
)

from toolhub.core.errors import UnavailableError
from toolhub.core.upstreams.sign_ins import CALLBACK_PATH, CLIENT_DOCUMENT_PATH, registered_callback_path
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.upstreams.oauth.fence import fenced_client
from toolhub.runtime.upstreams.oauth.store import Store
from toolhub.store.models import Upstream

_NAME = "Toolhub"
_TOKEN_SECONDS = 20  # less than a process's lease, and than a closing pool waits


def oauth_app(store: Store, row: Upstream, address: str | None = None) -> OAuthApp:
    """`address` is the hub's, as the browser that signs in knows it. A refresh needs none."""
    target = _target(store, row)
    options: dict[str, Any] = {"scopes": target.oauth_scope.split() or None, "token_timeout": _TOKEN_SECONDS}
    if target.oauth_client_id and row.oauth_issuer:
        options["client"] = RegisteredClient(
            issuer=row.oauth_issuer,
            client_id=target.oauth_client_id,
            client_secret=target.oauth_client_secret or None,
        )
        options["allow_fixed_redirect_uri"] = True
        options["redirect_uri"] = address and address + registered_callback_path(row.name)
    return OAuthApp(
        _NAME,
        store=store,
        redirect_uri=address and address + CALLBACK_PATH,
        client_metadata_url=_document_url(),
        server_settings={str(target.url): ServerSettings(**options)},
        http_client_factory=partial(fenced_client, str(target.url)),
    )


def user_auth(store: Store, row: Upstream, owner: str, address: str | None = None) -> UserAuth:
    return oauth_app(store, row, address).auth(str(_target(store, row).url), user_id=owner, account=row.realm)


async def discover(url: str, challenge: Challenge | None) -> Discovery:
    context = StepContext(
        server_url=url, challenge=challenge, http_client_factory=partial(fenced_client, url)
    )
    return await OAuthSteps().discover(context)


def client_document() -> dict[str, Any] | None:
    """What a provider reads in place of a registration. It fetches it, so it takes a public https address."""
    if not (url := _document_url()):
        return None
    return {
        "client_id": url,
        "client_name": _NAME,
        "client_uri": settings.TOOLHUB_URL,
        "redirect_uris": [settings.TOOLHUB_URL + CALLBACK_PATH.format(issuer_hash="cimd")],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }


def _document_url() -> str | None:
    return settings.TOOLHUB_URL + CLIENT_DOCUMENT_PATH if settings.TOOLHUB_URL.startswith("https:") else None


def _target(store: Store, row: Upstream) -> Target:
    if not (stored := store.database.vault.unseal_or_empty(row.sealed)):
        raise UnavailableError(
            f"{row.name!r} was stored under another secret key. An admin must enter its URL again."
        )
    return Target(**stored)
