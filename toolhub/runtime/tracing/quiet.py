"""OpenTelemetry logs each retry, each dropped span and each odd header. Toolhub's own uses stay quiet."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOGGERS = (
    "opentelemetry.exporter.otlp.proto.http.trace_exporter",
    "opentelemetry.sdk._shared_internal",
    "opentelemetry.trace.propagation.tracecontext",
    "opentelemetry.trace.span",
    "opentelemetry.util.re",
)
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("toolhub_otel_listener", default=None)


@contextmanager
def quietly(hear: Callable[[str], None] = lambda line: None) -> Iterator[None]:
    """Give `hear` the warnings that would be logged in this block. A script's own provider logs as ever."""
    token = _listener.set(hear)
    try:
        yield
    finally:
        _listener.reset(token)


def _is_for_the_log(record: logging.LogRecord) -> bool:
    if (hear := _listener.get()) and record.levelno >= logging.WARNING:
        hear(record.getMessage())
    return hear is None


for _name in _LOGGERS:
    logging.getLogger(_name).addFilter(_is_for_the_log)
