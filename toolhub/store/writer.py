"""The one thread of a process that writes. It commits whatever is waiting as one transaction."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from django.db import connection, transaction

from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.policy.callers import SYSTEM, Caller
from toolhub.store.database import OUTAGES, unavailable
from toolhub.store.disk import reserve
from toolhub.store.disk.failures import is_out_of_room
from toolhub.store.disk.watch import DiskWatch
from toolhub.store.transaction import Transaction

_LARGEST_BATCH = 256
_GATHERING_TURNS = 8
_GATHERING_SECONDS = 0.02

T = TypeVar("T")
Item = TypeVar("Item")
Write = Callable[[Transaction], T]
_BulkWrite = Callable[[Transaction, list[Any]], Iterator[Any]]


@dataclass(slots=True)
class Bulk(Generic[Item, T]):
    """One item for a write that takes many and yields a result for each, so that they share statements."""

    write: Callable[[Transaction, list[Item]], Iterator[T]]
    item: Item


@dataclass(slots=True)
class Job(Generic[T]):
    """A write on its way through the writer. It may run twice, after a rollback."""

    work: Write[T] | Bulk[Any, T]
    actor: Caller = SYSTEM
    done: "Future[None] | asyncio.Future[None] | None" = None
    error: Exception | None = None
    events: Sequence[Event] = ()
    value: T = field(init=False, repr=False)

    def result(self) -> T:
        if self.error:
            raise self.error
        return self.value


class Writer:
    def __init__(self, process: str, on_events: Callable[[], None]) -> None:
        self.disk = DiskWatch()
        self.outage = ""  # why the last batch could not be committed, unless it was for lack of room
        self._process = process
        self._on_events = on_events
        self._queue: SimpleQueue[Job[Any] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._closed = False
        self._gathered = threading.Event()
        self._gathered.set()
        self._thread = threading.Thread(target=self._run, name="toolhub-writer", daemon=True)
        self._thread.start()

    def send(self, job: Job[Any]) -> None:
        """Queue a job without waiting for it."""
        with self._lock:
            if self._closed:
                raise UnavailableError("This hub has been closed.")
            self._queue.put(job)

    def send_if_open(self, write: Write[object]) -> None:
        """For a write that nobody waits for, and that may be lost when the hub is closing."""
        with suppress(UnavailableError):
            self.send(Job(write))

    def commit(self, job: Job[T]) -> Job[T]:
        job.done = done = Future[None]()
        self.send(job)
        done.result()
        return job

    async def acommit(self, job: Job[T]) -> Job[T]:
        loop = asyncio.get_running_loop()
        job.done = done = loop.create_future()
        if self._gathered.is_set():
            self._gathered.clear()
            self._gather(loop, _GATHERING_TURNS)
        self.send(job)
        await done
        return job

    def close(self) -> None:
        """Commit what is queued, then stop."""
        with self._lock:
            self._closed = True
            self._queue.put(None)
        self._thread.join()

    def _gather(self, loop: asyncio.AbstractEventLoop, turns: int) -> None:
        """Let the requests that a loop has in hand join the batch. On an idle loop this takes no time."""
        if turns:
            loop.call_soon(self._gather, loop, turns - 1)
        else:
            self._gathered.set()

    def _run(self) -> None:
        while True:
            batch = [self._queue.get()]
            if not self._gathered.wait(_GATHERING_SECONDS):
                self._gathered.set()  # the loop is blocked, or has ended
            with suppress(Empty):
                while len(batch) < _LARGEST_BATCH:
                    batch.append(self._queue.get_nowait())
            if jobs := [job for job in batch if job]:
                self._commit_or_isolate(jobs)
                if any(job.events for job in jobs):
                    self._on_events()
                _notify(jobs)
            if len(jobs) < len(batch):
                connection.close()
                return
            del batch, jobs  # their arguments may be huge, and the next batch may be long in coming

    def _commit_or_isolate(self, jobs: list[Job[Any]], *, may_make_room: bool = True) -> None:
        failure: Exception
        try:
            self._commit(jobs)
            self.outage = ""
            return
        except OUTAGES as error:
            failure = unavailable(error)
            if not is_out_of_room(error):
                self.outage = str(failure)
            else:
                failure = self.disk.note_failure()
                if may_make_room:
                    # New calls are now refused and results cut, so what is left is small.
                    reserve.make_room()
                    for job in jobs:
                        self._commit_or_isolate([job], may_make_room=False)
                    return
        except Exception as error:
            if len(jobs) > 1:
                # One bad row fails alone.
                for job in jobs:
                    self._commit_or_isolate([job])
                return
            failure = error
        for job in jobs:
            job.error = failure
            job.events = ()

    def _commit(self, jobs: list[Job[Any]]) -> None:
        bulks: dict[_BulkWrite, list[tuple[Job[Any], Any]]] = defaultdict(list)
        singles = []
        for job in jobs:
            job.error = None
            if isinstance(job.work, Bulk):
                bulks[job.work.write].append((job, job.work.item))
            else:
                singles.append((job, job.work))
        with transaction.atomic():
            tx = Transaction(self._process, self.disk)
            # Calls go first: they were judged before any change that shares their transaction.
            for bulk, items in bulks.items():
                _apply_bulk(tx, bulk, items)
            for job, write in singles:
                _apply(tx, job, write)
            tx.flush()


def _apply_bulk(tx: Transaction, bulk: _BulkWrite, items: list[tuple[Job[Any], Any]]) -> None:
    seen = len(tx.events)
    for (job, _), value in zip(items, bulk(tx, [item for _, item in items]), strict=True):
        job.value = value
        job.events = tx.events[seen:]
        seen = len(tx.events)


def _apply(tx: Transaction, job: Job[T], write: Write[T]) -> None:
    seen = len(tx.events)
    tx.actor = job.actor
    try:
        with tx.savepoint():
            job.value = write(tx)
    except OUTAGES:
        raise
    except Exception as error:
        job.error = error
    job.events = tx.events[seen:]


def _notify(jobs: list[Job[Any]]) -> None:
    """Wake each event loop once, however many of its jobs were in the batch."""
    by_loop = defaultdict(list)
    for job in jobs:
        if isinstance(job.done, Future):
            job.done.set_result(None)
        elif job.done is not None:
            by_loop[job.done.get_loop()].append(job.done)
    for loop, futures in by_loop.items():
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(_resolve, futures)


def _resolve(futures: "list[asyncio.Future[None]]") -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)
