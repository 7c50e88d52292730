"""A breaker's figures."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from toolhub.core.history.status import Status
from toolhub.core.tools.breaker import BreakerConfig
from toolhub.store.models import Breaker
from toolhub.store.queries.totals import lifetime


class BreakerMetrics(dict[str, Any]):
    """Ready for JSON. Its entries can be read as attributes too."""

    state: str
    success_count: int
    failure_count: int
    rejected_count: int
    recent_failures: int
    counted_failures: int
    retry_after: float | None
    last_error: str | None

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def breaker_metrics(tool: str, config: BreakerConfig, now: datetime) -> BreakerMetrics:
    return all_breaker_metrics({tool: config}, now)[tool]


def all_breaker_metrics(configs: Mapping[str, BreakerConfig], now: datetime) -> dict[str, BreakerMetrics]:
    rows = {row.tool: row for row in Breaker.objects.filter(tool__in=configs)}
    tallies, moment, metrics = lifetime(configs), now.timestamp(), {}
    for tool, config in configs.items():
        row = rows.get(tool) or Breaker(tool=tool)
        circuit = row.circuit.at(moment)
        metrics[tool] = BreakerMetrics(
            state=circuit.state.value,
            success_count=tallies[tool].statuses[Status.SUCCEEDED],
            failure_count=row.failure_count,
            rejected_count=row.rejected_count,
            recent_failures=len(circuit.recent_failures(config, moment)),
            counted_failures=circuit.counted_failures(config, moment),
            retry_after=circuit.retry_at and circuit.retry_at - moment,
            last_error=row.last_error or None,
        )
    return metrics
