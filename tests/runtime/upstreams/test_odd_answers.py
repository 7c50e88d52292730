"""Whatever an upstream answers, a call that reached it is not run again unless it says that it failed."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from tests.support.upstreams.fakes import TRANSPORTS
from tests.support.waiting import wait_until
from toolhub import InterruptedError, ToolFailedError
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.upstreams import connection, link


@pytest.fixture
def add(desk, fake):
    def add(transport, **setup):
        desk.add(server := fake("work", **TRANSPORTS[transport], **setup))
        change_tools(
            desk.hub.database, desk.admin, {"up__work": {"timeout": 10, "breaker": {"failure_threshold": 99}}}
        )
        return server

    return add


def call_with_its_key(desk, reply):
    return desk.hub.tools.execute_sync("up__work", {"reply": reply}, idempotency_key=json.dumps(reply)[-200:])


def raw(rest):
    return {"raw": '{"jsonrpc": "2.0", "id": ID, ' + rest + "}"}


def raw_text(text):
    return raw('"result": {"content": [{"type": "text", "text": "' + text + '"}]}')


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_the_usable_parts_of_an_answer_come_back_from_one_run(desk, add, transport):
    server, sent = add(transport), {"type": "text", "text": "Sent."}
    note = 'The call ran, but this part of its answer is not valid MCP: {"type": "image", "data": "aGk="}'
    answers = [
        ({"result": {"content": [sent, {"type": "image", "data": "aGk="}]}}, ["Sent.", note]),
        ({"result": {"content": [sent | {"annotations": {"priority": 7}}], "_meta": 1}}, ["Sent."]),
        ({"result": {"content": [{"type": "text", "text": {"id": 1}}, "more"]}}, ['{"id": 1}', "more"]),
        ({"result": {"content": "Sent.", "isError": "false"}, "error": None}, ["Sent."]),
        ({"result": {"content": None, "isError": None}}, []),
        ({"result": {"content": [sent]}, "error": {"code": 0, "message": ""}}, ["Sent."]),
        (raw_text(r"cut \ud83d"), ["cut \ufffd"]),
        (raw_text("caf\xe9"), ["caf\ufffd"]),
        (raw_text("a\tb"), ["a\tb"]),
    ]
    for reply, texts in answers:
        for _ in range(2):
            result = call_with_its_key(desk, reply)
            assert ([block["text"] for block in result["content"]], result["isError"]) == (texts, False)
    assert len(server.calls) == len(answers)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_answer_that_does_not_say_how_the_call_went_is_interrupted(desk, add, transport):
    server = add(transport)
    replies = [
        {"result": None},
        {"result": "done"},
        {"result": {}},
        {"result": {"content": []}, "error": {"code": -32603, "message": "Half done"}},
        {"error": {"code": -32001, "message": "Request timed out"}},
        raw('"result": {"content": [], "structuredContent": ' + "[" * 300 + "]" * 300 + "}"),
    ]
    if transport != "stdio":
        replies += [
            {"status": 500, "raw": '{"message": "Internal server error"}'},
            {"status": 500, "raw": '{"id": "trace-1", "error": {"code": 500, "message": "Bad gateway"}}'},
            {"status": 500, "id": None, "error": {"code": -32603, "message": "Internal server error"}},
        ]
    if transport == "json":
        replies += [{"status": 499, "raw": ""}, {"id": None, "error": {"code": -32603, "message": "Oops"}}]
        replies += [{"status": 202}, {"raw": '{"jsonrpc": "2.'}, {"headers": {"Content-Type": "text/html"}}]
    for reply in replies * 2:
        with pytest.raises(InterruptedError, match="may or may not have taken effect"):
            call_with_its_key(desk, reply)
    assert len(server.calls) == len(replies)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_upstreams_own_error_fails_the_call_at_once_however_it_is_spelled(desk, add, transport):
    add(transport)
    for error, cause in [
        ({"code": -32603, "message": None}, "No reason was given"),
        ({"code": "E_FULL", "message": "Disk full"}, "Disk full"),
        ({"code": -32603, "data": {"field": "to"}}, "field"),
        ("Disk full", "Disk full"),
    ]:
        with pytest.raises(ToolFailedError, match=cause):
            desk.call("up__work", reply={"error": error})


def test_an_answer_to_the_very_request_counts_whatever_its_http_status(desk, add):
    add("json")
    error = {"code": -32603, "message": "Disk full"}
    for reply in ({"status": 500, "error": error}, {"status": 400, "id": None, "error": error}):
        with pytest.raises(ToolFailedError, match="Disk full"):
            desk.call("up__work", reply=reply)
    assert not desk.call("up__work", reply={"status": 400, "result": {"content": []}})["isError"]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_upstream_of_revision_2025_03_26_may_answer_in_a_batch(desk, add, transport):
    add(transport, revision="2025-03-26")
    changed = '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}'
    result = desk.call("up__work", reply={"raw": f"[{changed}, {raw_text('Sent.')['raw']}, {changed}]"})
    assert (result["content"][0]["text"], desk.describe()["protocol"]) == ("Sent.", "2025-03-26")


@pytest.mark.parametrize(
    ("transport", "refusal"),
    [
        ("json", {"status": 429}),
        ("json", {"status": 502}),
        ("json", {"status": 401}),
        ("sse", {"status": 429}),
        ("stdio", {"error": {"code": -32603, "message": "Busy"}}),
    ],
)
def test_a_refused_list_cuts_off_no_running_call(desk, add, monkeypatch, transport, refusal):
    monkeypatch.setattr(link, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(link, "FIRST_RETRY_SECONDS", 0.05)
    monkeypatch.setattr(connection, "_GRACE_SECONDS", 0)
    server = add(transport)
    with ThreadPoolExecutor() as threads:
        running = threads.submit(desk.call, "up__work", do="wait")
        wait_until(lambda: server.calls)
        server.offer("work", list_reply=refusal)
        wait_until(lambda: desk.describe()["status"] == "broken")
        server.release()
        assert not running.result(30)["isError"]

    server.offer("work")
    wait_until(lambda: desk.events("connected"))


@pytest.mark.parametrize("connected", [True, False])
def test_lists_are_as_far_apart_as_retry_after_asks(desk, add, monkeypatch, connected):
    monkeypatch.setattr(link, "CHECK_SECONDS", 0.05)
    monkeypatch.setattr(link, "FIRST_RETRY_SECONDS", 0.05)
    server = add("json")
    server.offer("work", list_reply={"status": 429, "headers": {"Retry-After": "1"}})
    if not connected:
        desk.reconnect()
    wait_until(lambda: len(server.logged("refused_lists")) >= 3)
    assert all(later - earlier >= 1 for earlier, later in pairwise(server.logged("refused_lists")[-2:]))


def test_calls_go_on_during_a_pause_unless_they_need_a_new_list(desk, add, monkeypatch):
    monkeypatch.setattr(link, "CHECK_SECONDS", 0.05)
    server, later = add("json"), format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)
    server.offer("work", list_reply={"status": 429, "headers": {"Retry-After": later}})
    wait_until(lambda: "asked for a pause" in desk.describe()["last_error"])
    assert (desk.call("up__work")["isError"], desk.events("broken")) == (False, [])

    with pytest.raises(InterruptedError):
        desk.call("up__work", reply={"status": 502})
    with pytest.raises(ToolFailedError, match=r"was not sent.*asked for a pause"):
        desk.call("up__work")
    assert len(server.logged("refused_lists")) == 1
