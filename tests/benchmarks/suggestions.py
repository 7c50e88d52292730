"""Suggestions on a hub with 1,000,000 calls, 50,000 of them decided. As a program, it writes those."""

import random
import statistics
from datetime import timedelta

import toolhub
from tests.benchmarks.history import CALLERS, FIRST_KEY, WEEK, filled, writing_in_bulk
from tests.benchmarks.measuring import report
from tests.support.live import logged_in

DECIDED, ASKING_TOOLS = 50_000, 10
# As an upstream's do, the tools that ask apply their own defaults.
_TOOLS = f"""
    from toolhub import Plugin, Tool

    fields = {{"amount": {{"type": "number"}}, "currency": {{"type": "string", "default": "EUR"}}}}
    schema = {{"type": "object", "properties": fields}}
    plugin = Plugin("more", tools=[
        *(Tool(f"idle{{n}}", "A tool.", schema, print, namespace=f"attic{{n % 30}}") for n in range(1000)),
        *(
            Tool(f"pay{{n}}", "A tool.", schema, print, requires_approval=True, fill_defaults=False)
            for n in range({ASKING_TOOLS})
        ),
    ])
"""


def suggestions(servers):
    server = filled(servers, 1000, 1_000_000 - DECIDED, {"more.py": _TOOLS})
    server.module(__name__, timeout=None)
    with logged_in(server) as browser:
        browser.get("/rules/").raise_for_status()
        _time("page /suggestions/", lambda: browser.get("/suggestions/"))
        found = _time("GET /suggestions", lambda: server.admin.get("/api/v1/suggestions")).json()["items"]
        kinds = [each["kind"] for each in found]
        report("  which finds", ", ".join(f"{kinds.count(kind):,} {kind}" for kind in dict.fromkeys(kinds)))
        guard = {"effect": "deny", "test": 'strings(args).exists(s, s.endsWith(".env"))'}
        server.admin.post("/api/v1/rules", json=guard).raise_for_status()
        _time("page /suggestions/, with a rule on every call", lambda: browser.get("/suggestions/"))
        for each in found:
            if each["rule"]:
                server.admin.post(f"/api/v1/suggestions/{each['id']}/apply").raise_for_status()
        _time("page /suggestions/, with those rules applied", lambda: browser.get("/suggestions/"))


def _time(work, load):
    replies = [load().raise_for_status() for _ in range(8)]
    first, *later = (reply.elapsed.total_seconds() * 1000 for reply in replies)
    usual = statistics.median(later)
    report(work, f"{usual:.0f} ms; {first:.0f} ms the first time", "under 1 s", usual < 1000)
    return replies[-1]


def _write_decisions():
    database = toolhub.open().database
    from django.db import connection
    from django.utils import timezone

    from toolhub.core.policy.callers import SYSTEM
    from toolhub.runtime.controls import bulk, keys
    from toolhub.store.models import ApiKey, Call, Decision, Event
    from toolhub.store.models.calls import first_id_at

    chance, now, calls = random.Random(1), timezone.now(), []
    for number in range(DECIDED):
        at, caller = now - WEEK * (1 - number / DECIDED), chance.randrange(CALLERS)
        tool = chance.randrange(ASKING_TOOLS)
        # One tool is always denied, and one now and then.
        denied = tool == 0 or (tool == 1 and chance.random() < 0.1)
        arguments = {"amount": chance.randrange(10_000) / 100, "to": f"shop{chance.randrange(12)}"}
        call = Call.new(id=f"{first_id_at(at)}{number:011x}f", tool=f"pay{tool}", namespace="default")
        call.caller, call.caller_id = f"agent{caller}", f"key:{FIRST_KEY + caller}"
        call.status, call.approved_by = ("denied", None) if denied else ("succeeded", ["ann"])
        call.arguments, call.hold_reason = arguments, "This tool requires approval."
        call.created_at = call.ended_at = at
        calls.append(call)
    with writing_in_bulk():
        Call.objects.bulk_create(calls, batch_size=500)
        Decision.objects.bulk_create(
            (Decision(call=each, approved=bool(each.approved_by), at=now, final=True) for each in calls),
            batch_size=500,
        )
        Event.objects.bulk_create(_events(Event, calls), batch_size=500)
        Event.objects.filter(kind="tool:registered").update(at=now - timedelta(days=60))
        ApiKey.objects.bulk_create(
            ApiKey(FIRST_KEY + n, name=f"agent{n}", hash=str(n), role="agent", created_at=now)
            for n in range(CALLERS)
        )
    keys.create_key(database, SYSTEM, {"name": "last", "role": "agent"})  # its event has every key read again
    bulk.set_access(database, SYSTEM, {f"tool{n}": "write" for n in range(0, 1000, 3)})
    if connection.vendor == "postgresql":  # as it would have done by itself, over a week
        connection.connection.execute("VACUUM ANALYZE")


def _events(model, calls):
    """Numbered below the hub's own, so that the feed passes over them."""
    for number, call in enumerate(calls):
        about = {"call_id": call.id, "caller": call.caller, "caller_id": call.caller_id}
        steps = {
            "approval:requested": "pending",
            "approval:decided": "approved" if call.approved_by else "denied",
        }
        for step, (kind, status) in enumerate(steps.items()):
            revision = 2 * (number - len(calls)) + step
            yield model(revision, call.created_at, kind, call.tool, after={"status": status}, data=about)


if __name__ == "__main__":
    _write_decisions()
