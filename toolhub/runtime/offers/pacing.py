"""Long loops on a thread, which must not slow the other threads."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
_SLICE_SECONDS = 0.0004
_PAUSE_SECONDS = 0.00001


def paced(items: Iterable[T]) -> Iterator[T]:
    """Hand the GIL over often. Python waits milliseconds, and a call needs it back dozens of times."""
    until = time.perf_counter() + _SLICE_SECONDS
    for item in items:
        yield item
        if time.perf_counter() > until:
            time.sleep(_PAUSE_SECONDS)
            until = time.perf_counter() + _SLICE_SECONDS
