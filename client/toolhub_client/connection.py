"""Takes the protocol's steps, on HTTP connections that belong to this process and this event loop."""

import os
import threading
import time
import weakref
from collections.abc import AsyncGenerator
from typing import Any, TypeVar

import httpx2

from toolhub_client.settings import hub_key, hub_url
from toolhub_client.steps import CleanUp, Invoke, Send, Sleep, Step, Steps

T = TypeVar("T")

# Each waiting call keeps a connection, so a limit would let a full inbox hold up every other call.
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4)

_Keeper = AsyncGenerator[httpx2.AsyncClient, None]
_AsyncPools = dict[Any, tuple[httpx2.AsyncClient, _Keeper]]  # by event loop

# For the whole process, since a program may make a client for each request. By address and key.
_declarations: dict[tuple[str, int], dict[str, Any]] = {}


class _ThreadsPools(threading.local):
    """Frameworks' `run_sync` leaves a loop open in each thread. Its sockets must go when the thread does."""

    def __init__(self) -> None:
        self.pools: _AsyncPools = {}


class Connection:
    """asyncio is imported where it is used, since it would make importing the client a fifth slower."""

    def __init__(self, url: str | None, key: str | None, retry_seconds: float) -> None:
        self.url = hub_url(url)
        self.retry_seconds = retry_seconds
        self._headers = httpx2.Headers({"Authorization": f"Bearer {hub_key(key)}"})
        # The declaration of each tool that the hub last accepted.
        self.declared = _declarations.setdefault((self.url, hash(self._headers["Authorization"])), {})
        # By process id, so that a forked child never reads from its parent's socket.
        self._pools: dict[int, httpx2.Client] = {}
        self._thread = _ThreadsPools()
        weakref.finalize(self, _close_pool, self._pools)

    def __deepcopy__(self, memo: object) -> "Connection":
        """Frameworks copy what they are given, and sockets cannot be copied."""
        return self

    def run(self, steps: Steps[T]) -> T:
        value: Any = None
        error: BaseException | None = None
        tools_own_stop = None
        while True:
            try:
                step = steps.send(value) if error is None else steps.throw(error)
            except StopIteration as end:
                result: T = end.value
                return result
            except RuntimeError as raised:
                # A StopIteration cannot leave a generator as it is.
                if tools_own_stop and raised.__cause__ is tools_own_stop:
                    raise tools_own_stop from None
                raise
            try:
                value, error = self._take(step), None
            except StopIteration as raised:
                error = tools_own_stop = raised
            except BaseException as raised:
                error = raised

    async def arun(self, steps: Steps[T]) -> T:
        value: Any = None
        error: BaseException | None = None
        while True:
            try:
                step = steps.send(value) if error is None else steps.throw(error)
            except StopIteration as end:
                result: T = end.value
                return result
            try:
                value, error = await self._atake(step), None
            except BaseException as raised:
                error = raised

    def close(self) -> None:
        _close_pool(self._pools)

    async def aclose(self) -> None:
        import asyncio

        self.close()
        if kept := self._thread.pools.get(asyncio.get_running_loop()):
            await kept[1].aclose()

    def _take(self, step: Step) -> Any:
        match step:
            case Send(method, url, content, headers, timeout):
                return self._pool().request(method, url, content=content, headers=headers, timeout=timeout)
            case Sleep(seconds):
                return time.sleep(seconds)
            case Invoke(tool):
                return tool()
            case CleanUp(steps):
                return self.run(steps)

    async def _atake(self, step: Step) -> Any:
        import asyncio

        match step:
            case Send(method, url, content, headers, timeout):
                pool = await self._async_pool(asyncio.get_running_loop())
                return await pool.request(method, url, content=content, headers=headers, timeout=timeout)
            case Sleep(seconds):
                return await asyncio.sleep(seconds)
            case Invoke(tool):
                return await tool()
            case CleanUp(steps):
                # A thread outlasts a second cancellation, and `asyncio.run` waits for it.
                return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self.run, steps))

    def _pool(self) -> httpx2.Client:
        process = os.getpid()
        if pool := self._pools.get(process):
            return pool
        return self._pools.setdefault(process, httpx2.Client(headers=self._headers, limits=_LIMITS))

    async def _async_pool(self, loop: Any) -> httpx2.AsyncClient:
        pools = self._thread.pools
        if loop not in pools:
            for closed in [other for other in pools if other.is_closed()]:
                del pools[closed]  # it was closed by hand, with its generators left open
            keeper = _keep_async_pool(pools, loop, self._headers)
            pools[loop] = await anext(keeper), keeper
        return pools[loop][0]


def _close_pool(pools: dict[int, httpx2.Client]) -> None:
    if pool := pools.pop(os.getpid(), None):
        pool.close()


async def _keep_async_pool(pools: _AsyncPools, loop: Any, headers: httpx2.Headers) -> _Keeper:
    """A loop closes its async generators as it ends, which is the only notice that it gives."""
    pool = httpx2.AsyncClient(headers=headers, limits=_LIMITS)
    try:
        yield pool
    finally:
        pools.pop(loop, None)
        await pool.aclose()
