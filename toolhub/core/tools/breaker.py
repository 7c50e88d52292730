"""Circuit breaker arithmetic. Times are Unix seconds."""

import dataclasses
from enum import StrEnum

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from toolhub.core.values.fields import Count, Flag, Seconds


class BreakerState(StrEnum):
    CLOSED = "closed"
    OPEN = "open"
    HALF_OPEN = "half-open"


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class BreakerConfig:
    """When a tool's breaker opens and closes. Times are seconds."""

    failure_threshold: Count = 3
    success_threshold: Count = 2
    reset_timeout: Seconds = 60
    window: Seconds = 300
    count_error_results: Flag = False


@dataclasses.dataclass(frozen=True)
class Circuit:
    """One breaker at one moment."""

    state: BreakerState = BreakerState.CLOSED
    failures: tuple[float, ...] = ()
    successes: int = 0
    retry_at: float | None = None

    def at(self, now: float) -> "Circuit":
        """An open circuit reads half-open as soon as its time is up."""
        if self.state == BreakerState.OPEN and self.retry_at is not None and now >= self.retry_at:
            return Circuit(BreakerState.HALF_OPEN, self.failures)
        return self

    def recent_failures(self, config: BreakerConfig, now: float) -> tuple[float, ...]:
        return tuple(moment for moment in self.failures if moment > now - config.window)

    def counted_failures(self, config: BreakerConfig, now: float) -> int:
        """Against the threshold: those within the window or, once it has tripped, those that opened it."""
        return len(self.recent_failures(config, now) if self.state == BreakerState.CLOSED else self.failures)

    def after_failure(self, config: BreakerConfig, now: float) -> "Circuit":
        failures = (*self.recent_failures(config, now), now)[-config.failure_threshold :]
        if self.state == BreakerState.CLOSED and len(failures) < config.failure_threshold:
            return Circuit(failures=failures)
        return Circuit(BreakerState.OPEN, failures, retry_at=now + config.reset_timeout)

    def after_success(self, config: BreakerConfig) -> "Circuit":
        if self.state != BreakerState.HALF_OPEN:
            return self
        if self.successes + 1 >= config.success_threshold:
            return Circuit()
        return dataclasses.replace(self, successes=self.successes + 1)
