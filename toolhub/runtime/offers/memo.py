"""Results that threads share: whoever asks first builds one, and the others wait for it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
_ENTRY_SIZE = 400  # beside its result


class _Building:
    """A lock that lasts as long as someone holds or awaits it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()


class Memo(Generic[T]):
    """Each key has one result, of its latest `version`. Past `capacity`, the least recently used go."""

    def __init__(self, capacity: int, size_of: Callable[[T], int]) -> None:
        self.builds = 0
        self.size = 0
        self._capacity = capacity
        self._size_of = size_of
        self._results: OrderedDict[Hashable, tuple[object, T, int]] = OrderedDict()
        self._building = WeakValueDictionary[Hashable, _Building]()
        self._lock = threading.Lock()

    def peek(self, key: Hashable, version: object) -> T | None:
        """It never waits for a build, so the event loop may call it."""
        with self._lock:
            known = self._results.get(key)
            if known is None or known[0] != version:
                return None
            self._results.move_to_end(key)
            return known[1]

    def get(self, key: Hashable, version: object, build: Callable[[], T]) -> T:
        with self._lock:
            building = self._building.setdefault(key, _Building())
        with building.lock:
            result = self.peek(key, version)
            if result is None:
                result = build()
                self._keep(key, version, result)
            return result

    def _keep(self, key: Hashable, version: object, result: T) -> None:
        size = self._size_of(result) + _ENTRY_SIZE
        with self._lock:
            if outdated := self._results.pop(key, None):
                self.size -= outdated[2]
            self._results[key] = (version, result, size)
            self.builds += 1
            self.size += size
            # The newest stays even if it is too large, or it would be built for every request.
            while self.size > self._capacity and len(self._results) > 1:
                self.size -= self._results.popitem(last=False)[1][2]
