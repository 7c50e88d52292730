"""A server's plugins: loaded at the start, kept in step with their files, and cleaned up at the end."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from toolhub.core.errors import UnavailableError
from toolhub.core.history.events import Event
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins.discovery import stamps
from toolhub.runtime.plugins.loader import Loader
from toolhub.store.queries.plugins import SYNC_EVENTS

logger = logging.getLogger(__name__)
POLL_SECONDS = 0.2
_SETTLE_SECONDS = 0.05
_RETRY_SECONDS = 2
_loaders: dict[Hub, Loader] = {}
_lock = threading.Lock()


def loader_of(hub: Hub) -> Loader:
    """Made at its first use, so that a script without plugins does not pay for them."""
    with _lock:
        if hub not in _loaders:
            _loaders[hub] = Loader(hub.database, hub.membership, hub.shared, hub.home, hub.calls.active)
            hub.on_close(lambda: _loaders.pop(hub).close())
        return _loaders[hub]


@asynccontextmanager
async def serve(hub: Hub) -> AsyncIterator[None]:
    loader = loader_of(hub)
    loader.use_defaults()
    watcher = Watcher(loader)
    unsubscribe = hub.feed.subscribe(watcher.hear)
    try:
        await asyncio.to_thread(loader.sync_at_start)
        threading.Thread(target=watcher.run, name="toolhub-plugin-watcher", daemon=True).start()
        yield
    finally:
        unsubscribe()
        watcher.stop()
        await asyncio.to_thread(loader.close)


class Watcher:
    """Polls, since file events miss folders that do not exist yet, swapped links and many mounted volumes."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._seen: dict[Path, tuple[int, ...]] | None = None
        self._asked = threading.Event()
        self._stopped = threading.Event()

    def hear(self, events: list[Event]) -> None:
        if any(event.kind in SYNC_EVENTS for event in events):
            self._asked.set()

    def stop(self) -> None:
        self._stopped.set()
        self._asked.set()

    def run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._look()
            except Exception as error:
                logger.warning(
                    "Plugins could not be reloaded. %s",
                    error,
                    exc_info=not isinstance(error, UnavailableError),
                )
                self._stopped.wait(_RETRY_SECONDS)
                self._seen = None

    def _look(self) -> None:
        asked = self._asked.wait(POLL_SECONDS)
        if asked:  # otherwise a request that came just after the wait ran out would be lost
            self._asked.clear()
        found = stamps(self._loader.paths)
        if found != self._seen:
            # An editor saves in several steps; look again until they are over.
            self._stopped.wait(_SETTLE_SECONDS)
            if found != stamps(self._loader.paths) and not asked:
                return
        if (asked or found != self._seen or self._loader.can_go_on) and not self._stopped.is_set():
            self._seen = found
            self._loader.sync_once()
