"""Latency buckets, from which totals give percentiles without reading the calls."""

import math
from bisect import bisect_left
from collections.abc import Mapping

# Upper bounds in seconds. Stored totals refer to them by index, so they never change.
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, math.inf)


def bucket_of(seconds: float) -> int:
    return bisect_left(BOUNDS, seconds)


def percentile(counts: Mapping[int, int], fraction: float) -> float | None:
    """An estimate in seconds, interpolated within its bucket."""
    remaining = fraction * sum(counts.values())
    for bucket, count in sorted(counts.items()):
        if count and remaining <= count:
            low, high = BOUNDS[bucket - 1] if bucket else 0, BOUNDS[bucket]
            return low if math.isinf(high) else low + (high - low) * remaining / count
        remaining -= count
    return None
