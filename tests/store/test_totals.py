"""Percentiles from the running totals."""

import math
import random

import pytest
from django.utils import timezone

from toolhub.core.history.latency import bucket_of
from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import CallTotal
from toolhub.store.queries.totals import PERIODS, lifetime
from toolhub.web.charts import traffic

chance = random.Random(1)
MIXES = {
    "equal": [1.1] * 3,
    "one": [0.0004],
    "two far apart": [0.002] * 96 + [4000] * 4,
    "crowded at a bucket's edges": [1.0] * 49 + [1.09] * 2 + [0.995] * 49,
    "spread": [chance.lognormvariate(-2, 3) for _ in range(2000)],
}


def record(hub, durations):
    """In several commits, so that rows are both made and added to."""
    for part in (durations[::3], durations[1::3], durations[2::3]):
        hub.commit(SYSTEM, lambda tx, part=part: [tx.count("work", "succeeded", each) for each in part])


@pytest.mark.parametrize("mix", MIXES)
def test_percentiles_are_within_a_twentieth_and_never_above_the_slowest(hub, mix):
    durations = MIXES[mix]
    record(hub, durations)
    hub.commit(SYSTEM, lambda tx: tx.count("work", "refused"))
    for period in PERIODS:
        figures = traffic("work", period, timezone.now())
        for share in (50, 95, 99):
            true = sorted(durations)[math.ceil(share * len(durations) / 100) - 1]
            assert figures[f"p{share}"] == pytest.approx(true, rel=0.05)
            assert figures[f"p{share}"] <= max(durations)


def test_totals_of_an_earlier_release_count_with_their_mean(hub):
    start = int(timezone.now().timestamp()) // 60 * 60
    old = {"bucket": bucket_of(1.1), "count": 3, "seconds": 3.3}
    CallTotal.objects.create(tool="work", span=60, start=start, status="succeeded", **old)
    record(hub, [0.01, 9])
    figures = traffic("work", "hour", timezone.now())
    assert (figures["p50"], figures["p99"]) == (pytest.approx(1.1), 9)


def test_the_totals_of_all_time_keep_the_buckets_of_metrics(hub):
    record(hub, [1, 1.1, 2.5, 2.6])
    assert lifetime()["work"].buckets == {9: 1, 10: 2, 11: 1}
