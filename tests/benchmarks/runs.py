"""Runs' pages and the search of arguments among 1,000,000 calls, and what counting runs costs a call."""

import itertools
import statistics
from functools import partial

from tests.benchmarks.history import filled
from tests.benchmarks.measuring import ECHO, rate, report
from tests.benchmarks.pages import measure_page
from tests.support.live import logged_in

# Of the latest 100,000 calls, 10,000 become one run, and 10,000 others a stretch with no run id.
_FIND_RUNS = """
    import importlib
    import time

    import toolhub

    toolhub.open()

    from django.apps import apps
    from django.db import transaction

    from toolhub.store.models import Call

    latest = list(Call.objects.order_by("-id").values_list("id", flat=True)[:100_000])
    with transaction.atomic():
        for first, run_id in enumerate(("long", None)):
            whose = {"run_id": run_id, "caller": "agent3", "caller_id": "key:1003", "user": None}
            Call.objects.filter(id__in=latest[first::10]).update(**whose)
        Call.objects.filter(id=latest[5000]).update(arguments={"order": "A-39"})
        began = time.perf_counter()
        importlib.import_module("toolhub.store.migrations.0013_runs").find_runs(apps, None)
    print(round(time.perf_counter() - began))
"""
_NOT_COUNTING = """
    from toolhub.runtime.calls import admission

    assert admission.count_in_runs
    admission.count_in_runs = lambda tx, entries: None
"""
_numbers = itertools.count()


def pages(servers):
    server = filled(servers, 2000, 1_000_000)
    seconds = server.script(_FIND_RUNS, timeout=None).stdout.strip()
    report("an upgrade finds the runs of 1,000,000 calls", f"{seconds} s")
    runs = server.admin.get("/api/v1/runs", params={"caller": "agent3"}).json()["items"]
    long = {run["run_id"]: f"/runs/{run['id']}/" for run in runs if run["calls"] == 10_000}
    with logged_in(server) as browser:
        for path in ("/runs/", "/runs/?caller=agent3", "/runs/?user=customer7&caller=agent3"):
            measure_page(browser, path, f"page {path}")
        measure_page(browser, long["long"], "a run of 10,000 calls")
        measure_page(browser, f"{long['long']}?after=0", "the start of it")
        measure_page(browser, long[None], "10,000 calls with no run id")
        for text in ("some", "A-39", "Müller"):
            times = [browser.get(f"/calls/?q={text}").raise_for_status().elapsed for _ in range(5)]
            slowest = max(times).total_seconds()
            found = server.admin.get("/api/v1/calls", params={"q": text}).json()
            figure = (
                f"{slowest:.2f} s at most; {len(found['items'])} found, back to {found['searched_back_to']}"
            )
            report(f"a search for {text!r}", figure, "under 1 s", slowest < 1)
        server.admin.patch(f"/api/v1/people/{server.user('admin')}", json={"namespaces": ["group39"]})
        for path in ("/runs/", long["long"]):
            measure_page(browser, path, f"page {path}, for 1 namespace of 40")


def recording(servers):
    """Against the same hub with the counting taken out."""
    hubs = [servers({"echo.py": ECHO} | more) for more in ({}, {"not_counting.py": _NOT_COUNTING})]
    keys = [hub.client().key for hub in hubs]
    for name, ask in (("no run id", partial(_call, length=0)), ("runs of 10", partial(_call, length=10))):
        for callers in (1, 16):
            counting, bare = (
                partial(rate, [hub.port], key, ask, callers, 0.2) for hub, key in zip(hubs, keys, strict=True)
            )
            # The disk's speed drifts by more than the target, so compare many short rounds, pair by pair.
            cost = statistics.median(bare() / counting() for _ in range(100))
            report(f"counting {name}, {callers} at once", f"cost {cost:.2f}x", "within 1.05x", cost <= 1.05)
    assert [bool(hub.admin.get("/api/v1/runs").json()["items"]) for hub in hubs] == [True, False]


async def _call(connection, length):
    number = next(_numbers)
    run_id = f"run{number // length}" if length else None
    reply = await connection.post(
        "/api/v1/calls", {"tool": "echo", "arguments": {"text": str(number)}, "run_id": run_id}
    )
    assert reply.get("result") == str(number), reply
