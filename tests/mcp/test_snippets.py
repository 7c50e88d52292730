"""The Keys page's Python snippets, run as they are printed against a scripted model."""

import json
import re
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support.installs import installed_once, make_environment
from toolhub.core.text.snippets import snippets

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

PACKAGES = {"openai-agents": "openai-agents==0.28.0", "pydantic-ai": "pydantic-ai-slim[mcp,openai]==2.82.0"}
HOLD = 6  # longer than openai-agents waits by default


def python_with(client):
    def install(folder):
        make_environment(folder, sys.executable, PACKAGES[client])

    return installed_once(re.sub(r"\W+", "-", PACKAGES[client]), install) / "bin" / "python"


def next_step(order, answers):
    """Ask for a refund, ask again, and after the second "pending" have it approved and wait for it."""

    def call(name, arguments):
        call_id = f"call_{len(answers)}"
        return {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}

    if len(answers) < 2:
        return call("refund", order.arguments)
    if len(answers) == 2:
        order.decide("approve")
        return call("toolhub_wait", {"call_id": re.search(r"[0-9a-f]{20,}", answers[-1])[0]})
    words = {"type": "output_text", "text": answers[-1], "annotations": []}
    return {"type": "message", "id": "last", "role": "assistant", "status": "completed", "content": [words]}


@pytest.fixture
def model(order):
    """The address of a stand-in for OpenAI's Responses API."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answers = [str(item["output"]) for item in request["input"] if "output" in item]
            reply = {"id": "reply", "object": "response", "created_at": 1, "model": request["model"]}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply | {"output": [next_step(order, answers)]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("client", PACKAGES)
def test_a_snippet_outlasts_two_holds_and_collects_the_approval(shop, order, model, client, tmp_path):
    key = shop.client(namespaces=["shop"], hold_seconds=HOLD).key
    (source,) = (each.text for each in snippets(shop.url, key, HOLD) if each.client == client)
    env = {"OPENAI_BASE_URL": model, "OPENAI_API_KEY": "unused", "OPENAI_AGENTS_DISABLE_TRACING": "1"}
    done = subprocess.run(
        [python_with(client), "-c", source],
        env=env | {"HOME": tmp_path},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"refunded\W+10", done.stdout), done.stdout
    assert ([bool(call["run_id"]) for call in order.calls()], order.runs()) == ([True], 1)
