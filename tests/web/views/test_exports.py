import csv
import io
import json

import pytest
from asgiref.sync import async_to_sync

from toolhub.store.queries import exports


@pytest.fixture
def fetch(admin):
    """The pieces of a download."""

    async def pieces(reply):
        return [piece async for piece in reply]

    return lambda path: async_to_sync(pieces)(admin.get(path))


def test_a_csv_of_calls_holds_the_decision_but_no_formula_and_no_secret(send, admin, fetch):
    call = send("refund", {"order": 'é,"\n', "amount": 1, "card": "4242424242424242"}, run_id="=1+1")
    admin.post(f"/approvals/{call.id}/deny/", {"reason": "@me"})
    send("echo")
    text = b"".join(fetch("/calls/export.csv?tool=refund")).decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text, newline=""))
    assert (row["id"], row["run_id"], row["decided_by"], row["decision_reason"]) == (
        call.id,
        "'=1+1",
        "admin",
        "'@me",
    )
    assert json.loads(row["arguments"]) == {
        "order": 'é,"\n',
        "amount": 1,
        "currency": "EUR",
        "card": "[hidden]",
    }


@pytest.mark.parametrize(("limit", "value", "pieces"), [("PIECE_ROWS", 2, 3), ("PIECE_LENGTH", 1, 5)])
def test_json_lines_come_in_pieces_and_hold_every_call_once(send, fetch, monkeypatch, limit, value, pieces):
    monkeypatch.setattr(exports, limit, value)
    calls = [send("echo", {"n": n, "text": "a\u2028\0b"}) for n in range(5)]
    sent = fetch("/calls/export.jsonl")
    lines = [json.loads(line) for line in b"".join(sent).decode().splitlines()]
    assert [(line["id"], line["result"]) for line in lines] == [
        (call.id, call.arguments) for call in calls[::-1]
    ]
    assert len(sent) == pieces


def test_the_trail_exports_with_before_and_after(hub, send, fetch):
    hub.tools.set_priority("echo", 4)
    (line,) = map(json.loads, b"".join(fetch("/audit/export.jsonl?kind=tool:changed")).splitlines())
    assert (line["name"], line["before"], line["after"]) == ("echo", {"priority": 0}, {"priority": 4})
    assert fetch("/audit/export.csv?name=nothing") == [
        b"\xef\xbb\xbfrevision,at,actor,kind,name,before,after,data,actor_id,sentence\r\n"
    ]


def test_an_unknown_format_is_refused(admin):
    assert admin.get("/calls/export.xlsx").status_code == 404
