"""Waiting for a call to change, whichever process changes it."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventTopic
from toolhub.core.history.status import Status
from toolhub.runtime.database import OUTAGE_PAUSE_SECONDS, Database
from toolhub.store.models import Call


class Waiter:
    def __init__(self) -> None:
        self.changed = asyncio.Event()
        self.seen: str = Status.PENDING
        self._loop = asyncio.get_running_loop()

    def wake(self) -> None:
        with suppress(RuntimeError):  # its loop has closed
            self._loop.call_soon_threadsafe(self.changed.set)


class Waiters:
    """Every way out of `pending` is an event on the feed. Later steps take no revision, and are polled."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._by_call: dict[str, list[Waiter]] = {}
        self._lock = threading.Lock()
        database.feed.subscribe(self._hear)
        database.feed.on_tick(self._poll)

    async def watch(self, call_id: str, until: Callable[[Call], bool]) -> Call:
        """The call's row, once `until` holds for it."""
        with self._watching(call_id) as waiter:
            while True:
                waiter.changed.clear()
                try:
                    call = await self._database.aread(lambda: Call.objects.get(id=call_id))
                except UnavailableError:
                    await asyncio.sleep(OUTAGE_PAUSE_SECONDS)
                    continue
                if until(call):
                    return call
                waiter.seen = call.status
                await waiter.changed.wait()

    @contextmanager
    def _watching(self, call_id: str) -> Iterator[Waiter]:
        waiter = Waiter()
        with self._lock:
            self._by_call[call_id] = [*self._by_call.get(call_id, ()), waiter]
        try:
            yield waiter
        finally:
            with self._lock:
                if others := [each for each in self._by_call.pop(call_id) if each is not waiter]:
                    self._by_call[call_id] = others

    def wake(self, call_id: str) -> None:
        with self._lock:
            waiters = self._by_call.get(call_id, ())
        for waiter in waiters:
            waiter.wake()

    def wake_all(self) -> None:
        for call_id in self._by_call.copy():
            self.wake(call_id)

    def _hear(self, events: list[Event]) -> None:
        for event in events:
            if event.topic == EventTopic.APPROVAL:
                self.wake(event.call_id)

    def _poll(self) -> None:
        """One query for all waiters, from the feed's thread."""
        with self._lock:
            seen = [
                (call_id, waiter)
                for call_id, waiters in self._by_call.items()
                for waiter in waiters
                if waiter.seen != Status.PENDING
            ]
        if seen:
            statuses = dict(
                Call.objects.filter(id__in={each[0] for each in seen}).values_list("id", "status")
            )
            for call_id, waiter in seen:
                if statuses.get(call_id) != waiter.seen:
                    waiter.wake()
