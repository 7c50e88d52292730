"""This process's lasting link to one upstream: a task that connects, lists, and connects again."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextvars import Context
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import anyio

from toolhub.core.errors import RefusalError, SignInRequiredError
from toolhub.core.secrets.scrubbing import ChangingSecrets
from toolhub.core.upstreams.definitions import Listing
from toolhub.core.upstreams.sign_ins import Auth
from toolhub.core.upstreams.targets import Target
from toolhub.core.values.jsonvalues import shorten, storable
from toolhub.runtime.logs import current_secrets, current_upstream
from toolhub.store.models.upstreams import Health

if TYPE_CHECKING:
    from toolhub.runtime.upstreams.connection import Connection
    from toolhub.runtime.upstreams.http_client import Authorizer

# It is given a function that must hear of each token.
OpenAuthorizer = Callable[[Callable[[list[str]], None]], "Authorizer"]

logger = logging.getLogger(__name__)

CHECK_SECONDS = 20.0  # listing again shows both a silent change and a silent death
LIST_SECONDS = 30.0
SLOW_SECONDS = 1.5  # after this, operators are told what it is waiting for
FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 30.0
_STEADY_SECONDS = 10
_REST_SECONDS = 0.02
_LONGEST_REST_SECONDS = 1
_SIGN_IN = "It asks for a sign-in (HTTP 401, with OAuth)."
_SIGN_IN_OR_CHECK = (
    "It answered HTTP 401 Unauthorized. Check its credentials, or use the sign-in that it offers."
)


class Link:
    """Lives on the hub's loop. No call is sent until `on_listing` has seen the upstream's list.

    One that `is_personal` carries one person's calls. It connects and lists only when a call needs that.
    """

    def __init__(
        self,
        name: str,
        open_target: Callable[[], Target],
        on_listing: Callable[[Listing], Awaitable[None]],
        on_health: Callable[[], None],
        after: "asyncio.Task[None] | None" = None,
        *,
        open_authorizer: OpenAuthorizer | None = None,
        is_personal: bool = False,
    ) -> None:
        self.name = name
        self.health = Health.CONNECTING
        self.error = ""
        self.waiting_for = ""
        self._slow: asyncio.TimerHandle | None = None
        self.facts: dict[str, str] = {}
        self.credentials = ChangingSecrets([])
        self.private = ChangingSecrets([])
        self.refusal: RefusalError | None = None  # when the last failure was the sign-in's
        self.challenge: dict[str, str] | None = None  # how the upstream has asked for a sign-in
        self.calls = 0
        self.used_at = time.monotonic()
        self._open_authorizer = open_authorizer
        self._authorizer: Authorizer | None = None
        self._tokens: list[str] = []
        self._is_personal = is_personal
        self._has_sought_metadata = False
        self._open_target = open_target
        self._on_listing = on_listing
        self._on_health = on_health
        self._ready: Connection | None = None
        self._worked = self._backing_off = False
        self._quiet_until = 0.0  # the end of the pause that the upstream asked for
        self._waiting: list[asyncio.Future[Connection | str]] = []
        self._wake = asyncio.Event()
        self._scope = anyio.CancelScope()
        self.task = asyncio.create_task(self._supervise(after), context=Context())

    async def connection(self) -> "Connection":
        """The connection, or the outcome of an attempt made now, unless the upstream asked for a pause."""
        if self._ready:
            return self._ready
        if self.task.done():
            raise ConnectionError("It was disconnected.")
        if time.monotonic() < self._quiet_until:
            raise ConnectionError(self.error)
        outcome: asyncio.Future[Connection | str] = asyncio.get_running_loop().create_future()
        self._waiting.append(outcome)
        if self._backing_off:
            self._wake.set()
        if isinstance(found := await outcome, str):
            raise ConnectionError(found)
        return found

    def stop(self) -> None:
        self._scope.cancel()

    async def _supervise(self, after: "asyncio.Task[None] | None") -> None:
        current_upstream.set(self.name)
        with self._scope:
            if after:  # a program may hold a lock or a port that its successor needs
                self._wait_for("its earlier connection to close")
                await asyncio.wait([after])
            await asyncio.to_thread(import_module, "toolhub.runtime.upstreams.connection")
            pause = FIRST_RETRY_SECONDS
            while True:
                started = time.monotonic()
                await self._attempt()
                if self.health != Health.BROKEN and time.monotonic() - started > _STEADY_SECONDS:
                    pause = FIRST_RETRY_SECONDS
                if not self._waiting:
                    await self._back_off(pause)
                    pause = min(pause * 2, LONGEST_RETRY_SECONDS)
        self._ready = None
        self._wait_for("")
        self._answer("It was disconnected.")

    async def _attempt(self, *, legacy: bool = False) -> None:
        """Connect, and return when that fails or the connection is lost."""
        from toolhub.runtime.upstreams.connection import CONNECT_SECONDS, Connection

        connection = target = None
        self._worked = False
        try:
            target = self._open_target()
            self._hide(target, self._tokens)
            current_secrets.set(self.private)  # for what the SDK logs
            if target.url:  # aiohttp is slow to import, and a program needs none
                await asyncio.to_thread(import_module, "toolhub.runtime.upstreams.http_shortcut")
            if self._open_authorizer and not self._authorizer:
                await asyncio.to_thread(import_module, "toolhub.runtime.upstreams.oauth.bearer")
                self._authorizer = self._open_authorizer(partial(self._hide, target))
            connection = Connection(
                target,
                self.mark_stale,
                legacy=legacy,
                authorizer=self._authorizer,
                tokens=self.credentials,
                is_personal=self._is_personal,
            )
            first = "its program to start and answer" if target.command else "a first answer from its address"
            self._wait_for(f"{first}, for up to {CONNECT_SECONDS:g} seconds")
            async with connection.opened():
                await self._keep(connection)
        except Exception as error:
            self._ready = None
            if connection and connection.ended and not (legacy or connection.facts):
                # Older servers exit when they are probed for the newer revision.
                return await self._attempt(legacy=True)
            # A connection that worked is made again before anyone is told that the upstream is broken.
            health = Health.CONNECTING if self._worked else Health.BROKEN
            cause = await connection.explain(error) if connection else str(error)
            if target and not self._authorizer and await self._is_asked_to_sign_in(target, error):
                if target.auth == Auth.HEADERS:
                    cause = _SIGN_IN_OR_CHECK if target.credentials else _SIGN_IN
                else:
                    health = Health.NEEDS_SIGN_IN
            self._fail(error, cause, health)
            if not self._worked or time.monotonic() < self._quiet_until:
                self._answer(self.error)

    def _hide(self, target: Target, tokens: list[str]) -> None:
        self._tokens = tokens
        self.credentials.replace([*target.credentials, *tokens])
        self.private.replace([*target.private_values, *tokens])

    async def _is_asked_to_sign_in(self, target: Target, error: Exception) -> bool:
        from toolhub.runtime.upstreams import failures

        if (header := failures.challenge_of(error)) is None:
            return False
        challenges = await asyncio.to_thread(import_module, "toolhub.runtime.upstreams.oauth.challenges")
        asked = challenges.read_challenge(header)
        if "resource_metadata" in asked or target.auth != Auth.HEADERS:
            self.challenge = asked
        elif not (self._has_sought_metadata or target.credentials):
            self._has_sought_metadata = True
            self.challenge = asked if await challenges.publishes_metadata(target.url) else None
        return self.challenge is not None

    async def _keep(self, connection: "Connection") -> None:
        rest = _REST_SECONDS
        while True:
            connection.listing = await self._list_with_retry(connection)
            await self._on_listing(connection.listing)
            self._worked = True
            self.refusal = None
            self.facts = connection.facts
            self._ready = None if self._wake.is_set() else connection
            self._answer(connection)
            if self.health != Health.CONNECTED or self.error:
                self._set_health(Health.CONNECTED, "")
            await anyio.sleep(rest)
            # An upstream that announces changes without end must not keep the hub listing.
            rest = min(rest * 2, _LONGEST_REST_SECONDS) if self._wake.is_set() else _REST_SECONDS
            await self._sleep(CHECK_SECONDS)

    async def _list_with_retry(self, connection: "Connection") -> Listing:
        """Giving up would close the connection, and cut off the calls that it carries."""
        from toolhub.runtime.upstreams import failures

        pause, health = FIRST_RETRY_SECONDS, Health.CONNECTED  # one failure is no outage yet
        while True:
            self._wake.clear()
            try:
                return await self._list(connection)
            except Exception as error:
                is_lost = connection.ended or failures.has_lost_session(error)
                if is_lost or not (connection.in_flight or (self._worked and failures.is_transient(error))):
                    self._ready = None
                    raise
                self._fail(error, failures.cause_of(error), health)
                self._answer(self.error)
            await self._back_off(pause)
            pause, health = min(pause * 2, LONGEST_RETRY_SECONDS), Health.BROKEN

    async def _list(self, connection: "Connection") -> Listing:
        self._wait_for("its list of tools, which it has been asked for")
        while True:
            with anyio.move_on_after(LIST_SECONDS):
                listing = await connection.read_tools()
                self._wait_for("")
                return listing
            # A server that does one thing at a time is not dead while it works on a call.
            if not connection.in_flight:
                raise TimeoutError

    async def _back_off(self, seconds: float) -> None:
        self._wake.clear()
        self._backing_off = True
        await self._sleep(seconds * random.uniform(0.8, 1))
        await anyio.sleep(max(self._quiet_until - time.monotonic(), 0))
        self._backing_off = False

    async def _sleep(self, seconds: float) -> None:
        waits_for_a_call = self._is_personal or self.health == Health.NEEDS_SIGN_IN
        with anyio.move_on_after(math.inf if waits_for_a_call else seconds):
            await self._wake.wait()

    def list_soon(self) -> None:
        if self._ready:
            self._wake.set()

    def mark_stale(self) -> None:
        """Calls wait until the tools have been listed again."""
        self._ready = None
        self._wake.set()

    def _fail(self, error: Exception, cause: str, health: Health) -> None:
        from toolhub.runtime.upstreams import failures

        self._quiet_until = time.monotonic() + failures.retry_after(error)
        if failures.challenge_of(error) is None:
            self.challenge, self._has_sought_metadata = None, False
        self.refusal = failures.refusal_of(error, is_personal=self._is_personal)
        if isinstance(self.refusal, SignInRequiredError):
            health = Health.NEEDS_SIGN_IN
        is_expected = health == Health.NEEDS_SIGN_IN
        cause = "" if is_expected else storable(shorten(self.private.scrub(cause), 2000))
        if not is_expected and (self.health, self.error) != (Health.BROKEN, cause):
            logger.warning("Upstream %r: %r", self.name, cause)
        self._wait_for("")
        self._set_health(health, cause)

    def _wait_for(self, what: str) -> None:
        """Begin a step, or with nothing, end one. Only a slow step is told, so a quick one costs no write."""
        if self._slow:
            self._slow.cancel()
        if what and not self.waiting_for:
            self._slow = asyncio.get_running_loop().call_later(SLOW_SECONDS, self._tell_waiting, what)
        elif what != self.waiting_for:
            self._tell_waiting(what)

    def _tell_waiting(self, what: str) -> None:
        self.waiting_for = what
        self._on_health()

    def _set_health(self, health: Health, error: str) -> None:
        self.health = health
        self.error = error
        self._on_health()

    def _answer(self, outcome: "Connection | str") -> None:
        waiting, self._waiting = self._waiting, []
        for each in waiting:
            if not each.done():
                each.set_result(outcome)
