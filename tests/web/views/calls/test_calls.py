from datetime import UTC, datetime, timedelta

import pytest

from toolhub.store.models import Call
from toolhub.store.models.calls import first_id_at
from toolhub.store.queries import history

ROWS = r'<tr id="row-(\w+)"'
NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


@pytest.fixture
def past(hub):
    """120 calls, a minute apart, newest first."""
    moments = (NOON - timedelta(minutes=n) for n in range(120))
    return Call.objects.bulk_create(
        Call(
            id=f"{first_id_at(at)}{0:012x}",
            created_at=at,
            tool=f"tool{n % 2}",
            caller=f"bot{n % 3}",
            status="failed" if n % 5 == 0 else "succeeded",
            run_id=f"run{n // 10}",
        )
        for n, at in enumerate(moments)
    )


def test_calls_are_paged_newest_first(past, walk):
    ids = [call.id for call in past]
    assert walk("/calls/", ROWS) == [ids[:50], ids[50:100], ids[100:]]


@pytest.mark.parametrize("depth", [7, 1000])
def test_every_filter_finds_all_its_calls_however_far_one_search_goes(past, walk, monkeypatch, depth):
    monkeypatch.setattr(history, "SEARCH_DEPTH", depth)
    for query, wanted in {
        "tool=tool1": past[1::2],
        "run_id=run3": past[30:40],
        "tool=tool0&caller=bot0": past[::6],
        "tool=tool0&caller=bot0&status=failed": past[::30],
        "since=2026-01-05T11:50Z&until=2026-01-05T12:55%2B01:00": past[6:11],
        "tool=tool0&caller=nobody": [],
    }.items():
        assert [each for page in walk(f"/calls/?{query}", ROWS) for each in page] == [
            call.id for call in wanted
        ]


@pytest.mark.parametrize("query", ["status=done", "since=yesterday", "until=9999-01-01T00:00"])
def test_a_bad_filter_is_named(admin, query):
    reply = admin.get(f"/calls/?{query}", headers={"HX-Request": "true"})
    assert (reply.status_code, query.partition("=")[0] in reply.text) == (400, True)


def test_a_failed_calls_page_has_its_timeline_and_traceback(send, read):
    page = read(f"/calls/{send('flaky', {'fail': True}).id}/")
    assert "tool_failed RuntimeError: <b>the line is down</b> Traceback" in page
    assert page.index("Called by bot") < page.index("Started") < page.index("Failed after")


def test_a_calls_page_leads_to_its_nested_calls_and_back(send, read, walk):
    parent = send("close_account", {"name": "acme"})
    ((lookup, request),) = walk(f"/calls/{parent.id}/", ROWS)
    assert 'Result JSON { "looked_up": "acme" }' in read(f"/calls/{lookup}/")
    assert "Made by close_account running" in read(f"/calls/{request}/")


def test_a_long_result_is_cut_on_the_page_and_whole_in_the_download(send, read, admin):
    call = send("echo", {"text": "x" * 60_000})
    assert "This is only its start" in read(f"/calls/{call.id}/")
    assert admin.get(f"/calls/{call.id}/result/").json() == call.arguments


def test_an_mcp_result_reads_as_its_text(send, read):
    call = send("echo")
    blocks = [
        {"type": "text", "text": "A chart."},
        {"type": "image", "mimeType": "image/png", "data": "AAAA"},
    ]
    Call.objects.update(rich=True, result={"content": blocks, "isError": False})
    assert "A chart. [image: image/png, 3 bytes]" in read(f"/calls/{call.id}/")


def test_a_call_of_an_unknown_tool_has_a_page_and_an_unknown_call_has_none(send, read, admin):
    call = send("no/such <tool>")
    assert "There is no tool named 'no/such <tool>'" in read(f"/calls/{call.id}/")
    assert "blocked no/such <tool>" in read("/calls/")
    assert admin.get("/calls/nothing/").status_code == 404
