"""The spans of a call. Nothing here reads an argument, a result or a message."""

from collections.abc import Sequence
from contextvars import ContextVar
from datetime import datetime
from importlib.metadata import version
from typing import cast

from opentelemetry.context import Context
from opentelemetry.sdk.trace import Tracer, TracerProvider
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON, Decision
from opentelemetry.trace import (
    INVALID_SPAN_CONTEXT,
    SpanContext,
    SpanKind,
    StatusCode,
    TraceFlags,
    get_tracer_provider,
)

from toolhub.core.history.status import Status
from toolhub.runtime.tracing.contexts import CallTrace, parent_of, under
from toolhub.store.models import Call

_OPERATION = "execute_tool"
_UNAPPROVED = (Status.DENIED, Status.EXPIRED, Status.CANCELLED)
_chosen: ContextVar[tuple[int, int]] = ContextVar("toolhub_span_ids")


class HubProvider(TracerProvider):
    """One that a hub has made, and that ends with it."""


def programs_provider() -> TracerProvider | None:
    """That of the script that embeds the hub, or of one of its plugins."""
    provider = get_tracer_provider()
    return (
        provider if isinstance(provider, TracerProvider) and not isinstance(provider, HubProvider) else None
    )


class _ChosenIds(RandomIdGenerator):
    def generate_trace_id(self) -> int:
        return _chosen.get()[0]

    def generate_span_id(self) -> int:
        return _chosen.get()[1]


class Spans:
    def __init__(self, provider: TracerProvider) -> None:
        self._ids = provider.id_generator
        self._sampler = provider.sampler
        # A span is made at its call's end. Its ids and its sampling were settled at the start.
        self._tracer = cast(Tracer, provider.get_tracer("toolhub", version("toolhub")))
        self._tracer.id_generator = _ChosenIds()
        self._tracer.sampler = ALWAYS_ON

    def begin(self, call: Call, sent: Sequence[tuple[object, object]], calling: str | None) -> str:
        parent = parent_of(sent, calling)
        trace_id = parent.trace_id if parent.is_valid else self._ids.generate_trace_id()
        sampling = self._sampler.should_sample(
            under(parent), trace_id, f"{_OPERATION} {call.tool}", SpanKind.INTERNAL, _named(call, call.tool)
        )
        is_sampled = sampling.decision is Decision.RECORD_AND_SAMPLE
        flags = TraceFlags(parent.trace_flags & TraceFlags.RANDOM_TRACE_ID | is_sampled)
        span = SpanContext(trace_id, self._ids.generate_span_id(), False, flags, parent.trace_state)
        return CallTrace(span, parent if parent.is_valid else None).stored

    def send(self, call: Call, stored: str, *, is_known: bool) -> None:
        """A running tool's request for approval has its call's `trace`, and is only a wait."""
        span, parent = CallTrace.read(stored)
        if not span.trace_flags.sampled:
            return
        if call.held_by or call.action:
            ids = (span.trace_id, self._ids.generate_span_id())
            self._make("wait_for_approval", ids, span, call, call.started_at or call.ended_at, _wait(call))
        if not call.action:
            # A made-up name could be anything, a secret included.
            name, tool = (f"{_OPERATION} {call.tool}", call.tool) if is_known else (_OPERATION, "_OTHER")
            attributes = _named(call, tool) | _execution(call)
            self._make(name, (span.trace_id, span.span_id), parent, call, call.ended_at, attributes)

    def _make(
        self,
        name: str,
        ids: tuple[int, int],
        parent: SpanContext | None,
        call: Call,
        end: datetime | None,
        attributes: dict[str, str],
    ) -> None:
        _chosen.set(ids)
        context = under(parent or INVALID_SPAN_CONTEXT, Context())
        start = call.created_at
        span = self._tracer.start_span(name, context, attributes=attributes, start_time=_nanoseconds(start))
        if "error.type" in attributes:
            span.set_status(StatusCode.ERROR)
        span.end(_nanoseconds(max(end or start, start)))  # they may be by two machines' clocks


def _named(call: Call, tool: str) -> dict[str, str]:
    """What the conventions have a sampler told."""
    return {
        "gen_ai.operation.name": _OPERATION,
        "gen_ai.tool.name": tool,
        "gen_ai.tool.type": "function" if call.app else "extension",
        "gen_ai.agent.name": call.caller,
    }


def _execution(call: Call) -> dict[str, str]:
    attributes = {
        "gen_ai.tool.call.id": call.id,
        "gen_ai.conversation.id": call.run_id,
        "error.type": call.error_code,
        "toolhub.status": call.status,
        "toolhub.door": call.door,
        "toolhub.namespace": call.namespace,
        "toolhub.refused_by": call.refused_by,
    }
    return {name: str(value) for name, value in attributes.items() if value}


def _wait(call: Call) -> dict[str, str]:
    is_unapproved = call.status in _UNAPPROVED and not call.started_at
    return {
        "toolhub.approval.outcome": str(call.status) if is_unapproved else "approved",
        "toolhub.held_by": call.held_by or "tool",
    }


def _nanoseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1_000_000) * 1000
