"""Fills a project with tools, and with a week of calls. As a program, it writes the calls."""

import random
import sys
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from types import SimpleNamespace

import toolhub
from tests.benchmarks.measuring import ECHO

WEEK = timedelta(days=7)
CALLERS, FIRST_KEY = 20, 1000


def filled(servers, tools, calls, plugins=None, *, callers=CALLERS, span=WEEK):
    """A running server with that many tools and recorded calls."""
    many = f"""
        from toolhub import Plugin, Tool

        schema = {{"type": "object", "properties": {{"text": {{"type": "string"}}}}}}
        plugin = Plugin("many", tools=[
            Tool(f"tool{{n}}", "A tool.", schema, print, namespace=f"group{{n % 40}}", tags=[f"tag{{n % 9}}"])
            for n in range({tools})
        ])
    """
    project = servers.project({"echo.py": ECHO, "many.py": many} | (plugins or {}))
    project.module(
        __name__, str(tools), str(calls), str(callers), str(int(span.total_seconds())), timeout=None
    )
    return servers(beside=project)


@contextmanager
def writing_in_bulk():
    """One transaction. With its usual small cache, SQLite would write each index out again and again."""
    from django.db import connection, transaction

    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -500000")  # KiB
        with transaction.atomic():
            yield cursor


def _write_calls(tools, count, callers, span_seconds):
    toolhub.open()
    from django.db import connection
    from django.utils import timezone

    from toolhub.core.history.latency import bucket_of, fine_bucket_of
    from toolhub.core.policy.callers import SYSTEM
    from toolhub.store.hourly_totals import Ending, add_to_hour, hour_of
    from toolhub.store.models import Call, CallTotal
    from toolhub.store.models.calls import first_id_at

    length = timedelta(seconds=span_seconds)
    chance, totals, start = random.Random(1), Counter(), timezone.now() - length
    durations, endings = {}, defaultdict(list)
    model = Call(door="rest", arguments={"text": "some text"}, result="some text", fingerprint="f" * 64)
    fixed = {
        each.column: each.get_db_prep_save(getattr(model, each.attname), connection)
        for each in Call._meta.fields
    }
    fixed = {name: value for name, value in fixed.items() if value is not None}  # NULLs are slow to bind

    def rows():
        for number in range(count):
            at = start + length * (number / count)
            # Half of the calls go to a few busy tools, and the rest to all.
            tool = chance.randrange(tools if number % 2 else 20)
            status = chance.choices(["succeeded", "failed", "refused"], [96, 3, 1])[0]
            # Around 10 ms, with nineteen in twenty between 1.5 and 65 ms.
            seconds, moment = 0.01 * 1.1 ** round(chance.gauss(0, 10)), int(at.timestamp())
            for subject in (f"tool{tool}", ""):
                for span in (0, *CallTotal.SPANS[number <= count * 5 / 7 :]):  # minutes are kept two days
                    bucket = fine_bucket_of(seconds) if span else bucket_of(seconds)
                    key = subject, span, moment - moment % span if span else 0, status, bucket
                    totals[key] += 1
                    durations[key] = seconds
            stamp, caller = connection.ops.adapt_datetimefield_value(at), number // 10 % callers
            own = {
                "id": f"{first_id_at(at)}{number:012x}",
                "tool": f"tool{tool}",
                "namespace": f"group{tool % 40}",
            }
            own |= {
                "status": status,
                "caller": f"agent{caller}",
                "caller_id": f"key:{FIRST_KEY + caller}",
                "run_id": f"run{number // 10}",
                "user": f"customer{number // 10 % 1000}" if number % 2 else None,
            }
            if status == "refused":
                own["refused_by"] = "switches"
            if length * (1 - number / count) <= timedelta(days=2):  # as long as they are kept
                call = SimpleNamespace(**{"refused_by": None} | own)
                endings[hour_of(at)].append(Ending(call, status, SYSTEM))
            yield (
                fixed
                | {"refused_by": None}
                | own
                | dict.fromkeys(("created_at", "started_at", "ended_at"), stamp)
            )

    with writing_in_bulk() as cursor:
        unwritten = rows()
        while batch := list(islice(unwritten, 500)):  # Django keeps every row that it is given
            columns, marks = ", ".join(f'"{name}"' for name in batch[0]), ", ".join(["%s"] * len(batch[0]))
            insert = f"INSERT INTO {Call._meta.db_table} ({columns}) VALUES ({marks})"
            cursor.executemany(insert, [tuple(row.values()) for row in batch])
        for hour, ended in endings.items():
            add_to_hour(cursor, datetime.fromtimestamp(hour, UTC), ended)
        cursor.executemany(
            f"INSERT INTO {CallTotal._meta.db_table} "
            "(tool, span, start, status, bucket, count, seconds, fastest, slowest) "
            "VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)",
            [(*key, n, n * durations[key], durations[key], durations[key]) for key, n in totals.items()],
        )


if __name__ == "__main__":
    _write_calls(*map(int, sys.argv[1:]))
