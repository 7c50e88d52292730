"""The Python API. Each measure runs as a script of its own, in a fresh project."""

import asyncio
import itertools
import json
import queue
import statistics
import sys
import threading
import time

import toolhub
from tests.benchmarks.measuring import ROUND_SECONDS, medians, report, report_ratio


def _in_script(servers, name):
    return json.loads(servers.project().module(__name__, name).stdout)


def execute(servers):
    report_ratio("embedded execute, 64 callers", *_in_script(servers, "execute"), "group commit", 0.35)


def selection(servers):
    taken = _in_script(servers, "selection")
    report("selection: 1,000 tools, 100 with conditions", f"{taken:.1f} ms", "under 5 ms", taken < 5)


class GroupCommit:
    """The same two writes to the same table and nothing else: `bulk_create`, then `executemany`."""

    def __init__(self):
        self._waiting = queue.SimpleQueue()
        threading.Thread(target=self._commit_for_ever, daemon=True).start()

    async def call(self, text):
        from django.utils import timezone

        from toolhub.store.models import Call

        row = Call(
            tool="echo", status="running", owner="bare", arguments={"text": text}, created_at=timezone.now()
        )
        await self._write(row)
        await self._write((json.dumps(text), str(timezone.now().replace(tzinfo=None)), row.id))
        return text

    async def _write(self, item):
        done = asyncio.get_running_loop().create_future()
        self._waiting.put((item, done))
        await done

    def _commit_for_ever(self):
        from django.db import connection, transaction

        from toolhub.store.models import Call

        finish = "UPDATE toolhub_call SET status = 'succeeded', result = %s, ended_at = %s WHERE id = %s"
        while True:
            batch = [self._waiting.get()]
            batch += [self._waiting.get() for _ in range(self._waiting.qsize())]
            with transaction.atomic(), connection.cursor() as cursor:
                Call.objects.bulk_create([item for item, _ in batch if isinstance(item, Call)])
                cursor.executemany(finish, [item for item, _ in batch if isinstance(item, tuple)])
            batch[0][1].get_loop().call_soon_threadsafe(
                lambda batch=batch: [f.set_result(None) for _, f in batch]
            )


def _rate(call):
    numbers = itertools.count()

    async def keep_calling(deadline):
        while time.perf_counter() < deadline:
            text = f"text {next(numbers)}"
            assert await call(text) == text

    async def run():
        start = time.perf_counter()
        await asyncio.gather(*(keep_calling(start + ROUND_SECONDS) for _ in range(64)))
        return next(numbers) / (time.perf_counter() - start)

    return asyncio.run(run())


def _measure_execute():
    async def echo(text: str) -> str:
        """Give the text back."""
        return text

    hub, bare = toolhub.open(), GroupCommit()
    hub.tools.register(echo)
    hub.housekeeper.close()  # it would take the baseline's rows for a dead process's
    return medians(
        lambda: _rate(lambda text: hub.tools.execute("echo", {"text": text})), lambda: _rate(bare.call)
    )


def _measure_selection():
    condition = toolhub.Condition("custom", 'custom.role == "admin" && mode == "executing"')
    tools = [
        toolhub.Tool(
            f"tool{n}", "A tool.", None, print, priority=n % 7, conditions=[condition] * (n % 10 == 0)
        )
        for n in range(1000)
    ]
    manager, times = toolhub.Agent.create(connector="openai", model="unused", tools=tools).tools, []
    for _ in range(200):
        start = time.perf_counter()
        chosen = manager.select_for_context(
            toolhub.SelectionContext(mode="executing", custom={"role": "admin"})
        )
        times.append(1000 * (time.perf_counter() - start))
        assert len(chosen) == 1000
    return statistics.median(times)


if __name__ == "__main__":
    print(json.dumps({"execute": _measure_execute, "selection": _measure_selection}[sys.argv[1]]()))
