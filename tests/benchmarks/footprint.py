"""Start-up time and memory. It reads /proc, so it needs Linux."""

import re
import statistics
import time
from pathlib import Path

from tests.benchmarks.measuring import ECHO, rate, report, rest_echo


def megabytes(server):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]) / 1000


def _start(server):
    start = time.perf_counter()
    server.start()
    return time.perf_counter() - start


def footprint(servers):
    server = servers({"echo.py": ECHO}, start=False)
    first, again = _start(server), []
    for _ in range(5):
        server.stop()
        again.append(_start(server))
    usual = statistics.median(again)
    report(
        "start to ready", f"{usual:.1f} s; {first:.1f} s the first time", "under 3 s", max(usual, first) < 3
    )
    report("memory at rest", f"{megabytes(server):.0f} MB", "under 150 MB", megabytes(server) < 150)

    key, made = server.client().key, 0

    async def ask(connection):
        nonlocal made
        await rest_echo(connection)
        made += 1

    rate([server.port], key, ask)
    warm, made = megabytes(server), 0
    while made < 200_000:
        rate([server.port], key, ask)
    growth = megabytes(server) / warm - 1
    figure = f"{warm:.0f} MB to {megabytes(server):.0f} MB: {growth:.1%}"
    report("growth over 200,000 calls, once warm", figure, "under 10%", growth < 0.1)
