"""Latency buckets, from which totals give percentiles without reading the calls."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

# The coarse buckets of /metrics: upper bounds in seconds. Totals store their indexes, so they never change.
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, math.inf)
# Each fine bucket ends a tenth above the last. Their numbers are stored too, and start past the coarse ones.
_FIRST_FINE, _LEAST_SECONDS, _GROWTH = 100, 1e-6, 1.1
UNTIMED = -1  # the bucket of a call whose length nobody knows
# A value within this factor of both ends of a fine bucket is as near to every call in it.
_REACH = math.sqrt(_GROWTH)


class Bin(NamedTuple):
    """The calls in one bucket."""

    calls: int
    fastest: float
    slowest: float

    def merged(self, other: "Bin") -> "Bin":
        return Bin(
            self.calls + other.calls, min(self.fastest, other.fastest), max(self.slowest, other.slowest)
        )

    def estimate(self, rank: int) -> float:
        """The duration of its `rank`th fastest call."""
        if rank in (1, self.calls):
            return self.fastest if rank == 1 else self.slowest
        even = self.fastest + (self.slowest - self.fastest) * (rank - 1) / (self.calls - 1)
        return min(max(even, self.slowest / _REACH), self.fastest * _REACH)


def bucket_of(seconds: float) -> int:
    return bisect_left(BOUNDS, seconds)


def fine_bucket_of(seconds: float) -> int:
    return _FIRST_FINE + math.ceil(math.log(max(seconds / _LEAST_SECONDS, 1), _GROWTH))


def percentile(bins: Iterable[Bin], fraction: float) -> float | None:
    """The seconds within which that share of the calls ended: to 5%, and never above the slowest."""
    ordered = sorted(bins, key=lambda each: each.fastest)
    rank = max(math.ceil(round(fraction * sum(each.calls for each in ordered), 6)), 1)
    for each in ordered:
        if rank <= each.calls:
            return each.estimate(rank)
        rank -= each.calls
    return None
