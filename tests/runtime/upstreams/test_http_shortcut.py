"""A call to an HTTP upstream skips the SDK's client. `test_odd_answers.py` has more that is handed over."""

import subprocess
import sys

import pytest
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher

from tests.support.upstreams.fakes import TRANSPORTS
from tests.support.waiting import wait_until
from toolhub import ToolhubError
from toolhub.runtime.calls.context import CallContext
from toolhub.runtime.controls.tools import change_tools
from toolhub.runtime.upstreams.http_shortcut import ShortcutTransport

DONE = '{"jsonrpc": "2.0", "id": ID, "result": {"content": []}}'


@pytest.fixture
def through_sdk(monkeypatch):
    """The calls that the SDK has been asked to send."""
    calls, send = [], JSONRPCDispatcher.send_raw_request

    def noting(self, method, params, *options):
        calls.extend([params] if method == "tools/call" else [])
        return send(self, method, params, *options)

    monkeypatch.setattr(JSONRPCDispatcher, "send_raw_request", noting)
    return calls


def posts_of(server, method):
    return [post for post in server.posts if post[2]["method"] == method]


@pytest.mark.parametrize("transport", ["json", "events"])
def test_the_shortcut_sends_and_returns_what_the_sdk_would(desk, fake, monkeypatch, through_sdk, transport):
    desk.add(server := fake("work", token="a-long-token", **TRANSPORTS[transport]))
    arguments = {"text": "é\n", "none": None, "numbers": [1.5, 10**30]}
    result = desk.call("up__work", **arguments)
    assert through_sdk == []
    monkeypatch.setattr(ShortcutTransport, "is_open", False)
    assert (desk.call("up__work", **arguments), len(through_sdk)) == (result, 1)

    def seen(path, headers, message):
        assert message.pop("id") == message["params"]["_meta"].pop("progressToken")
        return path, sorted((name.lower(), value) for name, value in headers.items()), message

    ours, sdks = (seen(*post) for post in posts_of(server, "tools/call"))
    assert ours == sdks


def test_a_stream_with_progress_is_handed_over_and_its_call_sent_once(desk, fake, monkeypatch, through_sdk):
    heard = []

    async def progress(self, done, total):
        heard.append((done, total))

    monkeypatch.setattr(CallContext, "progress", progress)
    desk.add(server := fake("work", **TRANSPORTS["events"]))
    params = '{"progressToken": ID, "progress": 1, "total": 2, "message": 3}'
    told = f'{{"jsonrpc": "2.0", "method": "notifications/progress", "params": {params}}}'
    assert not desk.call("up__work", reply={"raw": f"{told}\n\ndata: {DONE}"})["isError"]
    assert (wait_until(lambda: heard), len(through_sdk), len(server.calls)) == ([(1, 2)], 1, 1)


def test_a_cookie_is_sent_back_with_later_calls(desk, fake):
    desk.add(server := fake("work", http=True))
    desk.call("up__work", reply={"raw": DONE, "headers": {"Set-Cookie": "node=2"}})
    desk.call("up__work")
    assert [headers["Cookie"] for _, headers, _ in posts_of(server, "tools/call")] == [None, "node=2"]


def test_a_call_is_not_redirected_to_another_origin(desk, fake):
    desk.add(fake("work", http=True, token="a-long-token"))
    other = fake("work", http=True)
    with pytest.raises(ToolhubError, match="not followed"):
        desk.call("up__work", reply={"status": 307, "raw": "", "headers": {"Location": other.url}})
    assert other.posts == []


def test_a_2025_server_is_told_which_call_was_given_up(desk, fake):
    desk.add(server := fake("work", http=True))
    change_tools(desk.hub.database, desk.admin, {"up__work": {"timeout": 0.2}})

    def has_arrived():  # on a slow machine the call may time out before it is sent
        with pytest.raises(ToolhubError):
            desk.call("up__work", do="wait")
        return posts_of(server, "tools/call")

    request_id = wait_until(has_arrived)[0][2]["id"]
    cancelled = "notifications/cancelled"
    wait_until(lambda: request_id in [post[2]["params"]["requestId"] for post in posts_of(server, cancelled)])


@pytest.mark.slow
def test_only_an_http_upstream_imports_aiohttp():
    script = "import sys, toolhub.runtime.upstreams.connection; sys.exit('aiohttp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
