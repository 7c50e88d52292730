"""One key loops on a mistake over 16 connections, while another calls and an operator acts."""

import asyncio
import json
import re
import sqlite3
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import uvloop

from tests.benchmarks.measuring import ECHO, Connection, report, rest_echo
from tests.support.waiting import wait_until

SECONDS = 10
CONNECTIONS = 16
_MCP_HEADERS = "Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\n"
_TOOLS = """
    from toolhub import Plugin, Tool

    plugin = Plugin("many")
    schema = {{"type": "object", "properties": {{"id": {{"type": "string", "description": "Which one."}}}}}}
    for number in range({count}):
        name, about = f"find_customer_order_{{number}}", f"Look up the orders of kind {{number}}. " * 10
        plugin.add(Tool(name, about, schema, lambda arguments: None))

    @plugin.tool
    def tag(names: list[str] | None = None) -> None:
        '''Tag them.'''

    plugin.add(Tool("closed", "It is off.", None, lambda arguments: None, enabled=False))
"""


class Flood(NamedTuple):
    name: str
    tool: str | None  # None lists the tools
    arguments: object
    answer: bytes  # what each reply must hold
    tools: int = 0


def _small_objects(megabytes):
    return {"rows": [{"a": 1}] * (megabytes * 1_000_000 // len('{"a":1},'))}


_TO_A_TOOL_THAT_IS_OFF = Flood(
    "16 KB to a tool that is off", "closed", lambda: {"lines": ["x" * 1000] * 16}, b"disabled"
)
FLOODS = [
    Flood("a wrong name among 10,000", "find_custmer_order_77", dict, b"Did you mean", 9_900),
    Flood("100,000 wrong items", "tag", lambda: {"names": [7] * 100_000}, b"invalid_arguments"),
    Flood("1,000,000 wrong items", "tag", lambda: {"names": [7] * 1_000_000}, b"invalid_arguments"),
    _TO_A_TOOL_THAT_IS_OFF,
    Flood("1 MB of objects to it", "closed", lambda: _small_objects(1), b"disabled"),
    Flood("4 MB of objects to it", "closed", lambda: _small_objects(4), b"disabled"),
    Flood("listing 10,000 tools", None, dict, b"find_customer_order_77", 9_900),
]


def _request(flood, door, key):
    if door == "REST":
        path, headers, body = "/api/v1/calls", "", {"tool": flood.tool, "arguments": flood.arguments()}
    else:
        call = {"method": "tools/call", "params": {"name": flood.tool, "arguments": flood.arguments()}}
        path, headers = "/mcp", _MCP_HEADERS
        body = {"jsonrpc": "2.0", "id": 1} | (call if flood.tool else {"method": "tools/list"})
    data = json.dumps(body, separators=(",", ":")).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n{headers}"
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data


def _flood(port, request, answer):
    """In a process of its own, until its key is revoked. Gives how many answers were as expected."""

    async def loop():
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**24)
        count = 0
        while True:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"HTTP/1.1 401"):
                return count
            body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            if answer in body:
                count += 1
            else:
                assert re.search(rb"paused|revoked", body), body[:500]

    async def run():
        return sum(await asyncio.gather(*(loop() for _ in range(CONNECTIONS))))

    return uvloop.run(run())


async def _call_times(port, key, seconds):
    """Milliseconds. The pauses spread the calls evenly, so that quick spells do not outweigh stalls."""
    times, deadline = [], time.perf_counter() + seconds
    async with Connection(port, key) as connection:
        while (began := time.perf_counter()) < deadline:
            await rest_echo(connection)
            times.append(1000 * (time.perf_counter() - began))
            await asyncio.sleep(0.05)
    return times


def _milliseconds(send, path):
    began = time.perf_counter()
    send(path).raise_for_status()
    return 1000 * (time.perf_counter() - began)


def _stored_megabytes(server):
    with closing(sqlite3.connect(server.home / "toolhub.sqlite3")) as database:
        size = "SELECT page_count * page_size / 1e6 FROM pragma_page_count(), pragma_page_size()"
        return database.execute(size).fetchone()[0]


def _measure(server, flood, door, pool):
    admin, other = server.admin, server.client().key
    name = f"runaway-{door}"
    key = admin.post("/api/v1/keys", json={"name": name, "role": "agent"}).json()["key"]
    process = Path(f"/proc/{server.process.pid}")
    idle = statistics.median(uvloop.run(_call_times(server.port, other, 2)))
    (process / "clear_refs").write_text("5")  # forgets the peak so far
    answered = pool.submit(_flood, server.port, _request(flood, door, key), flood.answer)
    times = uvloop.run(_call_times(server.port, other, SECONDS))
    pauses = []
    for _ in range(3):
        time.sleep(2.5)  # long enough for the hub to take the flood for its only caller
        pauses.append(_milliseconds(admin.post, "/api/v1/pause"))
        admin.delete("/api/v1/pause").raise_for_status()
    time.sleep(2.5)
    revoke = _milliseconds(admin.delete, f"/api/v1/keys/{name}")
    assert answered.result()
    peak = int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) / 1000
    median, act = statistics.median(times), max(*pauses, revoke)
    figure = (
        f"{median:.1f} ms ({median / idle:.1f}x idle, worst {max(times):.0f}); "
        f"pause {max(pauses):.0f}, revoke {revoke:.0f} ms; {peak:.0f} MB; {answered.result():,} answers"
    )
    met = median <= 10 * idle and act <= 250 and peak < 400
    report(f"{flood.name}, {door}", figure, "10x, 250 ms, 400 MB", met)


def _measure_rows(server, pool):
    flood, before = _TO_A_TOOL_THAT_IS_OFF, _stored_megabytes(server)
    key = server.admin.post("/api/v1/keys", json={"name": "runaway", "role": "agent"}).json()["key"]
    answered = pool.submit(_flood, server.port, _request(flood, "REST", key), flood.answer)
    time.sleep(60)
    server.admin.delete("/api/v1/keys/runaway").raise_for_status()
    grown = _stored_megabytes(server) - before
    figure = f"{grown:.1f} MB for {answered.result():,} refusals"
    report(f"{flood.name}, its first minute", figure, "under 5 MB", grown < 5)


def floods(servers):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for flood in FLOODS:
            server = servers({"echo.py": ECHO, "many.py": _TOOLS.format(count=flood.tools)})
            wait_until(lambda server=server: server.admin.get("/api/v1/tools/closed").is_success, 90)
            for door in ("REST", "MCP") if flood.tool else ("MCP",):
                _measure(server, flood, door, pool)
            if flood is _TO_A_TOOL_THAT_IS_OFF:
                _measure_rows(server, pool)
            server.kill()
