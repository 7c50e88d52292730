"""The SDK as the variables ask for it. A collector's trouble reaches neither calls, the log nor the exit."""

import logging
import sys
import threading
import time
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from opentelemetry import trace as api
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExportResult

from toolhub.core.errors import SetupFailedError
from toolhub.runtime.tracing import variables
from toolhub.runtime.tracing.quiet import quietly
from toolhub.runtime.tracing.spans import HubProvider

logger = logging.getLogger(__name__)

_CLOSING_SECONDS = 2
_WARNING_SECONDS = 600


class ExportingProvider(HubProvider):
    def __init__(self) -> None:
        super().__init__(resource=_resource(), shutdown_on_exit=False)
        self._trouble = _Trouble()
        for name in sorted(variables.exporters(), reverse=True):  # first OTLP, which may be refused
            self.add_span_processor(_Queue(name, self._trouble))
        self._closing = threading.Event()
        # Started now, since Python 3.12 starts no thread at exit.
        threading.Thread(target=self._send_the_last, name="toolhub-last-spans", daemon=True).start()

    def get_tracer(self, instrumenting_module_name: str, *given: Any, **named: Any) -> api.Tracer:
        """The MCP SDK would trace each health check of an upstream, and quote its errors."""
        if instrumenting_module_name == "mcp-python-sdk":
            return api.NoOpTracer()
        return super().get_tracer(instrumenting_module_name, *given, **named)

    def become_global(self) -> None:
        if isinstance(api.get_tracer_provider(), api.ProxyTracerProvider):
            api.set_tracer_provider(self)

    def close(self) -> None:
        """Send what is queued, unless the collector fails or takes long. The SDK would wait for 30 s."""
        self._trouble.ends_the_wait.clear()
        self._closing.set()
        if not self._trouble.ends_the_wait.wait(_CLOSING_SECONDS):
            self._trouble.hear(f"The collector did not take the last ones within {_CLOSING_SECONDS} s.")

    def _send_the_last(self) -> None:
        self._closing.wait()
        self.shutdown()
        self._trouble.ends_the_wait.set()


class _Trouble:
    """Tells of the collector's faults, now and then."""

    def __init__(self) -> None:
        self.ends_the_wait = threading.Event()
        self._quiet_until = 0.0

    def hear(self, cause: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + _WARNING_SECONDS
            logger.warning("Spans may be lost, but calls are not affected. %s", cause)
        self.ends_the_wait.set()


class _Queue(BatchSpanProcessor):
    """Bounded, and sent from a thread of its own."""

    def __init__(self, exporter: str, trouble: _Trouble) -> None:
        super().__init__(_Otlp(trouble) if exporter == "otlp" else ConsoleSpanExporter(out=sys.stderr))
        self._trouble = trouble

    def on_end(self, span: ReadableSpan) -> None:
        with quietly(self._trouble.hear):
            super().on_end(span)


class _Otlp(OTLPSpanExporter):
    def __init__(self, trouble: _Trouble) -> None:
        faults: list[str] = []
        with quietly(faults.append):
            super().__init__(variables.otlp_endpoint())
        if faults:  # the SDK's own words would quote the header, with its secret
            raise SetupFailedError("OTEL_EXPORTER_OTLP_HEADERS must look like name=value,name=value.")
        self._trouble = trouble

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        with quietly(self._trouble.hear):
            return super().export(spans)


def _resource() -> Resource:
    resource = Resource.create()
    if str(resource.attributes["service.name"]).startswith("unknown_service"):
        return resource.merge(Resource({"service.name": "toolhub", "service.version": version("toolhub")}))
    return resource
