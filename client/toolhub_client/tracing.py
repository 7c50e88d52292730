"""Joining the program's trace, if it uses OpenTelemetry. If it does not, nothing is imported."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from toolhub_client.variables import set_to

# The hub's span for the call whose tool is running. It nests calls in a program that traces nothing itself.
_running: ContextVar[Mapping[str, str] | None] = ContextVar("toolhub_trace", default=None)


def trace_headers() -> Mapping[str, str]:
    """The current span's `traceparent` and `tracestate`. Baggage is not sent."""
    headers: dict[str, str] = {}
    if propagator := _propagator():
        propagator.inject(headers)
    return headers or _running.get() or {}


@contextmanager
def under_call(entries: Mapping[str, str] | None) -> Iterator[None]:
    """Make the hub's span for a call the current one, so that the tool's own spans nest under it."""
    with ExitStack() as stack:
        if entries:
            stack.enter_context(set_to(_running, entries))
            if propagator := _propagator():
                context = sys.modules["opentelemetry.context"]
                stack.callback(
                    context.detach, context.attach(propagator.extract(entries, context.get_current()))
                )
        yield


def _propagator() -> Any:
    if "opentelemetry.trace" not in sys.modules:
        return None
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()
