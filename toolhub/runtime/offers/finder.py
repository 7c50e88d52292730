"""The search index, kept in step with the catalog. It is built at the first search."""

import threading
from collections.abc import Mapping

from toolhub.core.policy.catalog import ToolEntry
from toolhub.core.search.index import Index
from toolhub.core.search.texts import texts_of
from toolhub.runtime.database import Database
from toolhub.runtime.offers.pacing import paced


class Finder:
    """Its methods may wait for the index, so the event loop must not call them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._index = Index()
        self._indexed: Mapping[str, ToolEntry] = {}
        self._lock = threading.RLock()

    @property
    def is_current(self) -> bool:
        return self._indexed is self._database.catalog.tools

    def catch_up(self) -> None:
        with self._lock:
            if self.is_current:
                return
            old, new = self._indexed, self._database.catalog.tools
            for name in paced(old.keys() - new.keys()):
                self._index.remove(name)
            for entry in paced([entry for name, entry in new.items() if old.get(name) is not entry]):
                self._index.put(entry.name, texts_of(entry))
            self._indexed = new

    def ranked(self, query: str, among: frozenset[str], limit: int) -> list[str]:
        with self._lock:
            self.catch_up()
            return self._index.ranked(query, among, limit)

    def with_every_term(self, query: str, among: frozenset[str]) -> frozenset[str]:
        with self._lock:
            self.catch_up()
            return self._index.with_every_term(query, among)
