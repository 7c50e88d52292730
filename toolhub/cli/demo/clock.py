"""A clock that is set into the past, so that history can be made by the code that makes the present."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone


class PastClock:
    """It runs as any clock does, and can skip forward as far as the present."""

    def __init__(self, ago: timedelta) -> None:
        self.ago = ago

    def skip(self, seconds: float) -> None:
        self.skip_to(self.ago - timedelta(seconds=seconds))

    def skip_to(self, ago: timedelta) -> None:
        self.ago = max(min(self.ago, ago), timedelta())

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For the whole process, which must not be serving yet. Calls' ids come from `time_ns`."""
        now, time_ns = timezone.now, time.time_ns
        with (
            patch.object(timezone, "now", lambda: now() - self.ago),
            patch.object(time, "time_ns", lambda: time_ns() - int(self.ago.total_seconds() * 1e9)),
        ):
            yield
