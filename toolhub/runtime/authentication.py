"""Knowing a request's key, and ending its wait when the key ends."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from weakref import WeakKeyDictionary

from django.utils import timezone

from toolhub.core.errors import ToolhubError, UnauthorizedError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import Caller
from toolhub.runtime.database import Database
from toolhub.runtime.tokens import TokenKind, read_token


def hash_of(key: str) -> str:
    # A key is random, so it needs neither salt nor a slow hash.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def key_hash_of(authorization: bytes, *, takes_tokens: bool = False) -> str:
    """The hash of the key that a header holds, or that its OAuth token stands for."""
    scheme, _, key = authorization.decode("latin-1").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise UnauthorizedError("Send a key in the header `Authorization: Bearer KEY`.")
    if not (key := key.strip()).startswith(TokenKind.ACCESS):
        return hash_of(key)
    if not takes_tokens:
        raise UnauthorizedError("An OAuth token is good only at /mcp. Send a key.")
    if (token := read_token(TokenKind.ACCESS, key)) is None:
        raise UnauthorizedError("This token was not issued for this hub.")
    if token.number <= timezone.now().timestamp():
        raise UnauthorizedError("This token has expired.")
    return token.name


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._uses: dict[str, datetime] = {}
        self._waits: dict[asyncio.Timeout, tuple[Caller, asyncio.AbstractEventLoop]] = {}
        self._endings: WeakKeyDictionary[asyncio.Timeout, ToolhubError] = WeakKeyDictionary()
        database.feed.subscribe(self._hear)

    async def authenticate(self, key_hash: str, *, fresh: bool = True, even_if_off: bool = False) -> Caller:
        """The key's Caller. Only a tool call may pass `fresh=False`: the pipeline checks its key again.

        With `even_if_off` the door itself must refuse a key that is switched off, or leave it to the gates.
        """
        now = timezone.now()
        caller = None if fresh else self._database.catalog.keys.get(key_hash)
        if caller is None or caller.refusal(now):
            caller = (await self._database.fresh()).keys.get(key_hash)
        if caller is None:
            raise UnauthorizedError("This key is unknown, or has been revoked.")
        if refusal := caller.refusal(now, even_if_off=even_if_off):
            raise refusal
        self._uses[key_hash] = now
        return caller

    @asynccontextmanager
    async def while_valid(self, key: Caller, call_id: str) -> AsyncIterator[None]:
        """Cancel the wait for a call, and say why, once the key is revoked, expired, stopped or off."""
        try:
            async with asyncio.timeout(None) as life:
                self._waits[life] = (key, asyncio.get_running_loop())
                try:
                    self._set_end(life)
                    yield
                finally:
                    del self._waits[life]
        except TimeoutError:
            if not life.expired():
                raise
            refusal = self._endings.get(life) or UnauthorizedError(f"The key {key.name!r} has expired.")
            refusal.call_id = call_id
            raise refusal from None

    def take_uses(self) -> dict[str, datetime]:
        """When each key was last used, by its hash, since this was last asked."""
        uses, self._uses = self._uses, {}
        return uses

    def _hear(self, events: list[Event]) -> None:
        if any(event.topic in (EventTopic.KEY, EventTopic.PERSON, EventTopic.OAUTH) for event in events):
            for life, (_, loop) in self._waits.copy().items():
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._set_end, life)

    def _set_end(self, life: asyncio.Timeout) -> None:
        if life not in self._waits or life.expired():
            return
        was, loop = self._waits[life]
        catalog, now = self._database.catalog, timezone.now()
        if refusal := catalog.key_refusal(was, now):
            self._endings[life] = refusal
            life.reschedule(loop.time())
        elif expires_at := catalog.keys_by_id[was.id].expires_at:
            life.reschedule(loop.time() + (expires_at - now).total_seconds())
        elif life.when() is not None:
            life.reschedule(None)
