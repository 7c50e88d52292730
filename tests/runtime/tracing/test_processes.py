"""Tracing across processes, in scripts, and with a collector or variables that are at fault."""

import json
import socket

import pytest

from tests.support.collector import Caller, Collector
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

LOST = "Spans may be lost"
PRELUDE = """
    import json, logging, sys

    def refuse_connections(event, details):
        if event == "socket.connect" and "offline" in sys.argv:
            print("It tried to connect to", details[1], file=sys.stderr)
            raise PermissionError

    sys.addaudithook(refuse_connections)
    logging.basicConfig(format="%(message)s")
"""
CALLS = """
    import toolhub

    hub = toolhub.open()
    hub.tools.register(toolhub.tool(lambda: 1, name="one"))
    assert [hub.tools.execute_sync("one", {}) for _ in range(3)] == [1, 1, 1]
"""


@pytest.fixture(scope="module")
def folder(module_servers):
    return module_servers.copy_of_template()


@pytest.fixture
def run(folder, monkeypatch):
    def run(source, env):
        monkeypatch.setattr(folder, "env", folder.env | env)
        return folder.script(PRELUDE + source)

    return run


def hold(server):
    caller = Caller()
    made = server.client().post("/api/v1/calls", json={"tool": "refund", "wait": 0}, headers=caller.entries)
    return caller, f"/api/v1/calls/{made.json()['id']}"


def test_a_held_call_is_one_span_whichever_process_ends_it(start_server, collector, plugins):
    first = start_server(plugins, collector.env)
    held = [hold(first) for _ in range(3)]
    (_, resumed), (_, denied), (_, ran_untraced) = held
    first.kill()

    untraced = start_server(beside=first, env={"OTEL_SDK_DISABLED": "true"})
    untraced.admin.post(f"{denied}/deny").raise_for_status()
    untraced.admin.post(f"{ran_untraced}/approve").raise_for_status()
    assert untraced.admin.get(f"{ran_untraced}?wait=30").json()["status"] == "succeeded"
    untraced.kill()

    # Their queues are sent only as they stop.
    peers = [start_server(beside=first, env={"OTEL_BSP_SCHEDULE_DELAY": "600000"}) for _ in range(2)]
    peers[0].admin.post(f"{resumed}/approve").raise_for_status()
    assert peers[1].admin.get(f"{resumed}?wait=30").json()["status"] == "succeeded"
    for peer in peers:
        peer.stop()
    for (caller, _), status in zip(held, ["succeeded", "denied", "succeeded"], strict=True):
        span, wait = (each for each in collector.trace(caller.trace, 2) if each.name != "bank")
        assert (span.parent, wait.parent, span.attributes["toolhub.status"]) == (caller.id, span.id, status)


@pytest.mark.parametrize("fault", ["down", "stalled"])
def test_a_collector_at_fault_holds_up_no_call_and_no_exit_and_is_told_of_once(start_server, plugins, fault):
    with Collector() as collector, socket.socket() as closed:
        collector.gate.clear()
        closed.bind(("127.0.0.1", 0))
        # A call or an exit that waited for the collector would outlast the test.
        env = collector.env | {"OTEL_EXPORTER_OTLP_TIMEOUT": "600", "OTEL_BSP_MAX_QUEUE_SIZE": "4"}
        env["OTEL_BSP_MAX_EXPORT_BATCH_SIZE"] = "2"
        if fault == "down":
            env["OTEL_EXPORTER_OTLP_ENDPOINT"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        server = start_server(plugins, env)
        before = server.output
        for _ in range(20):
            assert server.admin.post("/api/v1/calls", json={"tool": "echo"}).json()["status"] == "succeeded"
        wait_until(lambda: LOST in server.output)
        server.process.terminate()
        server.process.wait(25)  # the SDK's own wait is 30 s
    (line,) = [line for line in server.output.removeprefix(before).splitlines() if "INFO" not in line]
    assert LOST in line


def test_a_script_sends_its_spans_as_it_ends(run, collector):
    env = collector.env | {"OTEL_BSP_SCHEDULE_DELAY": "600000", "OTEL_SERVICE_NAME": "nightly"}
    assert run(CALLS, env).stderr == ""
    assert [span.name for span in collector.spans if span.service == "nightly"] == ["execute_tool one"] * 3


def test_a_script_with_a_provider_of_its_own_gets_the_spans_there_and_nowhere_else(run, collector):
    source = """
    from opentelemetry import trace
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
    from opentelemetry.sdk.trace.sampling import ALWAYS_ON, ParentBased
    import toolhub

    hub, ended = toolhub.open(), []

    class Keeper(SpanProcessor):
        def on_start(self, span, parent_context=None):
            span.set_attribute("team", "blue")

        def on_end(self, span):
            ended.append(span)

    class Picky(ParentBased):
        def should_sample(self, context, trace_id, name, *more, **named):
            assert name != "execute_tool odd"
            return super().should_sample(context, trace_id, name, *more, **named)

    trace.set_tracer_provider(provider := TracerProvider(Picky(ALWAYS_ON)))
    provider.add_span_processor(Keeper())
    hub.tools.register(toolhub.tool(lambda: 1, name="one"))
    hub.tools.register(toolhub.tool(lambda: 1, name="odd"))
    hub.tools.register(toolhub.tool(lambda: 2, name="held", requires_approval=True, approval_timeout=0.01))
    with provider.get_tracer("script").start_as_current_span("job"):
        assert [hub.tools.execute_sync(name, {}) for name in ("odd", "one", "odd")] == [1, 1, 1]
        try:
            hub.tools.execute_sync("held", {})
        except toolhub.ToolhubError:
            pass
    assert trace.get_tracer_provider() is provider
    names = {span.context.span_id: span.name for span in ended}
    told = [[span.name, names[span.parent.span_id], span.attributes["team"]] for span in ended[:-1]]
    print(json.dumps(told))
    """
    done = run(source, collector.env | {"OTEL_SERVICE_NAME": "own"})
    assert json.loads(done.stdout) == [
        ["execute_tool one", "job", "blue"],
        ["wait_for_approval", "execute_tool held", "blue"],
        ["execute_tool held", "job", "blue"],
    ]
    assert done.stderr.count("A span was lost") == 1
    assert [span for span in collector.spans if span.service == "own"] == []


def test_nothing_is_imported_when_unused(run):
    source = """
    import toolhub_client
    print([name for name in sys.modules if name.startswith(("opentelemetry", "google.protobuf"))])
    import toolhub.asgi, toolhub.runtime.upstreams.connection  # the MCP SDK brings the API
    print([name for name in sys.modules if name.startswith(("opentelemetry.sdk", "opentelemetry.exporter"))])
    """
    done = run(CALLS + source, {"OTEL_SERVICE_NAME": "alone-is-not-enough"})
    assert (done.stdout, done.stderr) == ("[]\n[]\n", "")


@pytest.mark.parametrize(
    ("env", "setup", "cause"),
    [
        ({}, "sys.modules['opentelemetry.sdk'] = None", "pip install '.[otel]'"),
        ({"OTEL_TRACES_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_ENDPOINT": ""}, "", "OTLP_ENDPOINT too"),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "", "only http/protobuf"),
        ({"OTEL_EXPORTER_OTLP_HEADERS": "Bearer hush"}, "", "name=value"),
    ],
)
def test_what_keeps_traces_from_being_sent_is_told_once_and_stops_no_call(run, collector, env, setup, cause):
    # Only a database may be connected to, and that not through Python's sockets.
    done = run(f"\n    sys.argv.append('offline'); {setup}{CALLS}", collector.env | env)
    (line,) = done.stderr.splitlines()
    assert line.startswith("No traces are sent.")
    assert cause in line
    assert "hush" not in line
