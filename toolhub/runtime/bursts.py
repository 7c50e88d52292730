"""A script that registers tools in a long loop does not wait for a commit on each.

The gates never need a script tool's row, so only what others see lags: by one transaction.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial

from toolhub.core import limits
from toolhub.core.policy.callers import Caller
from toolhub.runtime.database import Database
from toolhub.store.transaction import Transaction
from toolhub.store.writer import Job
from toolhub.store.writes.declarations import Declared

logger = logging.getLogger(__name__)

_WRITTEN_SINGLY = 50
_LONGEST_GAP_SECONDS = 0.1

Tools = Mapping[str, Declared]


class Burst:
    def __init__(self, database: Database, write: Callable[[Transaction, Tools], None]) -> None:
        self.failed = False  # the next renewal of the lease then declares everything again
        self._database = database
        self._write = write
        self._length = self._room = 0
        self._last = -math.inf
        self._lock = threading.Lock()
        self._gathering: dict[str, Declared] | None = None

    def takes(self, tools: Tools, stored: int) -> bool:
        """Whether these come in a burst, and cannot pass the limit, of which the caller must hear."""
        if time.monotonic() - self._last > _LONGEST_GAP_SECONDS:
            self._length = 0
            self._room = limits.TOOLS - stored
        self._length += 1
        self._room -= len(tools)
        from_script = not any(each.provider for each in tools.values())
        return from_script and self._length > _WRITTEN_SINGLY and self._room >= 0 and not self.failed

    def note_end(self) -> None:
        self._last = time.monotonic()

    def send(self, actor: Caller, tools: Tools) -> None:
        """Join the batch that the writer has not started on, or queue a new one."""
        with self._lock:
            if self._gathering is None:
                batch: dict[str, Declared] = {}
                job = Job(partial(self._write_batch, batch), actor)
                self._database.send(job, lambda: self._ended(batch, job))
                self._gathering = batch
            self._gathering.update(tools)

    def _close(self, batch: Tools) -> None:
        with self._lock:
            if self._gathering is batch:
                self._gathering = None

    def _write_batch(self, batch: Tools, tx: Transaction) -> None:
        self._close(batch)
        self._write(tx, batch)

    def _ended(self, batch: Tools, job: Job[None]) -> None:
        self._close(batch)
        if job.error:
            self.failed = True
            logger.warning("%d tools could not be stored yet. %s", len(batch), job.error)
