"""The access token of one sign-in, for the requests of one link."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, Challenge, OAuthError, Tokens

from toolhub.core.errors import ForbiddenError, RefusalError, UnavailableError
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.upstreams.sign_ins import HUB, has_ended, sign_in_path, sign_in_required
from toolhub.core.values.jsonvalues import shorten
from toolhub.runtime.database import Database
from toolhub.runtime.origin import origin
from toolhub.runtime.upstreams.http_client import NoTokenError
from toolhub.runtime.upstreams.oauth.client import user_auth
from toolhub.runtime.upstreams.oauth.store import Store
from toolhub.runtime.upstreams.oauth.words import in_words, why_lost
from toolhub.store.models import Upstream
from toolhub.store.writes import sign_ins as writes

_REMEMBERED = 8  # a slow call may echo a token that has been replaced since


@dataclass
class Bearer:
    """Its methods raise `NoTokenError`. While a token is fresh, it costs no query."""

    database: Database
    row: Upstream
    owner: str
    serial: int
    spawn: Callable[[Coroutine[Any, Any, Any]], "asyncio.Task[Any]"]
    on_tokens: Callable[[list[str]], None]  # hears all that an upstream could echo

    def __post_init__(self) -> None:
        self._auth = user_auth(Store(self.database), self.row, self.owner)
        self._tokens: Tokens | None = None
        self._used: deque[str] = deque(maxlen=_REMEMBERED)
        self._wanted: set[str] = set()

    async def header(self) -> str:
        sign_ins = self.database.catalog.sign_ins.get(self.row.name)
        stands = sign_ins is not None and sign_ins.working.get(self.owner) == self.serial
        if stands and self._tokens and not self._tokens.expires_soon:
            return f"Bearer {self._tokens.access_token}"
        return await self._apart(self._auth.get_access_token)

    def is_refusal(self, response: httpx2.Response) -> bool:
        return Challenge.from_response(response, self._auth.server_url) is not None

    async def replace(self, header: str, response: httpx2.Response, *, is_last_try: bool) -> str:
        """Another header, for one that the upstream has refused."""
        rejected = header.removeprefix("Bearer ")
        challenge = Challenge.from_response(response, self._auth.server_url)
        if challenge and challenge.insufficient_scope:
            raise NoTokenError(await self._lacks(challenge.scopes))

        async def another() -> object:
            if not is_last_try:
                return await self._auth.get_access_token(rejected_token=rejected, challenge=challenge)
            if (stored := await self._auth.get_tokens()) and stored.access_token != rejected:
                raise OAuthError("Its token was replaced again and again")
            raise AuthorizationRequiredError(reason="token_rejected")

        return await self._apart(another)

    async def _apart(self, renew: Callable[[], Awaitable[object]]) -> str:
        """In a task of its own: a cancelled call neither waits for a refresh, nor loses its tokens."""
        outcome = await asyncio.shield(self.spawn(self._fetch(renew)))
        if isinstance(outcome, RefusalError):
            raise NoTokenError(outcome)
        return f"Bearer {outcome}"

    async def _fetch(self, renew: Callable[[], Awaitable[object]]) -> str | RefusalError:
        try:
            await renew()
            if (tokens := await self._auth.get_tokens()) is None:
                raise AuthorizationRequiredError(reason="no_tokens")
        except OAuthError as error:
            self._tokens = None
            return await self._refusal(error)
        self._tokens = tokens.model_copy(update={"refresh_token": None, "extra": {}, "client": None})
        if tokens.access_token not in self._used:
            self._used.append(tokens.access_token)
            self.on_tokens(list(self._used))
        return tokens.access_token

    async def _refusal(self, error: OAuthError) -> RefusalError:
        name = self.row.name
        # The SDK gives up on a provider that has answered 403, 404 or 500 for minutes, but it may come back.
        if error.reason == "refresh_keeps_failing":
            return UnavailableError(
                f"The provider of {name!r} keeps failing to renew the sign-in, so the call did not run. "
                f"If this lasts, sign in again at {origin()}{sign_in_path(name, self.owner)}"
            )
        if not isinstance(error, AuthorizationRequiredError):
            words = (
                f"The sign-in to {name!r} could not be renewed, so the call did not run. {in_words(error)}"
            )
            return UnavailableError(words, retry_after=error.retry_after)
        reason = why_lost(error)
        try:
            await self.database.acommit(
                SYSTEM, lambda tx: writes.lose(tx, self.row.realm, self.owner, self.serial, reason)
            )
        except UnavailableError as outage:
            return outage
        return self._sign_in_required(has_ended(name))

    async def _lacks(self, scopes: tuple[str, ...]) -> RefusalError:
        """The sign-in goes on working for the tools that need less."""
        name, named = self.row.name, shorten(" ".join(scopes), 200)
        if not scopes:
            return ForbiddenError(
                f"{name!r} needs more access for this than the sign-in has, and names none."
            )
        if self._tokens and set(scopes) <= set(self._tokens.requested_scopes):
            return ForbiddenError(
                f"{name!r} needs access that the sign-in asked for and did not get: {named}"
            )
        if not self._wanted.issuperset(scopes):
            try:
                await self.database.acommit(
                    SYSTEM, lambda tx: writes.want_scope(tx, self.row.realm, self.owner, self.serial, scopes)
                )
            except UnavailableError as outage:
                return outage
            self._wanted.update(scopes)
        return self._sign_in_required(
            f"{name!r} needs more access for this ({named}), so the call did not run."
        )

    def _sign_in_required(self, cause: str) -> RefusalError:
        person = None if self.owner == HUB else self.database.catalog.people.get(self.owner)
        return sign_in_required(
            origin(), self.row.name, self.owner, person.name if person else "its user", cause
        )
