"""Bringing upstreams into a server or a script."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from toolhub.core.tools.tool import Tool
from toolhub.runtime.upstreams.pool import Pool

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

_pools: dict["Hub", Pool] = {}
_lock = threading.Lock()


def pool_of(hub: "Hub") -> Pool:
    with _lock:
        if hub not in _pools:
            hub.on_close(lambda: _pools.pop(hub))
            _pools[hub] = Pool(hub)
        return _pools[hub]


def load_upstreams(hub: "Hub") -> dict[str, Tool]:
    """Provide every upstream's accepted tools here, and follow changes. A tool's first call connects."""
    pool_of(hub).shelf.load()
    return {
        name: held.tool
        for name, held in hub.registry.held.copy().items()
        if held.provider.startswith("upstream:")
    }


def catch_up(hub: "Hub") -> None:
    """Apply every change now, if this process provides upstreams at all."""
    if pool := _pools.get(hub):
        pool.shelf.load()


@asynccontextmanager
async def serve(hub: "Hub") -> AsyncIterator[None]:
    pool = pool_of(hub)
    try:
        await asyncio.to_thread(pool.shelf.load)
        pool.poke()  # connections are made behind the start, so a dead upstream delays nothing
        yield
    finally:
        await pool.close()
