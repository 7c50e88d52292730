"""Daemon threads, which unlike an executor's never hold up the end of a script."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from django.db import connection

T = TypeVar("T")
_IDLE_SECONDS = 30
_current = threading.local()


class DaemonPool:
    """Up to `size` threads, started when needed and ended when idle."""

    def __init__(self, name: str, size: int) -> None:
        self._name = name
        self._size = size
        self._work: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._changed = threading.Condition()
        self._threads: set[threading.Thread] = set()
        self._idle = 0
        self._closed = False

    @property
    def is_current(self) -> bool:
        return getattr(_current, "pool", None) is self

    def submit(self, function: Callable[[], T]) -> Future[T]:
        future = Future[T]()
        with self._changed:
            self._work.append((function, future))
            if len(self._work) > self._idle and len(self._threads) < self._size:
                thread = threading.Thread(target=self._serve, name=self._name, daemon=True)
                self._threads.add(thread)
                thread.start()
            self._changed.notify()
        return future

    def close(self, wait: float = 0) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            threads = self._threads - {threading.current_thread()}
        for thread in threads if wait else ():
            thread.join(wait)

    def _serve(self) -> None:
        _current.pool = self
        while self._run_next():
            pass
        connection.close()

    def _run_next(self) -> bool:
        with self._changed:
            self._idle += 1
            self._changed.wait_for(lambda: self._work or self._closed, _IDLE_SECONDS)
            self._idle -= 1
            if not self._work:
                self._threads.discard(threading.current_thread())
                return False
            function, future = self._work.popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)
        return True


class LoopThread:
    """An event loop on a thread of its own."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="toolhub-loop", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        if threading.current_thread() is not self._thread:
            self._thread.join(2)

    def _run(self) -> None:
        self.loop.run_forever()
        if tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        self.loop.run_until_complete(self.loop.shutdown_asyncgens())
        self.loop.close()


class HomeLoop:
    """Where plugins' tools and hooks run: the server's loop in a server, otherwise a thread's."""

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._own: LoopThread | None = None
        self._lock = threading.Lock()

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            with self._lock:
                if self._loop is None:
                    self._own = LoopThread()
                    self._loop = self._own.loop
        return self._loop

    def adopt(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop

    def close(self) -> None:
        if self._own:
            self._own.close()


class WeakList(Generic[T]):
    """Objects that any thread may add and list, for as long as something else keeps them."""

    def __init__(self) -> None:
        self._items: WeakSet[T] = WeakSet()
        self._lock = threading.RLock()

    def add(self, item: T) -> None:
        with self._lock:
            self._items.add(item)

    def all(self) -> list[T]:
        with self._lock:
            return list(self._items)
