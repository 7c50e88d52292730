"""A process's links to its upstreams, kept in step with the database, and the calls that go over them."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from django.utils import timezone

from toolhub.core import limits
from toolhub.core.errors import DisabledError, SignInRequiredError, ToolhubError, UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.results import ToolResult
from toolhub.core.upstreams.definitions import Json, Listing
from toolhub.core.upstreams.sign_ins import HUB, sign_in_required
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.origin import origin
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop
from toolhub.runtime.upstreams.calling import call_over
from toolhub.runtime.upstreams.link import Link
from toolhub.runtime.upstreams.stored_definitions import Route, Stored, StoredDefinitions
from toolhub.store.models import Upstream
from toolhub.store.models.upstreams import Health
from toolhub.store.writes import pins
from toolhub.store.writes import upstreams as writes

if TYPE_CHECKING:
    from toolhub.runtime.upstreams.http_client import Authorizer

logger = logging.getLogger(__name__)
T = TypeVar("T")
_RETRY_SECONDS = 2
_CLOSE_SECONDS = 10
_REFRESH_SECONDS = 25  # a refresh that is under way has the only copy of its new tokens


class LinkKey(NamedTuple):
    """A link serves one sign-in of one generation, so no session or cookie outlives either."""

    name: str
    generation: int
    owner: str | None = None
    serial: int = 0
    is_personal: bool = False


class Pool:
    """A server connects to every upstream that is on; a script only to those that it uses."""

    def __init__(
        self, database: Database, membership: Membership, shared: SharedScope, home: HomeLoop
    ) -> None:
        self.definitions = StoredDefinitions(database, shared, self._send)
        self.closed = False
        self._database = database
        self._membership = membership
        self._home = home
        self._wanted: set[str] = set()
        self._links: dict[LinkKey, Link] = {}
        self._retiring: set[Link] = set()
        self._reported: dict[int, object] = {}
        self._reported_waits: dict[int, str] = {}
        self._due = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._follower: asyncio.Task[None] | None = None
        self._unsubscribe = database.feed.subscribe(self._hear)

    def connect(self, names: Iterable[str]) -> None:
        """From any thread."""
        self._wanted.update(names)
        self.poke()

    def poke(self) -> None:
        """From any thread: bring tools, links and reported health up to date."""
        with suppress(RuntimeError):  # the loop has stopped
            self._home.loop.call_soon_threadsafe(self._wake, context=Context())

    async def close(self) -> None:
        self.closed = True
        self._unsubscribe()
        for task in self._tasks:
            task.cancel()
        links = [*self._links.values(), *self._retiring]
        for link in links:
            link.stop()
        if links:
            await asyncio.wait([link.task for link in links], timeout=_CLOSE_SECONDS)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_REFRESH_SECONDS)

    def close_from_outside(self) -> None:
        if not self.closed and (self._follower or self._links):
            closing = asyncio.run_coroutine_threadsafe(self.close(), self._home.loop)
            closing.result(_CLOSE_SECONDS + _REFRESH_SECONDS + 1)
        self.closed = True

    def _hear(self, events: list[Event]) -> None:
        topics: tuple[str, ...] = (EventTopic.UPSTREAM, EventTopic.STATE)
        if self._database.catalog.sign_ins:
            topics += (EventTopic.PERSON,)
        if not self.closed and any(event.topic in topics for event in events):
            self.poke()

    def _wake(self) -> None:
        if not self.closed:
            self._due.set()
            self._follower = self._follower or self._spawn(self._follow())

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks.add(task := asyncio.create_task(work, context=Context()))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _follow(self) -> None:
        while await self._due.wait():
            self._due.clear()
            try:
                await self._catch_up()
                for stored in self.definitions.upstreams.values():
                    await self._report(stored)
            except Exception as error:
                if not threading.main_thread().is_alive():
                    return  # Python is exiting, and starts no more threads
                logger.warning(
                    "Upstreams could not be updated. %s", error, exc_info=not isinstance(error, ToolhubError)
                )
                await asyncio.sleep(_RETRY_SECONDS)
                self._due.set()

    async def _catch_up(self) -> None:
        if not self.definitions.is_current:
            await asyncio.to_thread(self.definitions.load)
        linked = {
            name: stored
            for name, stored in self.definitions.upstreams.items()
            if _is_on(stored.row) and (self._membership.serves or name in self._wanted)
        }
        for key in list(self._links):
            stored = linked.get(key.name)
            if not stored or key != (
                _personal_key(stored, key.owner) if key.is_personal else _main_key(stored)
            ):
                self._drop(key)
        for stored in linked.values():
            self._link_to(stored.row, _main_key(stored))

    def _link_to(self, row: Upstream, key: LinkKey) -> Link:
        if self.closed:
            raise UnavailableError("The hub is closing.")
        if key not in self._links:
            self._wanted.add(row.name)
            earlier = (old.task for old in self._retiring if old.name == row.name and not old.calls)
            self._links[key] = link = Link(
                row.name,
                lambda: Target(**self._database.vault.unseal(row.sealed)),
                partial(self._pin, row, key),
                (lambda: None) if key.is_personal else self._wake,
                after=None if row.realm else next(earlier, None),
                open_authorizer=partial(self._bearer, row, key) if key.owner else None,
                is_personal=key.is_personal,
            )
            if key.is_personal:
                self._spawn(self._drop_when_idle(key, link))
        return self._links[key]

    def _bearer(self, row: Upstream, key: LinkKey, on_tokens: Callable[[list[str]], None]) -> "Authorizer":
        from toolhub.runtime.upstreams.oauth.bearer import Bearer

        return Bearer(self._database, row, str(key.owner), key.serial, self._spawn, on_tokens)

    async def _drop_when_idle(self, key: LinkKey, link: Link) -> None:
        while (left := link.used_at + limits.PERSONAL_IDLE_SECONDS - time.monotonic()) > 0 or link.calls:
            await asyncio.sleep(left if left > 0 else limits.PERSONAL_IDLE_SECONDS)
        if self._links.get(key) is link:
            self._drop(key)

    def _drop(self, key: LinkKey) -> None:
        self._retiring.add(link := self._links.pop(key))
        self._spawn(self._retire(link))

    async def _retire(self, link: Link) -> None:
        while link.calls:
            await asyncio.sleep(0.05)
        link.stop()
        await asyncio.wait([link.task])
        self._retiring.discard(link)

    async def _pin(self, row: Upstream, key: LinkKey, listing: Listing) -> None:
        stored = self.definitions.upstreams.get(row.name)
        if key.is_personal:
            # One person's list changes nothing for the others. It may show that the pins are out of date.
            if stored and not stored.matches(listing) and (main := self._links.get(_main_key(stored))):
                main.list_soon()
            return
        if (
            stored
            and stored.sign_ins
            and (key != _main_key(stored) or (not key.owner and stored.row.listed_at))
        ):
            return  # a stranger may be shown fewer tools than those who sign in
        if not (self.definitions.is_current and stored and stored.matches(listing)):
            is_whole = stored is None or stored.is_listed_whole
            await self._database.acommit(
                SYSTEM, lambda tx: pins.record_listing(tx, row.generation, listing, is_whole=is_whole)
            )
            await asyncio.to_thread(self.definitions.load)

    async def _report(self, stored: Stored) -> None:
        row, link = stored.row, self._links.get(_main_key(stored))
        if link is None and _is_on(row) and self._membership.serves:
            return  # a newer change has been read, and the next round links it
        if link is None and not self._membership.serves:
            return
        health, error, facts = (link.health, link.error, link.facts) if link else (Health.IDLE, "", {})
        if fault := self.definitions.faults.get(row.name):
            health, error = Health.BROKEN, fault
        news = (row.generation, row.revision, health, error, facts)
        challenge = link.challenge if link and health != Health.CONNECTED else None
        if self._reported.get(row.pk) != (news, challenge):
            sealed = "" if challenge is None else self._database.vault.seal(challenge)
            await self._database.acommit(SYSTEM, lambda tx: writes.report(tx, *news, sealed))
            self._reported[row.pk] = (news, challenge)
        waiting_for = link.waiting_for if link else ""
        if self._reported_waits.get(row.pk, "") != waiting_for:
            await self._database.acommit(SYSTEM, lambda tx: writes.report_waiting(tx, row.pk, waiting_for))
            self._reported_waits[row.pk] = waiting_for

    async def _send(self, route: Route, arguments: Json, context: ToolContext) -> ToolResult:
        if not self.definitions.is_current:
            await self._catch_up()
        self.definitions.check(route)
        stored = self.definitions.upstreams[route.upstream]
        if not _is_on(row := stored.row):
            raise DisabledError(f"Upstream {row.name!r} was switched off, so nothing was sent.")
        return await call_over(self._link_to(row, _key_for(stored, context)), route, arguments, context)


def _main_key(stored: Stored) -> LinkKey:
    """Of the link that lists the tools, and carries every call unless each person has a sign-in."""
    row, sign_ins = stored.row, stored.sign_ins
    if sign_ins and sign_ins.lister:
        return LinkKey(row.name, row.generation, sign_ins.lister, sign_ins.working[sign_ins.lister])
    return LinkKey(row.name, row.generation)


def _personal_key(stored: Stored, owner: str | None) -> LinkKey | None:
    serial = stored.sign_ins.working.get(owner or "") if stored.sign_ins else None
    return LinkKey(stored.row.name, stored.row.generation, owner, serial, True) if serial else None


def _key_for(stored: Stored, context: ToolContext) -> LinkKey:
    """The gate has asked the same, but a sign-in may have ended since."""
    name, sign_ins = stored.row.name, stored.sign_ins
    if sign_ins is None or HUB in sign_ins.working:
        return _main_key(stored)
    if not sign_ins.per_person:
        raise sign_in_required(origin(), name, HUB, "")
    if context.user_id is None:
        raise SignInRequiredError(f"{name!r} now needs a verified user, so nothing was sent.")
    if key := _personal_key(stored, context.user_id):
        return key
    raise sign_in_required(origin(), name, context.user_id, str(context.user))


def _is_on(row: Upstream) -> bool:
    return row.switch.read(timezone.now()) is not False
