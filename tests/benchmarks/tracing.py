"""What tracing costs a call, with a collector that answers and with one that never does."""

from tests.benchmarks.measuring import ECHO, mcp_echo, medians, rate, report_ratio
from tests.support.collector import Collector


def tracing(servers):
    with Collector() as working, Collector() as stalled:
        stalled.gate.clear()
        envs = [{}, *({"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{each.host}"} for each in (working, stalled))]
        hubs = [servers({"echo.py": ECHO}, env) for env in envs]
        doors = [([hub.port], hub.client().key) for hub in hubs]
        ask = mcp_echo("2026-07-28")
        off, on, stuck = medians(*(lambda door=door: rate(*door, ask) for door in doors))
        assert working.received
        assert stalled.received
    report_ratio("MCP echo, every call traced", on, off, "no tracing")
    report_ratio("MCP echo, with a stalled collector", stuck, on, "one that answers", 0.95)
