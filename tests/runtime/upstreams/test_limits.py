"""An upstream that says too much harms only the call that asked."""

import json
import logging
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.upstreams.fakes import TRANSPORTS, spec
from tests.support.waiting import wait_until
from toolhub import InterruptedError, ToolFailedError
from toolhub.core import limits
from toolhub.runtime.upstreams.splitting import EVENT_END, Splitter
from toolhub.runtime.upstreams.stdout import _MendingDecoder

TOO_LARGE = "may or may not have taken effect. Its answer is larger than the limit of 1 MiB"
RESULT = '"result": {"content": [{"type": "text", "text": "FILLING"}], "_meta": {"id": 1}}'
ID_FIRST = {"raw": '{"jsonrpc": "2.0", "id": ID, ' + RESULT + "}", "filling": 2 * limits.MIB}
ID_LAST = ID_FIRST | {"raw": "{" + RESULT + ', "jsonrpc": "2.0", "id": ID}'}


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "UPSTREAM_MESSAGE_BYTES", limits.MIB)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_answer_past_the_limit_ends_its_own_call_and_no_other(desk, fake, transport):
    desk.add(server := fake("work", **TRANSPORTS[transport]))
    with ThreadPoolExecutor(1) as thread:
        other = thread.submit(desk.call, "up__work", do="wait")
        try:
            wait_until(lambda: server.calls)
            for reply in (ID_FIRST, ID_LAST):
                with pytest.raises(InterruptedError, match=TOO_LARGE):
                    desk.call("up__work", reply=reply)
        finally:
            server.release()
        assert not other.result()["isError"]
    assert len(desk.call("up__work", reply=ID_LAST | {"filling": 500_000})["content"][0]["text"]) == 500_000
    assert len(server.calls) == 4


@pytest.mark.parametrize("transport", ["json", "events"])
def test_the_limit_is_on_what_a_compressed_answer_becomes(desk, fake, transport):
    desk.add(fake("work", **TRANSPORTS[transport]))
    packed = {"headers": {"Content-Encoding": "gzip"}}
    with pytest.raises(InterruptedError, match=TOO_LARGE):
        desk.call("up__work", reply=ID_FIRST | packed)
    assert desk.call("up__work", reply=ID_FIRST | packed | {"filling": 1})["content"][0]["text"] == "x"


@pytest.mark.parametrize("content_type", ["application/json", "text/html", "text/event-stream"])
def test_a_huge_error_is_told_by_its_status(desk, fake, content_type):
    desk.add(fake("work", http=True))
    reply = ID_FIRST | {"headers": {"Content-Type": content_type}}
    with pytest.raises(ToolFailedError, match="HTTP 400"):
        desk.call("up__work", reply=reply | {"status": 400})
    with pytest.raises(InterruptedError, match="HTTP 502"):
        desk.call("up__work", reply=reply | {"status": 502})


@pytest.mark.parametrize("page_size", [1, 100])
def test_a_list_is_held_to_the_limit_however_it_is_paged(desk, fake, page_size):
    tools = [spec(f"tool{number}", description="x" * 300_000) for number in range(4)]
    added = desk.add(fake(*tools, page_size=page_size))
    assert added["status"] == "broken"
    assert "larger than the limit of 1 MiB" in added["last_error"]


def test_no_more_than_the_limit_of_a_line_is_held():
    decoder, chunk = _MendingDecoder(), b"x" * 65_536
    decoder.decode(b'{"result": "')
    tracemalloc.start()
    try:
        for _ in range(160):
            decoder.decode(chunk)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * limits.MIB
    assert json.loads(decoder.decode(b'", "id": 7, "jsonrpc": "2.0"}\r\n'))["id"] == 7


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_events_are_found_wherever_the_chunks_end(end):
    stream = b"id: 1\ndata: a\n\ndata: b\ndata: c\n\n".replace(b"\n", end)
    for cut in range(len(stream)):
        splitter = Splitter(EVENT_END)
        events = [*splitter.feed(stream[:cut]), *splitter.feed(stream[cut:])]
        assert [event.strip().splitlines() for event in events] == [
            [b"id: 1", b"data: a"],
            [b"data: b", b"data: c"],
        ]


@pytest.mark.parametrize(("transport", "end"), [("stdio", "\n"), ("sse", "\n\ndata: ")])
def test_stray_output_costs_a_few_lines_of_log(desk, fake, caplog, transport, end):
    desk.add(fake("work", **TRANSPORTS[transport]))
    stray = [
        "Working",
        '{"level": "info"}',
        'Sent {"jsonrpc": "2.0", "id": ID, "result": {}}',
        '{"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "loud"}}',
    ]
    reply = {"raw": end.join([*stray * 100, ID_FIRST["raw"]]), "filling": 1}
    assert desk.call("up__work", reply=reply)["content"][0]["text"] == "x"
    logged = [record for record in caplog.records if record.levelno >= logging.WARNING]
    assert [record.exc_info for record in logged] == [None] * 3
    assert "'up'" in logged[0].message
    assert "Working" in logged[0].message


def test_odd_notifications_on_a_calls_own_stream_log_nothing(desk, fake, caplog):
    desk.add(fake("work", **TRANSPORTS["events"]))
    odd = '{"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": "some"}}\n\ndata: '
    assert not desk.call("up__work", reply={"raw": odd * 10 + ID_FIRST["raw"]})["isError"]
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.parametrize("transport", ["stdio", "sse"])
def test_an_answer_that_is_not_json_still_ends_its_call(desk, fake, transport):
    desk.add(fake("work", **TRANSPORTS[transport]))
    with pytest.raises(InterruptedError, match="not JSON"):
        desk.call("up__work", reply={"raw": r'{"jsonrpc": "2.0", "id": ID, "result": {"content": "C:\q"}}'})
