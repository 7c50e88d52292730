"""The printed command, run by a shell against stand-ins for a hub, a proxy and curl."""

import json
import os
import re
import socket
import subprocess
import threading
from html import unescape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from typer.testing import CliRunner

from tests.hooks.events import AGENTS
from tests.hooks.settings import hooks_of, printed
from tests.support.servers import free_port
from toolhub.cli.main import app
from toolhub.core.errors import ToolhubError
from toolhub.core.hooks.settings import MEDIA_TYPE
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.keys import create_key

KEY = "th_a-key-of-the-test"
EVENT = '{"tool_input": {"command": "echo \'$x\' %s \\\\n é"}}'


def run(hook, **env):
    env = {"PATH": os.defpath, "TOOLHUB_KEY": KEY} | env
    command = ["/bin/sh", "-c", hook["command"]]
    return subprocess.run(command, input=EVENT, env=env, capture_output=True, encoding="utf-8")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status, headers, text = self.server.answer
        self.send_response(status)
        for name, value in ({"Content-Length": len(text)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def stand_in():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("agent", AGENTS)
def test_the_event_goes_to_the_hub_and_its_answer_comes_back(stand_in, agent):
    stand_in.answer = (200, {"Content-Type": MEDIA_TYPE}, '{"reason": "a <b> %s \\n"}')
    for hook in hooks_of(agent, stand_in.url + "/", "--wait", "40"):
        done = run(hook)
        assert (done.returncode, done.stdout, done.stderr) == (0, stand_in.answer[2], "")
        seconds = hook["timeout"] / (1000 if agent == "gemini" else 1)
        assert seconds > int(re.search(r" -m (\d+)", hook["command"])[1])

    paths = [f"/api/v1/hooks/{agent}?wait=40", f"/api/v1/hooks/{agent}"]
    assert stand_in.requests == [(path, f"Bearer {KEY}", EVENT) for path in paths]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {"Content-Type": "application/problem+json"}, '{"detail": "Unknown key."}'), "Unknown key."),
        ((200, {"Content-Type": "text/html"}, "<p>Sign in</p>" * 500), "HTTP 200 text/html: <p>Sign in"),
        ((200, {"Content-Type": "application/json"}, "{}"), "HTTP 200 application/json"),
        ((307, {"Location": "/login"}, ""), "HTTP 307"),
        ((502, {}, ""), "HTTP 502"),
        ((200, {"Content-Type": MEDIA_TYPE, "Content-Length": 90}, "{}"), "curl: (18)"),
    ],
)
def test_any_answer_but_the_hubs_blocks_the_tool(stand_in, answer, cause):
    stand_in.answer = answer
    done = run(hooks_of("codex", stand_in.url)[0])
    assert (done.returncode, done.stdout, len(stand_in.requests)) == (2, "", 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("env", "cause"),
    [({}, "curl: (7)"), ({"TOOLHUB_KEY": ""}, "TOOLHUB_KEY is not set"), ({"PATH": "/nowhere"}, "not found")],
)
def test_with_no_hub_key_or_curl_the_tool_is_blocked_and_a_result_is_kept(env, cause):
    before, after = (run(hook, **env) for hook in hooks_of("codex", f"http://127.0.0.1:{free_port()}"))
    assert (before.returncode, before.stdout, after.returncode, after.stdout) == (2, "", 1, "")
    assert cause in before.stderr
    assert cause in after.stderr


def test_a_hub_that_never_answers_blocks_the_tool():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hook, _ = hooks_of("codex", f"http://127.0.0.1:{silent.getsockname()[1]}")
        done = run({"command": re.sub(r" -m \d+", " -m 0.1", hook["command"])})
    assert (done.returncode, "curl: (28)" in done.stderr) == (2, True)


def test_the_key_is_not_among_curls_arguments(tmp_path):
    (tmp_path / "curl").write_text('#!/bin/sh\necho "curl was given $*"; exit 1')
    (tmp_path / "curl").chmod(0o755)
    told = run(hooks_of("codex", "http://127.0.0.1:9")[0], PATH=str(tmp_path)).stderr
    assert "/api/v1/hooks/codex" in told
    assert KEY not in told


def test_cursors_settings_are_flat_and_fail_closed():
    settings = json.loads(printed("cursor"))
    assert settings["version"] == 1
    assert list(settings["hooks"]) == ["preToolUse", "postToolUse", "postToolUseFailure"]
    assert settings["hooks"]["preToolUse"][0]["failClosed"] is True


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["print", "vim"], "claude-code, codex, cursor, gemini"),
        (["print", "codex", "--url", "tools.example.com"], "must look like"),
        (["policy", "--app", 'a"b'], "The app's name"),
    ],
)
def test_bad_input_is_named(words, cause):
    with pytest.raises(ToolhubError, match=cause):
        CliRunner().invoke(app, ["hook", *words], catch_exceptions=False)


def test_the_page_of_a_key_with_an_app_has_the_same_settings(admin, hub):
    def page_of(**fields):
        key, _ = create_key(hub.database, SYSTEM, {"role": "agent"} | fields)
        return unescape(admin.get(f"/keys/{key.pk}/").text)

    page = page_of(name="laptop", app="coding")
    assert all(printed(agent, "--url", "http://testserver").strip() in page for agent in AGENTS)
    assert "/hooks/" not in page_of(name="bot")
