"""An OTLP receiver over HTTP, which reads the protobuf as a collector does."""

import os
from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.receivers import Receiver
from tests.support.waiting import wait_until


class Span(NamedTuple):
    name: str
    trace: str
    id: str
    parent: str
    attributes: dict
    service: str
    raw: object

    @property
    def failed(self):
        return self.raw.status.code == self.raw.status.STATUS_CODE_ERROR


class Caller:
    """The span of a caller, in a trace of its own."""

    def __init__(self, flags="01"):
        self.trace = os.urandom(16).hex()
        self.id = os.urandom(8).hex()
        self.traceparent = f"00-{self.trace}-{self.id}-{flags}"
        self.entries = {"traceparent": self.traceparent}


class Collector(Receiver):
    @property
    def env(self):
        return {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{self.host}", "OTEL_BSP_SCHEDULE_DELAY": "20"}

    @property
    def everything(self):
        return b"".join(request.body for request in self.received)

    @property
    def spans(self):
        return [span for request in self.received.copy() for span in _spans_in(request)]

    def trace(self, trace, count):
        """Its spans in the order of their starts, parents first, once there are that many."""

        def found():
            return [span for span in self.spans if span.trace == trace]

        wait_until(lambda: len(found()) >= count)
        return sorted(found(), key=lambda span: (span.raw.start_time_unix_nano, span.name))

    def span_of(self, call_id):
        (span,) = wait_until(
            lambda: [span for span in self.spans if span.attributes.get("gen_ai.tool.call.id") == call_id]
        )
        return span


def _spans_in(request):
    headers = {name.lower(): value for name, value in request.headers.items()}
    assert (request.path, headers["content-type"]) == ("/v1/traces", "application/x-protobuf")
    for batch in ExportTraceServiceRequest.FromString(request.body).resource_spans:
        service = _texts(batch.resource.attributes)["service.name"]
        for span in (span for scope in batch.scope_spans for span in scope.spans):
            ids = (span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex())
            yield Span(span.name, *ids, _texts(span.attributes), service, span)


def _texts(attributes):
    return {each.key: each.value.string_value for each in attributes}
