"""Finding calls by the text in their stored arguments."""

import json

import pytest

from toolhub import Tool
from toolhub.core import limits


@pytest.fixture
def search(hub, api):
    hub.provide(
        "plugin:shop",
        [
            Tool("work", "", None, dict, sensitive=["card"]),
            Tool("held", "", None, dict, sensitive=["card"], requires_approval=True, namespace="money"),
        ],
    )
    admin = api()

    def search(text, client=admin, **more):
        return client.get("/api/v1/calls", params={"q": text} | more).raise_for_status().json()

    return search


def ids(page):
    return [each["id"] for each in page["items"]]


def test_text_is_found_as_it_was_sent_in_any_case_and_at_any_depth(search, call):
    examples = {
        " a-39 ": {"orders": [{"id": "A-39"}]},
        "MÜLLER": {"name": "Mu\u0308ller"},
        "山田": {"name": "山田"},
        'say "hi"': {"text": 'They say "hi"'},
        "c:\\new": {"path": "C:\\new"},
        "100%": {"text": "100%"},
        "a_b": {"text": "a_b"},
        "4711": {"number": 4711},
        "🙂": {"text": "ok 🙂"},
    }
    call({"near": ["A-3", "100 ", "axb", "line\nnew", "Muller"]})
    calls = {text: [call(arguments).id] for text, arguments in examples.items()}
    assert {text: ids(search(text)) for text in examples} == calls
    assert [ids(search(text)) for text in ("u5c71", '":', "\\nnew")] == [[], [], []]  # only in the JSON


def test_a_secret_is_never_found(search, call, api):
    secrets = {"card": "4111-secret", "password": "hunter2hunter2"}
    held = call(secrets | {"note": "The card is 4111-secret", "amount": 1234}, "held")
    edit = {"card": "5500-secret", "amount": 99}
    api().post(f"/api/v1/calls/{held.id}/approve", json={"arguments": edit}).raise_for_status()
    call(secrets)
    call({"password": "hunter2hunter2"}, "unknown")
    assert ids(search("1234")) == [held.id]  # as it was before the edit
    for text in ("5500-secret", "hunter2"):
        assert ids(search(text)) == []
    assert ids(search("4111-secret", tool="held")) == ids(search("4111-secret", tool="work")) == []


def test_a_search_keeps_to_what_the_reader_may_see(search, call, api):
    agent = api("agent")
    own = agent.post("/api/v1/calls", json={"tool": "work", "arguments": {"order": "A-39"}}).json()["id"]
    held = call({"order": "A-39"}, "held").id
    assert ids(search("A-39")) == [held, own]
    assert ids(search("A-39", agent)) == ids(search("A-39", status="succeeded")) == [own]
    assert ids(search("A-39", api("viewer", namespaces=["money"]))) == [held]


def test_a_search_whose_time_is_up_says_how_far_it_looked_and_goes_on_from_there(
    search, call, read, cli, monkeypatch
):
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0)
    calls = [call({"order": "A-39" if number in (0, 1, 7) else "B"}) for number in range(13)]
    pages = [search("A-39")]
    assert (pages[0]["items"], bool(pages[0]["searched_back_to"])) == ([], True)
    assert "Searched back to" in read("/calls/?q=A-39")
    while pages[-1]["next"]:
        pages.append(search("A-39", cursor=pages[-1]["next"], limit=1))
    wanted = [calls[number].id for number in (7, 1, 0)]
    assert [each for page in pages for each in ids(page)] == wanted
    assert pages[-1]["searched_back_to"] is None

    exported = cli("audit", "export-calls", "--search", "A-39", "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["id"] for line in exported] == wanted


def test_a_text_that_cannot_be_searched_for_is_refused(api):
    for text in ("x" * 201, "a\0b"):
        assert api().get("/api/v1/calls", params={"q": text}).status_code == 422
