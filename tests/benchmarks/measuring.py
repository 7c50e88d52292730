"""A lean HTTP load generator that checks every reply, and the way figures are compared and printed."""

import asyncio
import itertools
import json
import re
import statistics
import time

import uvloop

ROUNDS = 15
ROUND_SECONDS = 1
ECHO = """
    from toolhub import Plugin

    plugin = Plugin("echo")

    async def echo(text: str) -> str:
        '''Give the text back.'''
        return text

    plugin.tool(echo)
    plugin.tool(name="guarded", requires_approval=True)(echo)
"""
_ACCEPT = "Accept: application/json, text/event-stream\r\n"
_numbers = itertools.count(1)


class Connection:
    """Keep-alive HTTP/1.1 and no more, since the generator shares its cores with the server."""

    def __init__(self, port, key):
        self._port = port
        self._key = key
        self._session = ""

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *raised):
        self._writer.close()

    async def open_session(self, path, revision="2025-11-25"):
        hello = {
            "protocolVersion": revision,
            "capabilities": {},
            "clientInfo": {"name": "bench", "version": "1"},
        }
        await self.post(path, {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}, _ACCEPT)
        if session := re.search(rb"(?i)mcp-session-id: (\S+)", self._head):
            self._session = f"Mcp-Session-Id: {session[1].decode()}\r\n"
        await self.post(path, {"jsonrpc": "2.0", "method": "notifications/initialized"}, _ACCEPT)

    async def post(self, path, body, headers=""):
        data = json.dumps(body).encode()
        head = (
            f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1:{self._port}\r\nAuthorization: Bearer {self._key}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(data)}\r\n{self._session}{headers}\r\n"
        )
        self._writer.write(head.encode() + data)
        self._head = await self._reader.readuntil(b"\r\n\r\n")
        head = self._head.lower()
        reply = await self._read_body(head)
        if b"text/event-stream" in head:  # the answer is the last event
            reply = reply.rpartition(b"data:")[2].partition(b"\n")[0]
        return json.loads(reply or "null")

    async def _read_body(self, head):
        if b"content-length:" in head:
            return await self._reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        chunks = b""
        while size := int(await self._reader.readline(), 16):
            chunks += (await self._reader.readexactly(size + 2))[:-2]
        await self._reader.readline()
        return chunks


async def rest_echo(connection):
    text = f"text {next(_numbers)}"
    reply = await connection.post("/api/v1/calls", {"tool": "echo", "arguments": {"text": text}})
    assert reply.get("result") == text, reply


def mcp_echo(revision, tool="echo", path="/mcp"):
    headers = f"{_ACCEPT}MCP-Protocol-Version: {revision}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
    meta = {
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    extra = {"_meta": meta} if revision >= "2026" else {}

    async def ask(connection):
        text = f"text {(number := next(_numbers))}"
        params = {"name": tool, "arguments": {"text": text}} | extra
        request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        reply = await connection.post(path, request, headers)
        assert "result" in reply, reply
        assert reply["result"]["content"][0]["text"] == text, reply

    return ask


def rate(ports, key, ask, connections=16, seconds=ROUND_SECONDS, sessions=None):
    """Calls a second, over connections spread among the ports. `sessions` is where to open MCP ones."""

    async def keep_asking(port, deadline):
        async with Connection(port, key) as connection:
            if sessions:
                await connection.open_session(sessions)
            count = 0
            while time.perf_counter() < deadline:
                await ask(connection)
                count += 1
            return count

    async def run():
        start, spread = time.perf_counter(), itertools.islice(itertools.cycle(ports), connections)
        counts = await asyncio.gather(*(keep_asking(port, start + seconds) for port in spread))
        return sum(counts) / (time.perf_counter() - start)

    return uvloop.run(run())


def medians(*measures):
    """Each measure's median, after a warm-up. They take turns, so that a noisy moment touches all alike."""
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS + 1)][1:]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


def report(work, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{work:<46} {figure:<56} {target:<14} {verdict}".rstrip(), flush=True)


def report_ratio(work, ours, baseline, name, least=None):
    figure = f"{ours:,.0f}/s against {baseline:,.0f}/s for {name}: {ours / baseline:.2f}x"
    target = (f"at least {least}x", ours / baseline >= least) if least else ()
    report(work, figure, *target)
