"""What rules cost a call, and what redaction costs a result."""

import itertools
import json
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.measuring import ECHO, medians, p95, rate, report
from toolhub.core.limits import MIB
from toolhub.core.redaction.hiding import hider_for

EARLIER = 'access != "read" && earlier.exists(e, "untrusted" in e.tags)'
KINDS, FIELDS = ("card", "iban", "email", "secret"), ("ssn", "card_holder")
OTHERS = """
    from toolhub import Plugin, Tool

    plugin = Plugin("others")
    for number in range(1000):
        plugin.add(Tool(f"other{number}", execute=lambda arguments: arguments["text"]))
"""
LEDGER = """
    from toolhub import Plugin

    plugin = Plugin("ledger")
    TEXT = ("The goods were sent on the day of the order. " * 40 + "Paid by 4111 1111 1111 1111. ") * 4500

    @plugin.tool
    async def ledger() -> str:
        return TEXT
"""
_numbers = itertools.count()


async def _in_run(connection, tools=("echo",)):
    number = next(_numbers)
    body = {"tool": tools[number % len(tools)], "arguments": {"text": str(number)}, "run_id": "long"}
    reply = await connection.post("/api/v1/calls", body)
    assert reply.get("result") == str(number), reply


def _hub(servers, rules):
    """It has a run of at least 1,000 calls, to 20 tools."""
    server = servers({"echo.py": ECHO, "others.py": OTHERS})
    state = {"format": "toolhub-state", "version": 3, "rules": rules}
    server.admin.post("/api/v1/state", json=state).raise_for_status()
    key, tools = server.client().key, [f"other{number}" for number in range(20)]
    made = 0
    while made < 1000:
        made += rate([server.port], key, partial(_in_run, tools=tools))
    return partial(rate, [server.port], key, _in_run)


def rules(servers):
    on_others = [{"effect": "ask", "tool": f"other{n}", "test": f'args.text == "x{n}"'} for n in range(1000)]
    kinds = {
        "1,000 rules on other tools": (on_others, 1.1),
        "an earlier rule, in a long run": ([{"effect": "ask", "test": EARLIER}], 1.3),
    }
    hubs = [_hub(servers, each) for each in ([], *(each for each, _ in kinds.values()))]
    for callers in (1, 16):
        usual, *rates = medians(*(partial(hub, connections=callers) for hub in hubs))
        for (name, (_, most)), found in zip(kinds.items(), rates, strict=True):
            figure = f"{found:,.0f}/s against {usual:,.0f}/s: cost {usual / found:.2f}x"
            report(f"{name}, {callers} at once", figure, f"within {most}x", usual / found <= most)


def _records(size):
    """One in ten has a mail address and a named field, and one in fifty a card."""
    chance = random.Random(1)
    return [
        {
            "id": number,
            "name": f"Customer {number}",
            "created_at": f"2026-01-{number % 28 + 1:02}T10:{number % 60:02}:00Z",
            "total": round(chance.random() * 500, 2),
            "note": f"Order A-{chance.randrange(10**8)} was sent, and paid for by "
            + ("invoice." if number % 50 else "4111 1111 1111 1111."),
        }
        | ({} if number % 10 else {"email": f"c{number}@example.com", "ssn": "078-05-1120"})
        for number in range(size // 165)
    ]


def _repeated(piece, size):
    return piece * (size // len(piece))


def _milliseconds_a_mib(value):
    hider, size = hider_for(KINDS, FIELDS), len(value if isinstance(value, str) else json.dumps(value))
    times = []
    for _ in range(5):
        start = time.perf_counter()
        _, counts = hider.hidden(value)
        times.append(time.perf_counter() - start)
        assert counts
    return 1000 * statistics.median(times) * MIB / size


def redaction(servers):
    letter = "The goods that you ordered on 3 May were sent today, in two parcels. " * 25
    results = {
        "prose": partial(_repeated, f"{letter}Paid by 4111 1111 1111 1111; write to ann@example.com. "),
        "records": _records,
        "records as JSON in a text": lambda size: json.dumps(_records(size)),
        "nothing but cards": partial(_repeated, "4111 1111 1111 1111\n"),
    }
    for name, make in results.items():
        small, large = (_milliseconds_a_mib(make(size * MIB)) for size in (1, 8))
        figure = f"{small:.0f} ms a MiB at 1 MiB, {large:.0f} at 8 MiB"
        report(f"redaction: {name}", figure, "under 50 ms", max(small, large) < 50)

    server = servers({"echo.py": ECHO, "ledger.py": LEDGER})
    without = _delays_beside_large_results(server)
    rule = {"effect": "redact", "tool": "ledger", "hide": KINDS, "fields": FIELDS}
    server.admin.post("/api/v1/rules", json=rule).raise_for_status()
    delays = _delays_beside_large_results(server)
    ours, usual = (f"{p95(each):.0f} ms at p95, {max(each):.0f} at most" for each in (delays, without))
    report("a small call, while 8 MiB are redacted", f"{ours}; with no rule {usual}")


def _delays_beside_large_results(server):
    large, small, delays = server.client(), server.client(), []

    def fetch():
        for _ in range(10):
            large.post("/api/v1/calls", json={"tool": "ledger"}).raise_for_status()

    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(fetch)
        while not fetching.done():
            start = time.perf_counter()
            small.post("/api/v1/calls", json={"tool": "echo", "arguments": {"text": "a"}}).raise_for_status()
            delays.append(1000 * (time.perf_counter() - start))
        fetching.result()
    return delays
