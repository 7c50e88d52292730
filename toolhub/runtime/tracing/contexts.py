"""W3C trace context: read from a caller, kept on a call's row, and passed on. Baggage is never touched."""

from collections.abc import Sequence
from typing import NamedTuple, Self, TypeGuard

from opentelemetry.context import Context, attach
from opentelemetry.trace import (
    NonRecordingSpan,
    SpanContext,
    TraceFlags,
    TraceState,
    get_current_span,
    set_span_in_context,
)
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from toolhub.runtime.tracing.quiet import quietly

_W3C = TraceContextTextMapPropagator()
_LONGEST = 1024  # of either header; W3C asks that 512 characters be passed on


class CallTrace(NamedTuple):
    """A call's place in its trace."""

    span: SpanContext
    parent: SpanContext | None

    @property
    def stored(self) -> str:
        span, parent = self
        above = (parent.span_id, parent.is_remote) if parent else (0, False)
        numbers = (span.trace_id, span.span_id, span.trace_flags, *above)
        return "-".join([*(f"{number:x}" for number in numbers), span.trace_state.to_header()])

    @classmethod
    def read(cls, stored: str) -> Self:
        *numbers, state = stored.split("-", 5)
        trace_id, span_id, flags, parent_id, is_remote = (int(number, 16) for number in numbers)
        span = SpanContext(
            trace_id, span_id, False, TraceFlags(flags), TraceState.from_header([state]) if state else None
        )
        parent = SpanContext(trace_id, parent_id, bool(is_remote), span.trace_flags, span.trace_state)
        return cls(span, parent if parent_id else None)


def parent_of(sent: Sequence[tuple[object, object]], calling: str | None) -> SpanContext:
    """The first valid context that was sent, or else the current span. It is invalid if there is none."""
    for traceparent, tracestate in sent:
        if _is_short_text(traceparent):
            state = {"tracestate": tracestate} if _is_short_text(tracestate) else {}
            with quietly():
                context = _W3C.extract({"traceparent": traceparent} | state)
            if (parent := get_current_span(context).get_span_context()).is_valid:
                return parent
    current = get_current_span().get_span_context()
    # A tool may call another from a thread of its own, where nothing is current.
    if calling and (span := CallTrace.read(calling).span).trace_id != current.trace_id:
        return span
    return current


def _is_short_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and len(value) <= _LONGEST


def under(span: SpanContext, context: Context | None = None) -> Context:
    return set_span_in_context(NonRecordingSpan(span), context)


def enter(stored: str) -> None:
    """Make a call's span the current one, for the rest of this task."""
    attach(under(CallTrace.read(stored).span))


def current_entries() -> dict[str, str]:
    """The `traceparent` and `tracestate` of the current span, if there is one."""
    entries: dict[str, str] = {}
    _W3C.inject(entries)
    return entries


def sampled_entries(stored: str) -> dict[str, str]:
    """Those of a call's span, if it will be sent."""
    entries: dict[str, str] = {}
    if (span := CallTrace.read(stored).span).trace_flags.sampled:
        _W3C.inject(entries, under(span))
    return entries
