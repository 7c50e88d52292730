"""Users' listeners. One that raises harms neither the change nor the others."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from toolhub.core.errors import InvalidInputError, suggestion
from toolhub.core.history.events import Event
from toolhub.core.history.kinds import EventKind

logger = logging.getLogger(__name__)

Listener = Callable[[Event], object]
Loop = asyncio.AbstractEventLoop
KINDS = (
    EventKind.TOOL_REGISTERED,
    EventKind.TOOL_UNREGISTERED,
    EventKind.TOOL_ENABLED,
    EventKind.TOOL_DISABLED,
    EventKind.TOOL_CHANGED,
    EventKind.TOOL_EXECUTED,
    EventKind.NAMESPACE_ENABLED,
    EventKind.NAMESPACE_DISABLED,
    EventKind.APPROVAL_REQUESTED,
    EventKind.APPROVAL_DECIDED,
    EventKind.BREAKER_OPENED,
    EventKind.BREAKER_HALF_OPEN,
    EventKind.BREAKER_CLOSED,
)


def running_loop() -> Loop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class Listeners:
    def __init__(self, home_loop: Callable[[], Loop]) -> None:
        self._home_loop = home_loop
        # Each with the loop on which it was added, where an async listener's queues and clients live.
        self._by_kind: dict[str, list[tuple[Listener, Loop | None]]] = {kind: [] for kind in KINDS}

    def __contains__(self, kind: str) -> bool:
        return bool(self._by_kind.get(kind))

    def add(self, kind: str, listener: Listener) -> None:
        if not callable(listener):
            raise InvalidInputError(f"A listener is a function, not {listener!r}.")
        self.remove(kind, listener)
        self._by_kind[kind].append((listener, running_loop()))

    def remove(self, kind: str, listener: Listener) -> None:
        if kind not in KINDS:
            hint = suggestion(kind, map(str, KINDS)) or f" The events are {', '.join(KINDS)}."
            raise InvalidInputError(f"There is no event {kind!r}.{hint}")
        for entry in self._by_kind[kind].copy():
            if entry[0] == listener:
                self._by_kind[kind].remove(entry)

    def emit(self, event: Event) -> None:
        for listener, loop in list(self._by_kind.get(event.kind, ())):
            try:
                if inspect.isawaitable(pending := listener(event)):
                    home = loop if loop and loop.is_running() else running_loop() or self._home_loop()
                    asyncio.run_coroutine_threadsafe(_finish(pending, event), home)
            except (Exception, SystemExit, asyncio.CancelledError):
                logger.exception("A listener for %s failed.", event.kind)


async def _finish(pending: Awaitable[Any], event: Event) -> None:
    try:
        await pending
    except (Exception, SystemExit):
        logger.exception("A listener for %s failed.", event.kind)
