"""How often a search finds the right tool, and how long it takes among 10,000.

`TOOLE_FOLDER` names a clone of https://github.com/HowieHwong/MetaTool. Without it only the time is measured,
on made-up words.
"""

import csv
import json
import os
import random
import statistics
import time
from pathlib import Path

import uvloop

from tests.benchmarks.measuring import Connection, p95, report
from tests.support.waiting import wait_until

TOOLS = 9_950
_PLUGIN = """
    import json
    from pathlib import Path

    from toolhub import Plugin, Tool

    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    plugin = Plugin("many", tools=[
        Tool(name, about, schema, lambda arguments: None, namespace=f"group{number % 10}")
        for number, (name, about) in enumerate(json.loads(Path("tools.json").read_text()).items())
    ])
"""
_HEADERS = "Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: 2025-11-25\r\n"


def _toole(folder):
    """Its tools' descriptions by name, and every tenth query with the tool that it is labelled with."""
    tools = json.loads((folder / "dataset/plugin_des.json").read_text("utf-8"))
    with (folder / "dataset/data/all_clean_data.csv").open(encoding="utf-8", newline="") as file:
        queries = [(row["Query"], _allowed(row["Tool"])) for row in csv.DictReader(file)]
    return {_allowed(name): about for name, about in tools.items()}, queries[::10]


def _allowed(name):
    return name.replace("&", "_")


def _made_up():
    """As in real text, a few words are common and most are rare."""
    chance = random.Random(1)
    words = ["".join(chance.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(2_000)]
    weights = [1 / rank for rank in range(10, len(words) + 10)]

    def text(length):
        return " ".join(chance.choices(words, weights, k=length))

    return {text(3).replace(" ", "_"): text(20) for _ in range(199)}, [(text(12), "") for _ in range(1_000)]


def _serve(servers, tools):
    project = servers.project({"many.py": _PLUGIN})
    project.write("tools.json", json.dumps(tools))
    server = servers(beside=project)
    wait_until(lambda: server.admin.get(f"/api/v1/tools/{next(reversed(tools))}").is_success, 90)
    return server


async def _search(server, key, queries):
    """For each query, the names that `toolhub_search` gave and the milliseconds that it took."""
    answers = []
    async with Connection(server.port, key) as connection:
        for query, _ in queries:
            params = {"name": "toolhub_search", "arguments": {"query": query}}
            request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            began = time.perf_counter()
            reply = await connection.post("/mcp", request, _HEADERS)
            names = [tool["name"] for tool in reply["result"]["structuredContent"]["tools"]]
            answers.append((names, 1000 * (time.perf_counter() - began)))
    return answers


def _report_hits(servers, tools, queries):
    server = _serve(servers, tools)
    key = server.client(search=True, namespaces=[f"group{number}" for number in range(10)]).key
    answers = uvloop.run(_search(server, key, queries))
    share = statistics.mean(right in names for (_, right), (names, _) in zip(queries, answers, strict=True))
    figure = f"{share:.1%} of {len(queries):,} queries, among {len(tools)} tools"
    report("ToolE: the right tool in the first five", figure, "at least 60%", share >= 0.6)
    server.kill()


def _report_time(servers, tools, queries):
    copies = {f"{name}_{copy}": about for copy in range(TOOLS // len(tools)) for name, about in tools.items()}
    server = _serve(servers, copies)
    key = server.client(search=True, namespaces=[f"group{number}" for number in range(9)]).key
    first, *times = (taken for _, taken in uvloop.run(_search(server, key, queries[::2])))
    figure = f"{statistics.median(times):.1f} ms, {p95(times):.1f} at p95; the first took {first:,.0f}"
    report(f"toolhub_search among {len(copies):,} tools", figure, "within 10 ms", p95(times) <= 10)


def search(servers):
    if folder := os.environ.get("TOOLE_FOLDER"):
        tools, queries = _toole(Path(folder))
        _report_hits(servers, tools, queries)
    else:
        tools, queries = _made_up()
        report("ToolE: the right tool in the first five", "not run: TOOLE_FOLDER is not set")
    _report_time(servers, tools, queries)
