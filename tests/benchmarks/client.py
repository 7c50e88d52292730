"""What toolhub-client adds to its HTTP library: a governed call, and the import."""

import sys
import time

from tests.benchmarks.measuring import ECHO, medians, report
from toolhub_client import Client

CALLS = 100


def _milliseconds_each(call):
    start = time.perf_counter()
    for number in range(CALLS):
        assert call(f"text {number}") == f"text {number}"
    return 1000 * (time.perf_counter() - start) / CALLS


def _import_milliseconds(project, module):
    """In a new process, whose own start is not counted."""
    source = f"from time import perf_counter as now; start = now(); import {module}; print(now() - start)"
    return 1000 * float(project.run([sys.executable, "-c", source]).stdout)


def _report(work, ours, baseline, name, most):
    figure = f"{ours:.1f} ms against {baseline:.1f} ms for {name}: {ours / baseline:.2f}x"
    report(work, figure, f"at most {most}x", ours / baseline <= most)


def client(servers):
    server = servers({"echo.py": ECHO})
    http = server.client(app="bench")

    def over_rest(text):
        return http.post("/api/v1/calls", json={"tool": "echo", "arguments": {"text": text}}).json()["result"]

    with Client(server.url, http.key) as hub:
        governed = hub.governed(lambda text: text, name="echo")
        times = medians(lambda: _milliseconds_each(governed), lambda: _milliseconds_each(over_rest))
    _report("governed local call, ask and outcome", *times, "one REST call", 2.5)

    times = medians(
        lambda: _import_milliseconds(server, "toolhub_client"), lambda: _import_milliseconds(server, "httpx2")
    )
    _report("import toolhub_client", *times, "httpx2", 1.2)
