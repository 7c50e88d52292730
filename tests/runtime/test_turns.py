"""One caller's costly requests go one at a time, and hold up nobody else's."""

import asyncio
import json
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.waiting import eventually
from toolhub import Tool
from toolhub.api.app import application
from toolhub.core import limits
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime import turns
from toolhub.runtime.calls.admission import judge_new
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls.keys import create_key
from toolhub.runtime.offers.service import offers_of
from toolhub.store.models import Call

pytestmark = pytest.mark.anyio
LARGE = {"text": "x" * 200_000}


@pytest.fixture
def post(hub):
    """Start a REST call, whose body comes in pieces. Its last waits for `upload`."""
    keys = {}

    def post(name, tool, arguments, upload=None, headers=()):
        if name not in keys:
            keys[name] = create_key(hub.database, SYSTEM, {"name": name, "role": "agent"})[1]
        body = json.dumps({"tool": tool, "arguments": arguments}).encode()
        sent = SimpleNamespace(unread=[body[at : at + 70_000] for at in range(0, len(body), 70_000)])
        sent.left = asyncio.Event()

        async def receive():
            if not sent.unread:
                await sent.left.wait()
                return {"type": "http.disconnect"}
            piece = sent.unread.pop(0)
            if upload and not sent.unread:
                await upload.wait()
            return {"type": "http.request", "body": piece, "more_body": bool(sent.unread)}

        async def send(message):
            vars(sent).update(message)

        scope = {"type": "http", "method": "POST", "path": "/api/v1/calls", "query_string": b""}
        scope["headers"] = [(b"authorization", f"Bearer {keys[name]}".encode()), *headers]
        sent.done = asyncio.create_task(application(scope, receive, send))
        return sent

    return post


async def status(sent):
    await sent.done
    return sent.status


async def test_a_large_request_stays_unread_until_its_callers_last_is_admitted(register, post, monkeypatch):
    monkeypatch.setattr("toolhub.runtime.bodies._UPLOAD_SECONDS", 60)
    register()
    upload = asyncio.Event()
    first, second = post("bot", "work", LARGE, upload), post("bot", "work", LARGE)
    measured = post("bot", "work", LARGE, headers=[(b"content-length", b"200000")])
    assert await status(post("other", "work", LARGE)) == 200
    assert await status(post("bot", "work", {})) == 200
    assert (len(first.unread), len(second.unread), len(measured.unread)) == (0, 2, 3)
    upload.set()
    assert [await status(each) for each in (first, second, measured)] == [200] * 3


async def test_a_stalled_upload_gives_up_its_turn(register, post, monkeypatch):
    monkeypatch.setattr("toolhub.runtime.bodies._UPLOAD_SECONDS", 0)
    register()
    upload = asyncio.Event()
    stalled = post("bot", "work", LARGE, upload)
    assert await status(post("bot", "work", LARGE)) == 200
    upload.set()
    assert await status(stalled) == 200


async def test_a_client_that_times_out_and_retries_is_still_judged_one_at_a_time(hub, post, monkeypatch):
    judging, go_on = [], threading.Event()

    def judge(attempt, catalog):
        judging.append(attempt.request.arguments["try"])
        go_on.wait(30)
        return judge_new(attempt, catalog)

    monkeypatch.setattr("toolhub.runtime.calls.pipeline.judge_new", judge)
    first = post("bot", "nothing", LARGE | {"try": 1})
    await eventually(lambda: judging)
    first.left.set()
    await first.done
    second, third = (post("bot", "nothing", LARGE | {"try": number}) for number in (2, 3))
    second.left.set()
    await eventually(lambda: len(third.unread) < 3)
    unread = len(second.unread)
    go_on.set()
    assert (unread, await status(third), judging) == (2, 404, [1, 3])


async def test_a_turn_does_not_last_while_the_tool_runs(hub, post, monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_TURN_SECONDS", 600)
    finish = asyncio.Event()

    async def slow(arguments):
        await finish.wait()

    hub.tools.register(Tool("slow", "Slow.", None, slow))
    calls = [post("bot", "slow", LARGE) for _ in range(3)]
    await eventually(lambda: Call.objects.filter(status="running").count() == 3)
    finish.set()
    assert [await status(each) for each in calls] == [200] * 3


async def test_a_caller_past_its_burst_of_refusals_takes_turns_with_small_calls_too(hub, key, post, clock):
    for _ in range(2):
        await asyncio.gather(*(post("bot", "nothing", {}).done for _ in range(limits.REFUSAL_BURST + 10)))
    (bot,) = hub.catalog.keys.values()
    assert hub.turns.turn(bot.id, may_call=True).is_due
    assert not hub.turns.turn(bot.id, may_call=False).is_due
    assert not hub.turns.turn(key("other").id, may_call=True).is_due
    clock.now += 60
    assert not hub.turns.turn(bot.id, may_call=True).is_due


async def test_so_does_an_app_that_keeps_making_up_names(hub, key, clock):
    app = key("shop", app="shop")
    await hub.apps.ask(CallRequest("new", {}, app, idempotency_key="1"), 0)
    assert hub.turns.turn(app.id, may_call=True).is_due
    clock.now += 2
    await hub.apps.ask(CallRequest("new", {}, app, idempotency_key="2"), 0)
    assert not hub.turns.turn(app.id, may_call=True).is_due


@pytest.mark.parametrize(
    ("method", "path", "takes_one"),
    [
        ("GET", "calls", True),
        ("GET", "tools/wrk", True),
        ("POST", "tools/wrk/why", True),
        ("POST", "tools/preview", True),
        ("GET", "calls/some-id", False),
        ("POST", "pause", False),
    ],
)
def test_a_crowd_of_reads_takes_turns_but_no_stop_or_wait_does(
    hub, api, monkeypatch, method, path, takes_one
):
    client, taken = api(), []
    (caller,) = hub.catalog.keys.values()

    async def begin_work(turn):
        taken.append(turn)

    monkeypatch.setattr(turns.Turn, "begin_work", begin_work)
    monkeypatch.setattr(hub.turns, "note_costly", lambda *given: None)  # the call that it waits on is made up
    with ExitStack() as others:
        for _ in range(3):
            others.enter_context(hub.turns.turn(caller.id, reads=True))
        client.request(method, f"/api/v1/{path}")
    client.request(method, f"/api/v1/{path}")
    assert len(taken) == takes_one


async def test_a_list_that_is_ready_is_not_charged_for_waiting_on_a_busy_server(hub, key, clock):
    caller, began = key(), clock.now

    def waited():
        clock.now += 1
        hub.turns.note_request("other")

    for _ in range(5):
        await offers_of(hub).in_turn(caller, waited)
    assert clock.now - began == 5


def test_a_caller_that_waits_for_a_call_that_is_not_there_takes_turns(hub, api, clock):
    assert api("agent").get("/api/v1/calls/made-up").status_code == 404
    (bot,) = hub.catalog.keys.values()
    assert hub.turns.turn(bot.id, may_call=True).is_due


@pytest.fixture
def clock(monkeypatch):
    """Time passes only when the test says so, or when a caller rests."""
    clock = SimpleNamespace(now=1000.0)

    async def sleep(seconds):
        clock.now += seconds

    monkeypatch.setattr(turns, "monotonic", lambda: clock.now)
    monkeypatch.setattr(turns, "sleep", sleep)
    return clock


async def share_of_time(clock, turn_count, other_caller):
    line, began = turns.Turns(), clock.now
    for _ in range(turn_count):
        with line.turn("bot", may_call=True) as turn:
            await turn.begin_work()
            clock.now += 0.25
            line.note_request(other_caller)
    return turn_count * 0.25 / (clock.now - began)


async def test_costly_work_gets_a_quarter_of_the_time_while_others_are_about(clock):
    assert await share_of_time(clock, 200, "other") == pytest.approx(0.25, abs=0.01)


async def test_a_caller_that_is_alone_or_only_briefly_costly_does_not_rest(clock):
    assert await share_of_time(clock, 200, "bot") == 1
    assert await share_of_time(clock, 4, "other") == 1
