"""One process's way to the shared state: the catalog, reads on their own threads, and commits."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from django.conf import settings

from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.policy.callers import Caller, CallerKind
from toolhub.core.policy.catalog import Catalog
from toolhub.runtime.threads import DaemonPool
from toolhub.runtime.vault import Vault
from toolhub.store.database import OUTAGES, prepare_database, unavailable
from toolhub.store.disk.trial import write_and_delete
from toolhub.store.feed import Feed
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Job, Write, Writer

T = TypeVar("T")
OUTAGE_PAUSE_SECONDS = 0.25
_CATCH_UP_PAUSES = (0, 0.05, 0.2)
# Only a write that needs room finds a quota, or PostgreSQL's full disk. Anyone may ask, so few are made.
_TRIAL_SECONDS = 10
_TRIAL_BYTES = 16 * 1024

Around = Callable[[Callable[[], Any]], Any]
_around: ContextVar[Around | None] = ContextVar("around_next_commit", default=None)


class Database:
    """Every synchronous method is safe to call inside a coroutine. An outage is raised as `unavailable`."""

    def __init__(self, process_id: str, announce: Callable[[Sequence[Event]], None]) -> None:
        self.process_id = process_id
        self.closed = False
        self.vault = Vault(settings.SECRET_KEY)
        self.after_change: Callable[[Sequence[Event]], None] = lambda events: None  # it may commit more
        self._announce = announce
        self._readers = DaemonPool("toolhub-reader", 4)
        self._long_reader = DaemonPool("toolhub-long-reader", 1)
        self._requests = DaemonPool("toolhub-request", 8)
        self._last_sent: Future[None] | None = None
        try:
            self.read(prepare_database)
            self.feed = self.read(Feed)
        except BaseException:
            self._readers.close(wait=1)
            raise
        self.writer = Writer(process_id, self.feed.poke)
        self.disk = self.writer.disk
        self._next_trial = 0.0

    @property
    def catalog(self) -> Catalog:
        """The latest catalog known here, at most a poll behind."""
        return self.feed.catalog

    def refresh(self) -> Catalog:
        """The catalog with every change that has been committed so far."""
        return self.read(self._catch_up)

    async def fresh(self) -> Catalog:
        return await self.aread(self._catch_up)

    async def catalog_for(self, caller: Caller) -> Catalog:
        """As `catalog`. A person's rights can change with no event, so they are read again first."""
        if caller.kind == CallerKind.PERSON:
            return await self.aread(self.feed.reread_people)
        return self.catalog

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

    async def check(self) -> None:
        """Raises unless a write could be committed now. What it learns of the disk is in `disk.state`."""
        await self.aread(self.disk.look)
        if not self.disk.state.is_full and time.monotonic() >= self._next_trial:
            self._next_trial = time.monotonic() + _TRIAL_SECONDS
            await self.writer.acommit(Job(lambda tx: write_and_delete(tx, _TRIAL_BYTES)))
        (await self.writer.acommit(Job(lambda tx: tx.check_writable()))).result()

    def commit(self, actor: Caller, write: Write[T], *, announce: bool = True) -> T:
        """Run `write` in a transaction. On return, listeners have heard the change.

        So has the catalog, unless the database was lost just after the commit.
        """
        if around := _around.get():
            _around.set(None)
            write = partial(_run_inside, around, write)
        job = self.writer.commit(Job(write, actor))
        if job.events:
            self.read(self._catch_up_if_possible)
            self.after_change(job.events)
            self._announce(job.events if announce else ())
        return job.result()

    @contextmanager
    def around_next_commit(self, around: Around) -> Iterator[None]:
        """Run the block's first write as `around(write)`, so that a door can check it under the lock."""
        token = _around.set(around)
        try:
            yield
        finally:
            _around.reset(token)

    async def acommit(self, actor: Caller, write: Write[T]) -> T:
        job = await self.writer.acommit(Job(write, actor))
        if job.events:
            await self.aread(self._catch_up_if_possible)
            self._announce(job.events)
        return job.result()

    async def commit_with_retry(self, job: Job[T]) -> Job[T]:
        """For what has already happened: wait out an outage rather than lose it."""
        while isinstance((await self.writer.acommit(job)).error, UnavailableError):
            await asyncio.sleep(OUTAGE_PAUSE_SECONDS)
        return job

    def send(self, job: Job[Any], on_end: Callable[[], None]) -> None:
        """Queue a write without waiting for it. The next `refresh` does wait."""
        job.done = done = Future[None]()
        done.add_done_callback(lambda _: on_end())
        self.writer.send(job)
        self._last_sent = done

    def close(self) -> None:
        self.closed = True
        self.writer.close()
        self.feed.close()
        for pool in (self._requests, self._long_reader, self._readers):
            pool.close(wait=5)

    def _catch_up(self) -> Catalog:
        if self._last_sent:
            self._last_sent.result()
        return self.feed.catch_up()

    def _catch_up_if_possible(self) -> None:
        """A commit that succeeded is never reported as failed. No verdict can commit on a stale catalog."""
        for pause in _CATCH_UP_PAUSES:
            time.sleep(pause)
            with suppress(UnavailableError):
                _guarded(self._catch_up)
                return


def _run_inside(around: Around, write: Write[Any], tx: Transaction) -> Any:
    return around(lambda: write(tx))


def _guarded(query: Callable[[], T]) -> T:
    try:
        return query()
    except OUTAGES as error:
        raise unavailable(error) from error
