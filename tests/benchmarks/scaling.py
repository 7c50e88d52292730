"""What a call costs in a hub ten times the size, and how far more processes go."""

import json
import resource
import socket
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.history import filled
from tests.benchmarks.measuring import ECHO, medians, rate, report, rest_echo
from tests.support.postgres import Cluster, programs
from tests.support.waiting import wait_until


def _add_waiting_callers(stack, server, count):
    key = server.client().key
    for number in range(count):
        body = json.dumps({"tool": "guarded", "arguments": {"text": str(number)}, "wait": 600})
        head = f"POST /api/v1/calls HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        caller = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
        caller.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
    wait_until(
        lambda: f'toolhub_open_calls{{status="pending"}} {count}.0' in server.admin.get("/metrics").text, 120
    )


def _measure(servers, stack, tools=200, calls=100_000, waiting=100):
    server = filled(servers, tools, calls)
    _add_waiting_callers(stack, server, waiting)
    key = server.client().key
    return lambda: rate([server.port], key, rest_echo)


def cost_per_call(servers):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    larger = {
        "2,000 tools against 200": {"tools": 2000},
        "1,000,000 calls against 100,000": {"calls": 1_000_000},
        "1,000 waiting callers against 100": {"waiting": 1000},
    }
    with ExitStack() as stack:
        usual, *rates = medians(*(_measure(servers, stack, **size) for size in ({}, *larger.values())))
    for name, found in zip(larger, rates, strict=True):
        figure = f"{found:,.0f}/s against {usual:,.0f}/s: cost {usual / found:.2f}x"
        report(name, figure, "within 1.2x", usual / found <= 1.2)


def ceiling(servers):
    """Every transaction holds the revision lock, so all nodes together commit one batch at a time."""
    if not programs():
        report("nodes on PostgreSQL", "not run: PostgreSQL's server is not installed")
        return
    cluster = servers.enter_context(Cluster())
    nodes = [servers({"echo.py": ECHO}, env={"TOOLHUB_DATABASE_URL": cluster.url})]
    key = nodes[0].client().key
    for count in (1, 2, 4):
        nodes += [servers(beside=nodes[0]) for _ in range(count - len(nodes))]
        (found,) = medians(partial(rate, [node.port for node in nodes], key, rest_echo, connections=64))
        report(f"REST echo, 64 connections, {count} on PostgreSQL", f"{found:,.0f}/s")
    for callers, found in json.loads(nodes[0].module("tests.benchmarks.lock").stdout).items():
        report(f"the lock's ceiling, {callers} callers a node", f"{found:,.0f}/s")
