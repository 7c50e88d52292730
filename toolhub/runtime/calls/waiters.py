"""Waiting for a call to change, whichever process changes it."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toolhub.core.history.status import Status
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

    def __init__(self) -> None:
        self._by_call: dict[str, list[Waiter]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def watching(self, call_id: str) -> Iterator[Waiter]:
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

    def poll(self) -> None:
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
