"""Bringing upstreams into a server or a script."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from toolhub.core.tools.tool import Tool
from toolhub.runtime.hub import Hub
from toolhub.runtime.upstreams.pool import Pool

_pools: dict[Hub, Pool] = {}
_lock = threading.Lock()


def pool_of(hub: Hub) -> Pool:
    with _lock:
        if hub not in _pools:
            hub.on_close(lambda: _pools.pop(hub))
            _pools[hub] = Pool(hub.database, hub.membership, hub.shared, hub.home)
            hub.on_close(_pools[hub].close_from_outside)
        return _pools[hub]


def load_upstreams(hub: Hub) -> dict[str, Tool]:
    """Provide every upstream's accepted tools here, and follow changes. A tool's first call connects."""
    pool_of(hub).definitions.load()
    return {
        name: loaded.tool
        for name, loaded in hub.registry.loaded.copy().items()
        if loaded.provider.startswith("upstream:")
    }


def catch_up(hub: Hub) -> None:
    """Apply every change now, if this process provides upstreams at all."""
    if pool := _pools.get(hub):
        pool.definitions.load()


@asynccontextmanager
async def serve(hub: Hub) -> AsyncIterator[None]:
    pool = pool_of(hub)
    try:
        await asyncio.to_thread(pool.definitions.load)
        pool.poke()  # connections are made behind the start, so a dead upstream delays nothing
        yield
    finally:
        await pool.close()
