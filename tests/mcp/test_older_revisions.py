"""Revision 2025-03-26 sends no version header, may send batches, and knows fewer kinds of result."""

import json
import subprocess

import pytest

from tests.support.servers import TOOLHUB

INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


HELLO = request(
    0,
    "initialize",
    protocolVersion="2025-03-26",
    capabilities={},
    clientInfo={"name": "test", "version": "1"},
)
BATCH = [INITIALIZED, request(1, "ping"), request(2, "tools/call", name="echo", arguments={"n": 2})]


@pytest.fixture
def client(shop):
    client = shop.client()
    client.headers["Accept"] = "application/json, text/event-stream"
    opened = client.post("/mcp", json=HELLO)
    assert opened.json()["result"]["protocolVersion"] == "2025-03-26"
    client.headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
    return client


def test_each_request_of_a_batch_is_answered_and_a_bad_one_harms_no_other(client):
    replies = client.post("/mcp", json=[*BATCH, HELLO, {"id": 3}, 7]).json()
    by_id = {reply["id"]: reply for reply in replies}
    assert (by_id[1]["result"], by_id[2]["result"]["structuredContent"]) == ({}, {"n": 2})
    assert [reply["id"] for reply in replies if "error" in reply] == [0, 3, None]
    assert client.post("/mcp", json=[INITIALIZED]).status_code == 202


def test_a_batch_gets_the_list_of_tools_once(client):
    first, second = client.post("/mcp", json=[request(1, "tools/list"), request(2, "tools/list")]).json()
    assert first["result"]["tools"]
    assert "only once" in second["error"]["message"]


def test_a_batch_is_refused_past_its_limit_and_in_later_revisions(client):
    too_many = client.post("/mcp", json=[request(number, "ping") for number in range(101)])
    assert (too_many.status_code, "limit of 100" in too_many.text) == (413, True)
    assert client.post("/mcp", json=BATCH, headers={"Mcp-Protocol-Version": "2025-06-18"}).status_code == 400
    assert client.post("/mcp", json=BATCH, headers={"Content-Type": "text/plain"}).status_code == 400


def test_results_that_the_revision_does_not_know_arrive_as_text(client):
    link = {"type": "resource_link", "uri": "file:///report.pdf", "name": "report"}
    for sent, meaning in [({"content": [link]}, link), ({"structuredContent": {"a": 1}}, {"a": 1})]:
        result = client.post("/mcp", json=request(1, "tools/call", name="rich", arguments=sent)).json()[
            "result"
        ]
        [block] = result["content"]
        assert (block["type"], json.loads(block["text"])) == ("text", meaning)


def test_the_bridge_takes_a_batch(shop):
    command = [*TOOLHUB, "mcp", "--url", shop.url, "--key", shop.client().key]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bridge:
        print(json.dumps(HELLO), json.dumps(BATCH), sep="\n", file=bridge.stdin, flush=True)
        replies = (json.loads(line) for line in bridge.stdout)
        answers = (reply for reply in replies if "id" in reply)
        assert ["result" in next(answers) for _ in range(3)] == [True] * 3
