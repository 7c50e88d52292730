"""Sharing a server's time between callers. One caller's costly requests go one at a time.

A turn runs from reading a request until its call is admitted, so it never covers a tool's run or a wait.
An ordinary request takes none.
"""

import asyncio
import math
from asyncio import sleep
from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from time import monotonic
from typing import Self

COSTLY_SECONDS = 0.01
_SHARE = 1 / 4  # of the time, for a caller's costly turns while others are about
_FREE_READS = 3  # open at once; any more take turns
_CREDIT_SECONDS = 1.0  # of work, so that one large call does not delay the next
_OTHERS_LINGER_SECONDS = 2.0
_LONGEST_TURN_SECONDS = 30.0
_LONGEST_REST_SECONDS = 10.0

_current: ContextVar["Turn | None"] = ContextVar("turn", default=None)


@dataclass
class _Line:
    """One caller's requests."""

    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    open_reads: int = 0
    costly_until: float = -math.inf
    rests_until: float = -math.inf

    def charge(self, cost: float) -> None:
        if cost > COSTLY_SECONDS:
            began = (ended := monotonic()) - cost
            since = min(max(self.rests_until, began - _CREDIT_SECONDS / _SHARE), began)
            self.rests_until = min(since + cost / _SHARE, ended + _LONGEST_REST_SECONDS)


class Turns:
    def __init__(self) -> None:
        self._lines: dict[str, _Line] = defaultdict(_Line)
        self._last_caller = ""
        self._last_at = self._other_at = -math.inf  # the second is of the last caller but that one

    def note_request(self, caller_id: str) -> None:
        if caller_id != self._last_caller:
            self._last_caller = caller_id
            self._other_at = self._last_at
        self._last_at = monotonic()

    def note_costly(self, caller_id: str, seconds: float) -> None:
        """For this long, the caller's calls take turns however small they are."""
        line = self._lines[caller_id]
        line.costly_until = max(line.costly_until, monotonic() + seconds)

    def turn(self, caller_id: str, *, may_call: bool = False, reads: bool = False) -> "Turn":
        """For one request at a door. It is not taken yet."""
        self.note_request(caller_id)
        line = self._lines[caller_id]
        is_due = may_call and line.costly_until > monotonic()
        is_due |= reads and line.open_reads >= _FREE_READS
        return Turn(line, lambda: self._are_others_about(caller_id), is_due, reads)

    def _are_others_about(self, caller_id: str) -> bool:
        last_at = self._other_at if caller_id == self._last_caller else self._last_at
        return monotonic() - last_at < _OTHERS_LINGER_SECONDS


@dataclass
class Turn:
    _line: _Line
    _are_others_about: Callable[[], bool]
    is_due: bool  # whatever the request's size
    _reads: bool
    cost: float | None = None  # seconds of work, where that is known better than by the clock
    has_waited: bool = False
    kept_by: set[object] = field(default_factory=set)  # its calls that are still being judged
    _began: float | None = None
    _limit: asyncio.TimerHandle | None = None  # set while the turn is held

    def __enter__(self) -> Self:
        _current.set(self)
        self._line.open_reads += self._reads
        return self

    def __exit__(self, *raised: object) -> None:
        self._line.open_reads -= self._reads
        self.end()

    async def take(self, seconds: float) -> None:
        """Wait for the turn, and hold it for at most this long. If it is held already, start that anew."""
        if self._limit:
            self._limit.cancel()
        else:
            self.has_waited |= self._line.lock.locked()
            await self._line.lock.acquire()
            try:
                while (rest := self._line.rests_until - monotonic()) > 0 and self._are_others_about():
                    self.has_waited = True
                    await sleep(min(rest, _OTHERS_LINGER_SECONDS))
            except asyncio.CancelledError:
                self._line.lock.release()
                raise
        self._limit = asyncio.get_running_loop().call_later(seconds, self._release)

    async def begin_work(self) -> None:
        """Take the turn. The time from here to its end counts toward the caller's share."""
        await self.take(_LONGEST_TURN_SECONDS)
        self._began = monotonic()

    def end(self) -> None:
        if not self.kept_by:
            self._release()

    def _release(self) -> None:
        if self._limit:
            self._limit.cancel()
            if self._began:
                self._line.charge(monotonic() - self._began if self.cost is None else self.cost)
            self._limit = self._began = None
            self._line.lock.release()


def keep_turn() -> Callable[[], None]:
    """Hold the request's turn, even if its client leaves, until a call's task calls what this gives."""
    turn, token = _current.get(), object()
    if turn:
        turn.kept_by.add(token)

    def let_go() -> None:
        _current.set(None)  # the calls that its tool makes are no part of the request
        if turn and token in turn.kept_by:
            turn.kept_by.remove(token)
            turn.end()

    return let_go


def end_turn() -> None:
    """End the turn of the request that is being served, if it holds one."""
    if turn := _current.get():
        turn.end()
