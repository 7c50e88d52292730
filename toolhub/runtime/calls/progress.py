"""Passing a running tool's progress to those who wait for it."""

import asyncio
import inspect
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from toolhub.runtime.calls.request import OnProgress


class Progress:
    def __init__(self) -> None:
        self._listeners: dict[str, list[tuple[OnProgress, asyncio.AbstractEventLoop]]] = {}

    @contextmanager
    def hearing(self, call_id: str, listener: OnProgress | None) -> Iterator[None]:
        if listener is None:
            yield
            return
        entry = (listener, asyncio.get_running_loop())
        self._listeners[call_id] = [*self._listeners.get(call_id, ()), entry]
        try:
            yield
        finally:
            if others := [each for each in self._listeners.pop(call_id, ()) if each is not entry]:
                self._listeners[call_id] = others

    async def report(self, call_id: str, done: float, total: float | None) -> None:
        for listener, loop in self._listeners.get(call_id, ()):
            # A caller that has gone, or does not read, must not hold the tool up.
            with suppress(Exception):
                sending = asyncio.run_coroutine_threadsafe(_tell(listener, done, total), loop)
                await asyncio.wait_for(asyncio.wrap_future(sending), 1)


async def _tell(listener: OnProgress, done: float, total: float | None) -> None:
    if inspect.isawaitable(sending := listener(done, total)):
        await sending
