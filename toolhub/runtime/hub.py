"""The Hub: one process's handle on the shared state, and the threads that serve it."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar
from weakref import WeakSet

from django.conf import settings

from toolhub.core.history.events import Event
from toolhub.core.policy.callers import Caller
from toolhub.core.policy.catalog import Catalog
from toolhub.core.tools.tool import Tool
from toolhub.runtime.calls.service import Calls
from toolhub.runtime.housekeeping import Housekeeper
from toolhub.runtime.manager import ToolManager
from toolhub.runtime.membership import Membership
from toolhub.runtime.scopes.base import Scope
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import DaemonPool, LoopThread
from toolhub.runtime.toolsets import Toolset
from toolhub.runtime.vault import Vault
from toolhub.store.database import OUTAGES, prepare_database, unavailable
from toolhub.store.feed import Feed
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Job, Writer

logger = logging.getLogger(__name__)
T = TypeVar("T")


class Hub:
    """Get it from `toolhub.open()`. Every synchronous method is safe to call inside a coroutine."""

    def __init__(self) -> None:
        self.closed = False
        self.vault = Vault(settings.SECRET_KEY)
        self.registry = Toolset()
        self._scopes: WeakSet[Scope] = WeakSet()
        self.membership = Membership(self)
        self.housekeeper = Housekeeper(self)
        self.calls = Calls(self)
        self._readers = DaemonPool("toolhub-reader", 4)
        self._long_reader = DaemonPool("toolhub-long-reader", 1)
        self._requests = DaemonPool("toolhub-request", 8)
        self._announcer = DaemonPool("toolhub-listeners", 1)
        self._lock = threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._closers: list[Callable[[], object]] = []
        self._own_loop: LoopThread | None = None
        try:
            self.read(prepare_database)
            self.feed = self.read(lambda: Feed(self.calls.waiters.poll))
        except BaseException:
            self._readers.close(wait=1)
            raise
        self.writer = Writer(self.membership.process.id, self.feed.poke)
        self.feed.subscribe(self._hear)
        self._shared = SharedScope(self)
        self.tools = ToolManager(self._shared)

    @property
    def catalog(self) -> Catalog:
        """The latest catalog known here, at most a poll behind."""
        return self.feed.catalog

    def refresh(self) -> Catalog:
        """The catalog with every change that has been committed so far."""
        return self.read(self._catch_up)

    async def fresh(self) -> Catalog:
        return await self.aread(self._catch_up)

    def read(self, query: Callable[[], T]) -> T:
        if self._readers.is_current:
            return query()
        return self._readers.submit(lambda: _guarded(query)).result()

    async def aread(self, query: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._readers.submit(lambda: _guarded(query)))

    def read_at_length(self, query: Callable[[], T]) -> T:
        """For a query that may take seconds, which must not hold up the short reads."""
        return self._long_reader.submit(lambda: _guarded(query)).result()

    async def on_thread(self, work: Callable[[], T]) -> T:
        """For a door's blocking work, which may query and commit, and must not hold up the short reads."""
        return await asyncio.wrap_future(self._requests.submit(lambda: _guarded(work)))

    async def check_database(self) -> None:
        """Raises unless a write could be committed now."""
        (await self.writer.acommit(Job(lambda tx: tx.check_writable()))).result()

    def commit(self, actor: Caller, write: Callable[[Transaction], T]) -> T:
        """Run `write` in a transaction. On return, the catalog has the change and listeners have heard it."""
        job = self.writer.commit(Job(write, actor=actor))
        if job.events:
            self.refresh()
            self.announce(job.events)
        return job.result()  # type: ignore[no-any-return]

    async def acommit(self, actor: Caller, write: Callable[[Transaction], T]) -> T:
        job = await self.writer.acommit(Job(write, actor=actor))
        if job.events:
            await self.fresh()
            self.announce(job.events)
        return job.result()  # type: ignore[no-any-return]

    def tidy(self) -> None:
        """Do the housekeeping that is due, which a process that holds no tools otherwise leaves to others."""
        self.read(self.housekeeper.tidy)

    def provide(self, provider: str, tools: Iterable[Tool], source: str = "") -> list[str]:
        """Replace a plugin's or an upstream's tools. Gives the names that another provider holds already."""
        return self._shared.provide(provider, tools, source)

    def withdraw(self, provider: str) -> None:
        self._shared.provide(provider, (), "")

    @property
    def serves(self) -> bool:
        return self.membership.process.serves

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        """Where plugins' tools and hooks run: the server's loop in a server, otherwise a thread's."""
        if self._loop is None:
            with self._lock:
                if self._loop is None:
                    self._own_loop = LoopThread()
                    self._loop = self._own_loop.loop
        return self._loop

    def adopt_loop(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def announce(self, events: Sequence[Event]) -> None:
        """Call users' listeners on this thread."""
        for event in events:
            for scope in self.scopes():
                if event.kind in scope.listeners and scope.hears(event):
                    scope.listeners.emit(event)

    def announce_later(self, events: Sequence[Event]) -> None:
        """Call them on a thread of their own, so that a slow one holds up nothing of the hub's."""
        if any(event.kind in scope.listeners for scope in self.scopes() for event in events):
            self._announcer.submit(lambda: self.announce(events))

    def add_scope(self, scope: Scope) -> None:
        with self._lock:
            self._scopes.add(scope)

    def scopes(self) -> list[Scope]:
        with self._lock:
            return list(self._scopes)

    def on_close(self, closer: Callable[[], object]) -> None:
        """Run `closer` when the hub closes, while its loop and its writer still work."""
        self._closers.append(closer)

    def close(self) -> None:
        """Write what is unwritten and stop the threads. A script need not call this."""
        with self._lock:
            if self.closed:
                return
            self.closed = True
        for closer in reversed(self._closers):
            try:
                closer()
            except Exception:
                logger.exception("A clean-up failed.")
        self.housekeeper.close()
        if self._own_loop:
            self._own_loop.close()
        self.membership.leave()
        self.writer.close()
        self.feed.close()
        self.calls.close()
        self._announcer.close()
        self._requests.close(wait=5)
        self._long_reader.close(wait=5)
        self._readers.close(wait=5)

    def _catch_up(self) -> Catalog:
        self.membership.burst.settle()
        return self.feed.catch_up()

    def _hear(self, events: list[Event]) -> None:
        self.calls.hear(events)
        self.announce_later([event for event in events if event.process != self.membership.process.id])


def _guarded(query: Callable[[], T]) -> T:
    try:
        return query()
    except OUTAGES as error:
        raise unavailable(error) from error
