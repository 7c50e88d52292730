"""Calls through a real server, beside bare servers that do only the protocol."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.measuring import ECHO, mcp_echo, medians, p95, rate, report, report_ratio, rest_echo
from tests.support.waiting import wait_until


def bare(servers, name):
    server = servers(start=False)
    command = [sys.executable, Path(__file__).with_name("baselines.py"), name, str(server.port)]
    server.start(wait=False, command=command)
    wait_until(server.is_listening)
    return server


def _compare(servers, baseline, asks):
    hub, other = servers({"echo.py": ECHO}), bare(servers, baseline)
    key = hub.client().key
    for ask in asks:
        yield medians(*(lambda port=each.port, ask=ask: rate([port], key, ask) for each in (hub, other)))


def mcp(servers):
    revisions = ("2025-11-25", "2026-07-28")
    for revision, rates in zip(revisions, _compare(servers, "sdk", map(mcp_echo, revisions)), strict=True):
        report_ratio(f"MCP {revision} echo, 16 connections", *rates, "the bare SDK", 0.45)


def rest(servers):
    (rates,) = _compare(servers, "ninja", [rest_echo])
    report_ratio("REST echo, 16 connections", *rates, "bare ninja", 0.55)


def approval(servers):
    """From sending the approval to one process, until the caller that waits at another has its result."""
    first = servers({"echo.py": ECHO})
    agent, approver = first.client(), servers(beside=first).client_for(first.admin.key)

    def call(text):
        reply = agent.post("/api/v1/calls", json={"tool": "guarded", "arguments": {"text": text}})
        assert reply.json()["result"] == text
        return time.perf_counter()

    delays = []
    with ThreadPoolExecutor(1) as caller:
        for number in range(200):
            answered = caller.submit(call, str(number))
            (held,) = wait_until(lambda: approver.get("/api/v1/calls?status=pending").json()["items"])
            sent = time.perf_counter()
            approver.post(f"/api/v1/calls/{held['id']}/approve").raise_for_status()
            delays.append(1000 * (answered.result() - sent))
    report(
        "approval to answer, across processes",
        f"{p95(delays):.0f} ms at p95",
        "under 100 ms",
        p95(delays) < 100,
    )
