"""Calls, errors and latency over a period, laid out for `overview/_chart.html`."""

import math
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.http import HttpRequest

from toolhub.core.errors import InvalidInputError
from toolhub.store.queries.totals import PERIODS, Tally, combined, series
from toolhub.web.templatetags.formats import brief, duration
from toolhub.web.templatetags.ui import bars


class Chart(NamedTuple):
    """Bars as SVG paths, each with a darker part inside. Times are Unix seconds."""

    outer: str
    inner: str
    words: str  # a line for each bar
    length: int
    ceiling: str  # empty when there is nothing to draw
    start: int
    step: int

    @property
    def middle(self) -> int:
        return self.start + self.step * (self.length // 2)


def chosen_period(request: HttpRequest) -> str:
    period = request.GET.get("period", "hour")
    if period not in PERIODS:
        raise InvalidInputError(f"There is no period {period[:60]!r}. Choose from {', '.join(PERIODS)}.")
    return period


def traffic(tools: str | Collection[str], period: str, now: datetime) -> dict[str, Any]:
    """It reads the running totals, whatever the length of the history."""
    steps = series(tools, PERIODS[period], now)
    whole = combined(steps)
    return {
        "period": period,
        "whole": whole,
        "blocked": whole.calls - whole.ran,
        "failed_share": whole.calls and 100 * whole.failures / whole.calls,
        "p50": whole.percentile(0.5),
        "p95": whole.percentile(0.95),
        "p99": whole.percentile(0.99),
        "calls_chart": _chart(steps, _calls, brief),
        "errors_chart": _chart(steps, _errors, brief),
        "latency_chart": _chart(steps, _latency, duration),
    }


def _calls(step: Tally) -> tuple[float, float, str]:
    return step.calls, step.ran, f"{step.calls:,} calls, of which {step.ran:,} ran"


def _errors(step: Tally) -> tuple[float, float, str]:
    return step.failures, step.failures, f"{step.failures:,} failed"


def _latency(step: Tally) -> tuple[float, float, str]:
    slow, usual = step.percentile(0.95), step.percentile(0.5)
    return slow or 0, usual or 0, f"half within {duration(usual)}, 95% within {duration(slow)}"


def _chart(
    steps: Sequence[Tally], read: Callable[[Tally], tuple[float, float, str]], label: Callable[[float], str]
) -> Chart:
    outer, inner, words = zip(*map(read, steps), strict=True)
    ceiling = _round_up(max(outer))
    return Chart(
        outer=bars(outer, ceiling, 100),
        inner=bars(inner, ceiling, 100),
        words="\n".join(words),
        length=len(steps),
        ceiling=label(ceiling) if ceiling else "",
        start=steps[0].start,
        step=steps[1].start - steps[0].start,
    )


def _round_up(value: float) -> float:
    if not value:
        return 0
    unit = 10.0 ** math.floor(math.log10(value))
    return next(unit * times for times in (1, 2, 3, 4, 5, 6, 8, 10) if unit * times >= value)
