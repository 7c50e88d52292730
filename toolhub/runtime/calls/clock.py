"""A call's time limit, which stands still while the call waits for a person."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self, seconds: float) -> None:
        self._left = seconds
        self._since = time.monotonic()
        self._pauses = 0
        self._lock = threading.Lock()

    def remaining(self) -> float:
        with self._lock:
            # A paused clock is looked at again after this long, so it must not be next to nothing.
            return max(self._left, 0.05) if self._pauses else self._left - (time.monotonic() - self._since)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._step(+1)
        try:
            yield
        finally:
            self._step(-1)

    def _step(self, change: int) -> None:
        with self._lock:
            now = time.monotonic()
            if not self._pauses:
                self._left -= now - self._since
            self._since = now
            self._pauses += change
