"""One caller's costly requests go one at a time, and hold up nobody else's."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from tests.support.waiting import eventually
from toolhub import Tool
from toolhub.api.app import application
from toolhub.core import limits
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime import turns
from toolhub.runtime.controls.keys import create_key
from toolhub.store.models import Call

pytestmark = pytest.mark.anyio
LARGE = {"text": "x" * 200_000}


@pytest.fixture
def post(hub):
    """Start a REST call, whose body comes in pieces. Its last waits for `upload`."""
    keys = {}

    def post(name, tool, arguments, upload=None):
        if name not in keys:
            keys[name] = create_key(hub.database, SYSTEM, {"name": name, "role": "agent"})[1]
        body = json.dumps({"tool": tool, "arguments": arguments}).encode()
        sent = SimpleNamespace(unread=[body[at : at + 70_000] for at in range(0, len(body), 70_000)])

        async def receive():
            if not sent.unread:
                await asyncio.Future()
            piece = sent.unread.pop(0)
            if upload and not sent.unread:
                await upload.wait()
            return {"type": "http.request", "body": piece, "more_body": bool(sent.unread)}

        async def send(message):
            vars(sent).update(message)

        scope = {"type": "http", "method": "POST", "path": "/api/v1/calls", "query_string": b""}
        scope["headers"] = [(b"authorization", f"Bearer {keys[name]}".encode())]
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
    assert await status(post("other", "work", LARGE)) == 200
    assert await status(post("bot", "work", {})) == 200
    assert (len(first.unread), len(second.unread)) == (0, 2)
    upload.set()
    assert (await status(first), await status(second)) == (200, 200)


async def test_a_stalled_upload_gives_up_its_turn(register, post, monkeypatch):
    monkeypatch.setattr("toolhub.runtime.bodies._UPLOAD_SECONDS", 0)
    register()
    upload = asyncio.Event()
    stalled = post("bot", "work", LARGE, upload)
    assert await status(post("bot", "work", LARGE)) == 200
    upload.set()
    assert await status(stalled) == 200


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
