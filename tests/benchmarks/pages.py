"""The dashboard of a hub with 2,000 tools, 500 people and 1,000,000 calls."""

import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from datetime import timedelta

from tests.benchmarks.history import filled
from tests.benchmarks.measuring import p95, report
from tests.support.live import logged_in, open_socket

PATHS = [
    *(
        "/",
        "/?period=week",
        "/tools/",
        "/tools/?period=week",
        "/tools/?q=tool1&sort=calls",
        "/tools/?used=never",
        "/tools/?preset=ask",
        "/tools/tool1/",
        "/approvals/",
        "/breakers/",
    ),
    *(
        "/calls/",
        "/calls/?tool=tool1999&status=failed",
        "/calls/?caller=agent3",
        "/calls/?user=customer7",
        "/audit/",
        "/rules/",
        "/limits/",
    ),
    *("/why/?tool=tool1", "/states/", "/plugins/", "/upstreams/", "/keys/", "/people/", "/notifications/"),
]
_ADD_PEOPLE = """
    import toolhub

    database = toolhub.open().database

    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls.people import invite_person

    for number in range(500):
        invite_person(database, SYSTEM, f"person{number}", "approver", groups=[f"group{number % 20}"])
"""


def pages(servers):
    server = filled(servers, 2000, 1_000_000)
    server.script(_ADD_PEOPLE)
    sign_off = {"effect": "ask", "tool": "guarded", "test": 'user.endsWith("1")', "approvals": 2}
    server.admin.post("/api/v1/rules", json=sign_off).raise_for_status()
    for number in range(20):
        held = {
            "tool": "guarded",
            "arguments": {"text": str(number)},
            "user": f"customer{number % 2}",
            "wait": 0,
        }
        call = server.admin.post("/api/v1/calls", json=held).json()
    with logged_in(server) as browser:
        for path in [*PATHS, f"/calls/{call['id']}/"]:
            measure_page(browser, path, f"page {path}")
        delay = p95(asyncio.run(_delays(server, browser)))
    report("a switch reaches 100 open Tools pages", f"{delay:.0f} ms at p95", "under 250 ms", delay < 250)


def busy_day(servers):
    """The Overview's worst day: 500 agents have each called tools of every namespace, every hour."""
    server = filled(servers, 2000, 1_000_000, callers=500, span=timedelta(hours=23))
    for who, namespaces in (("the whole hub", None), ("3 namespaces of 40", ["group0", "group1", "group2"])):
        with logged_in(server) as browser:
            server.admin.patch(f"/api/v1/people/{server.user('admin')}", json={"namespaces": namespaces})
            # A zone in which the day is nearly over, so that all of the calls are today's.
            browser.cookies["toolhub_offset"] = str(((23 - time.gmtime().tm_hour + 12) % 24 - 12) * 60)
            measure_page(browser, "/", f"the Overview of a million calls today, for {who}")


def measure_page(browser, path, name):
    times = [browser.get(path).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(11)]
    usual = statistics.median(times[1:])
    report(name, f"{usual:.0f} ms; {times[0]:.0f} ms the first time", "under 150 ms", usual < 150)


async def _delays(server, browser):
    async def arrival(socket, shows_off):
        while True:
            frame = await socket.recv()
            if (
                "tool0" in frame
                and (r"aria-checked=\"false\"" in frame.split("tool0", 1)[1][:600]) == shows_off
            ):
                return time.perf_counter()

    delays, page = [], browser.get("/tools/?q=tool")
    async with AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(open_socket(browser, page)) for _ in range(100)]
        for enabled in [False, True] * 20:
            arrivals = asyncio.gather(*(arrival(socket, not enabled) for socket in sockets))
            await asyncio.sleep(0.3)  # a page takes at most ten frames a second
            start = time.perf_counter()
            await asyncio.to_thread(server.admin.patch, "/api/v1/tools/tool0", json={"enabled": enabled})
            times = [1000 * (moment - start) for moment in await asyncio.wait_for(arrivals, 30)]
            assert min(times) > 0, "A frame was taken for the change before it was made."
            delays += times
    return delays
