"""What one process knows of the room on the database's disk, and whether a call may have some."""

import logging
import threading
from enum import StrEnum
from typing import NamedTuple

from toolhub.core.errors import UnavailableError
from toolhub.store.disk.space import Space, measure

logger = logging.getLogger(__name__)

_LOOK_EVERY_BYTES = 256 * 1024
_ROW_BYTES = 2048  # a call's other columns, and its indexes
_RETRY_SECONDS = 30


class Level(StrEnum):
    OK = "ok"
    LOW = "low"
    FULL = "full"  # new calls are refused


class DiskState(NamedTuple):
    level: Level = Level.OK
    space: Space | None = None
    writes_fail: bool = False  # whatever `space` says

    @property
    def is_full(self) -> bool:
        return self.level == Level.FULL

    @property
    def is_short(self) -> bool:
        return self.level != Level.OK

    @property
    def changes_may_fail(self) -> bool:
        """Calls never take the room this low, but another program can."""
        return self.writes_fail or bool(self.space and self.space.room < self.space.floor // 4)

    @property
    def cause(self) -> str:
        """In words for anyone: it has no path and no figure."""
        if self.space and self.space.is_file_limit and self.space.is_low:
            verb = "has reached" if self.is_full else "is close to"
            return f"The database {verb} the largest file size that this server is allowed."
        if self.writes_fail and not (self.space and self.space.is_low):
            return "The database's disk is full, or a quota on it is used up."
        return f"The database's disk is {'full' if self.is_full else 'nearly full'}."


class DiskWatch:
    """It looks when housekeeping asks, and after every so many bytes, so no flood gets far between looks."""

    def __init__(self) -> None:
        self.state = DiskState()
        self.failures = 0
        self._lock = threading.Lock()
        self._largest_write = self._largest_result = float("inf")
        # Only the writer's thread uses these two.
        self._unseen = _LOOK_EVERY_BYTES
        self._in_batch = 0

    def look(self) -> DiskState:
        """This reads the database on the calling thread."""
        space = measure()
        with self._lock:
            return self._settle(space, self.state.writes_fail)

    def begin_batch(self) -> None:
        self._in_batch = 0

    def take(self, size: int, *, has_run: bool = False) -> bool:
        """Whether the writer's batch has room for `size` more bytes. If so, they are counted."""
        self._unseen += size + _ROW_BYTES
        if self._unseen > _LOOK_EVERY_BYTES:
            self._unseen = 0
            self.look()
        if self._in_batch + size >= (self._largest_result if has_run else self._largest_write):
            return False
        self._in_batch += size
        return True

    def require(self, size: int) -> None:
        """As `take`, for a new call."""
        if not self.take(size):
            raise self._refusal()

    def check(self, size: int = 0) -> None:
        """As `require`, for a question that writes nothing. This reads the database on the calling thread."""
        self.look()
        if size >= self._largest_write:
            raise self._refusal()

    def note_failure(self) -> UnavailableError:
        """A write failed for lack of room. Calls are refused until a trial write succeeds."""
        with self._lock:
            self.failures += 1
            state = self._settle(self.state.space, writes_fail=True)
        return UnavailableError(f"Nothing was saved. {state.cause}", retry_after=_RETRY_SECONDS)

    def note_recovery(self, failures: int) -> None:
        """A trial write succeeded. It counts only if there have been no more than `failures` meanwhile."""
        with self._lock:
            if failures == self.failures:
                self._settle(self.state.space, writes_fail=False)

    def _refusal(self) -> UnavailableError:
        if self.state.is_full:
            message = f"{self.state.cause} No call can be recorded, so none is run until there is room."
        else:
            message = "The database's disk has too little room left to record a call this large."
        return UnavailableError(message, retry_after=_RETRY_SECONDS)

    def _settle(self, space: Space | None, writes_fail: bool) -> DiskState:
        before, largest = self.state.level, space.largest_write if space else float("inf")
        # It takes a little more to start again than to stop, or calls would come and go with each page.
        least = space.floor // 16 if space and before == Level.FULL else _ROW_BYTES
        if writes_fail or largest <= least:
            level, largest = Level.FULL, 0
        else:
            level = Level.LOW if space and space.is_low else Level.OK
        self._largest_write = largest
        self._largest_result = space.largest_result if space and not writes_fail else largest
        self.state = state = DiskState(level, space, writes_fail)
        if level != before:
            _log(state, before)
        return state


def _log(state: DiskState, before: Level) -> None:
    left = f" {state.space.room / 2**20:,.0f} MB is left." if state.space and state.space.is_low else ""
    again = " Calls are admitted again." if before == Level.FULL else ""
    if state.is_full:
        logger.error("%s%s New calls are refused until there is room.", state.cause, left)
    elif state.level == Level.LOW:
        logger.warning("%s%s%s Make room, or new calls will be refused.", state.cause, left, again)
    else:
        logger.info("The database has room again.%s", again)
