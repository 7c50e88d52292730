"""A process's links to its upstreams, kept in step with the database, and the calls that go over them."""

import asyncio
import logging
import threading
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Any

from django.utils import timezone

from toolhub.core.errors import DisabledError, ToolhubError, UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.tools.context import ToolContext
from toolhub.core.tools.results import ToolResult
from toolhub.core.upstreams.definitions import Json, Listing
from toolhub.core.upstreams.targets import Target
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop
from toolhub.runtime.upstreams.calling import call_over
from toolhub.runtime.upstreams.link import Link
from toolhub.runtime.upstreams.stored_definitions import Route, StoredDefinitions
from toolhub.store.models import Upstream
from toolhub.store.models.upstreams import Health
from toolhub.store.writes import pins
from toolhub.store.writes import upstreams as writes

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 2
_CLOSE_SECONDS = 10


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
        self._links: dict[int, Link] = {}  # by generation
        self._retiring: set[Link] = set()
        self._reported: dict[int, object] = {}
        self._reported_waits: dict[int, str] = {}
        self._due = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()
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
        if ending := [*self._tasks, *(link.task for link in links)]:
            await asyncio.wait(ending, timeout=_CLOSE_SECONDS)

    def close_from_outside(self) -> None:
        if not self.closed and (self._follower or self._links):
            asyncio.run_coroutine_threadsafe(self.close(), self._home.loop).result(_CLOSE_SECONDS + 1)
        self.closed = True

    def _hear(self, events: list[Event]) -> None:
        if not self.closed and any(
            event.topic in (EventTopic.UPSTREAM, EventTopic.STATE) for event in events
        ):
            self.poke()

    def _wake(self) -> None:
        if not self.closed:
            self._due.set()
            self._follower = self._follower or self._spawn(self._follow())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work, context=Context()))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _follow(self) -> None:
        while await self._due.wait():
            self._due.clear()
            try:
                await self._catch_up()
                for stored in self.definitions.upstreams.values():
                    await self._report(stored.row)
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
        rows = [stored.row for stored in self.definitions.upstreams.values()]
        linked = {
            row.generation: row
            for row in rows
            if _is_on(row) and (self._membership.serves or row.name in self._wanted)
        }
        for generation in self._links.keys() - linked.keys():
            self._retiring.add(link := self._links.pop(generation))
            self._spawn(self._retire(link))
        for row in linked.values():
            self._link_to(row)

    def _link_to(self, row: Upstream) -> Link:
        if self.closed:
            raise UnavailableError("The hub is closing.")
        if row.generation not in self._links:
            self._wanted.add(row.name)
            self._links[row.generation] = Link(
                row.name,
                lambda: Target(**self._database.vault.unseal(row.sealed)),
                partial(self._pin, row),
                self._wake,
                after=next(
                    (old.task for old in self._retiring if old.name == row.name and not old.calls), None
                ),
            )
        return self._links[row.generation]

    async def _retire(self, link: Link) -> None:
        while link.calls:
            await asyncio.sleep(0.05)
        link.stop()
        await asyncio.wait([link.task])
        self._retiring.discard(link)

    async def _pin(self, row: Upstream, listing: Listing) -> None:
        stored = self.definitions.upstreams.get(row.name)
        if not (self.definitions.is_current and stored and stored.matches(listing)):
            await self._database.acommit(SYSTEM, lambda tx: pins.record_listing(tx, row.generation, listing))
            await asyncio.to_thread(self.definitions.load)

    async def _report(self, row: Upstream) -> None:
        link = self._links.get(row.generation)
        if link is None and not self._membership.serves:
            return
        health, error, facts = (link.health, link.error, link.facts) if link else (Health.IDLE, "", {})
        if fault := self.definitions.faults.get(row.name):
            health, error = Health.BROKEN, fault
        news = (row.generation, row.revision, health, error, facts)
        if self._reported.get(row.pk) != news:
            await self._database.acommit(SYSTEM, lambda tx: writes.report(tx, *news))
            self._reported[row.pk] = news
        waiting_for = link.waiting_for if link else ""
        if self._reported_waits.get(row.pk, "") != waiting_for:
            await self._database.acommit(SYSTEM, lambda tx: writes.report_waiting(tx, row.pk, waiting_for))
            self._reported_waits[row.pk] = waiting_for

    async def _send(self, route: Route, arguments: Json, context: ToolContext) -> ToolResult:
        if not self.definitions.is_current:
            await self._catch_up()
        self.definitions.check(route)
        row = self.definitions.upstreams[route.upstream].row
        if not _is_on(row):
            raise DisabledError(f"Upstream {row.name!r} was switched off, so nothing was sent.")
        return await call_over(self._link_to(row), route, arguments, context)


def _is_on(row: Upstream) -> bool:
    return row.switch.read(timezone.now()) is not False
