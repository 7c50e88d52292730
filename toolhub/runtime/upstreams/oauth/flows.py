"""Sending a browser to an upstream's provider, taking it back, and signing out."""

from collections.abc import Iterator
from contextlib import contextmanager

from mcp.client.oauth import Challenge, OAuthError, OAuthUnavailableError

from toolhub.core.errors import ForbiddenError, InvalidInputError, UnavailableError
from toolhub.core.policy.callers import Caller
from toolhub.core.secrets.scrubbing import Secrets
from toolhub.core.upstreams.sign_ins import Browser
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.database import Database
from toolhub.runtime.upstreams.oauth.client import discover, oauth_app, user_auth
from toolhub.runtime.upstreams.oauth.store import Store, changed_meanwhile
from toolhub.runtime.upstreams.oauth.words import in_words
from toolhub.store.models import Upstream
from toolhub.store.writes import sign_ins as writes


async def start(
    database: Database, actor: Caller, row: Upstream, owner: str, wanted_scope: str, browser: Browser
) -> str:
    """The provider's address for this sign-in, which the SDK has checked to be http(s)."""
    store = Store(database, actor)
    asked = database.vault.unseal_or_empty(row.sealed_challenge)
    with _told_plainly(database, row):
        auth = user_auth(store, row, owner, browser.hub_address)
        challenge = Challenge(server_url=auth.server_url, params=asked) if asked else None
        if row.oauth_client_id and not row.oauth_issuer:
            issuer = (await discover(auth.server_url, challenge)).authorization_server.issuer
            await database.acommit(actor, lambda tx: writes.bind_client(tx, row.realm, issuer))
            await database.aread(lambda: row.refresh_from_db(fields=["oauth_issuer"]))
            if not row.oauth_issuer:
                raise changed_meanwhile()
            auth = user_auth(store, row, owner, browser.hub_address)
        request = await auth.start_authorization(
            challenge, session_id=browser.session, additional_scopes=wanted_scope.split()
        )
    state_hash = database.vault.keyed_hash(request.state.encode())
    await database.acommit(actor, lambda tx: writes.note_state(tx, store.started[-1], state_hash))
    return request.url


async def finish(
    database: Database, actor: Caller, row: Upstream, owner: str, callback_url: str, browser: Browser
) -> bool:
    """False when an earlier callback had finished it."""
    app = oauth_app(Store(database, actor, is_signing_in=True), row, browser.hub_address)
    with _told_plainly(database, row):
        result = await app.finish_authorization(callback_url, user_id=owner, session_id=browser.session)
    return not result.repeated


async def sign_out(database: Database, actor: Caller, row: Upstream, owner: str) -> bool:
    """Whether the provider revoked the tokens too. They are deleted first."""
    with _told_plainly(database, row):
        return await user_auth(Store(database, actor), row, owner).delete_tokens()


@contextmanager
def _told_plainly(database: Database, row: Upstream) -> Iterator[None]:
    try:
        yield
    except OAuthError as error:
        words = Secrets(Target(**database.vault.unseal(row.sealed)).private_values).scrub(in_words(error))
        if isinstance(error, OAuthUnavailableError):
            raise UnavailableError(words) from None
        raise (ForbiddenError if error.reason == "wrong_user" else InvalidInputError)(words) from None
