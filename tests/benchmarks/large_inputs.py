"""A slow plugin, thousands of tools, huge arguments and a huge restore."""

import statistics
import time

from tests.benchmarks.measuring import ECHO, report
from tests.support.live import logged_in
from tests.support.waiting import wait_until

# Each has a schema of its own, as real tools do.
_TYPED_TOOLS = """
    from toolhub import Plugin

    plugin = Plugin("many")
    for number in range(2000):
        exec(f"def tool{number}(city{number}: str, days: int = 3, tags: list[str] | None = None): ...")
        plugin.tool(globals()[f"tool{number}"])
"""
_GUARDED = """
    from toolhub import Plugin, Tool

    plugin = Plugin("guarded")
    plugin.add(Tool("guarded", execute=lambda arguments: None, requires_approval=True))
"""
_RESTORE = """
    import time

    import toolhub

    hub = toolhub.open()

    from django.db import transaction

    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls import states
    from toolhub.store.transaction import Transaction

    def take_lock_and_time_it(self, *arguments, take_lock=Transaction.__init__):
        take_lock(self, *arguments)
        start = time.perf_counter()
        transaction.on_commit(lambda: held.append(time.perf_counter() - start))

    names, held = [f"tool{number}" for number in range(10_000)], []
    hub.provide("plugin:many", [toolhub.Tool(name, execute=lambda arguments: None) for name in names])
    for name, enabled, timeout in (("off", False, 5), ("on", True, 9)):
        tools = {each: {"enabled": enabled, "timeout": timeout} for each in names}
        states.import_state(hub.database, SYSTEM, hub.tools.get_state() | {"tools": tools})
        states.save_state(hub.database, SYSTEM, name)
    Transaction.__init__ = take_lock_and_time_it
    start = time.perf_counter()
    assert len(states.restore_state(hub.database, SYSTEM, "off").changes) == 20_000
    print(max(held), time.perf_counter() - start)
"""


def large_inputs(servers):
    for measure in (slow_plugin, many_tools, inbox, restore):
        measure(servers)


def slow_plugin(servers):
    server = servers()
    sleeping = server.folder / "sleeping"
    server.write("plugins/asleep.py", "import time\nopen('sleeping', 'w').close()\ntime.sleep(600)")
    wait_until(sleeping.exists)
    start = time.perf_counter()
    server.write("plugins/echo.py", ECHO)
    wait_until(lambda: server.admin.get("/api/v1/tools/echo").is_success, 60)
    seconds = time.perf_counter() - start
    report("a plugin loads while another hangs at import", f"{seconds:.1f} s", "under 3 s", seconds < 3)
    server.close()


def many_tools(servers):
    server, times = servers({"many.py": _TYPED_TOOLS}, start=False), []
    for _ in range(4):
        start = time.perf_counter()
        server.start()
        wait_until(lambda: server.admin.get("/api/v1/tools/tool1999").is_success, 60)
        times.append(time.perf_counter() - start)
        server.stop()
    report("start with 2,000 typed tools", f"{statistics.median(times[1:]):.1f} s")


def inbox(servers):
    shapes = {"one text": "x" * 4_000_000, "small objects": [{"id": number} for number in range(280_000)]}
    for shape, value in shapes.items():
        server = servers({"guarded.py": _GUARDED})
        for number in range(20):
            call = {"tool": "guarded", "arguments": {"number": number, "value": value}, "wait": 0}
            server.admin.post("/api/v1/calls", json=call).raise_for_status()
        with logged_in(server) as browser:
            times = [browser.get("/approvals/").raise_for_status().elapsed.total_seconds() for _ in range(6)]
        figure = f"{statistics.median(times[1:]) * 1000:.0f} ms; {times[0] * 1000:.0f} ms the first time"
        report(
            f"inbox of 20 calls of 4 MB: {shape}", figure, "under 150 ms", statistics.median(times[1:]) < 0.15
        )
        server.close()


def restore(servers):
    held, whole = map(float, servers.project().script(_RESTORE).stdout.split())
    report("restoring 10,000 tools holds the lock", f"{held:.1f} s, of {whole:.1f} s in all")
