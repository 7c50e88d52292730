"""A scripted model on a loopback port. It speaks each wire format, and refuses what the real APIs refuse."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support import anthropic_api, openai_api

_ROUTES = {
    "/v1/chat/completions": (openai_api.read_chat, openai_api.chat_reply),
    "/v1/responses": (openai_api.read_responses, openai_api.responses_reply),
    "/v1/messages": (anthropic_api.read, anthropic_api.reply),
}


class Raw(NamedTuple):
    """A turn that is sent as it is."""

    body: object
    status: int = 200


class Stopped(NamedTuple):
    """A turn that ends for this reason, in the API's own word."""

    turn: object
    reason: str


class Seen(NamedTuple):
    """A request, in one form for every format."""

    tools: dict  # name → schema
    results: list  # the texts that answer the last turn's calls
    body: dict
    headers: dict


class ScriptedModel(ThreadingHTTPServer):
    """A turn is a text, a list of `(name, arguments)`, a `Stopped`, a `Raw`, or a function of a `Seen`.

    A model named `gpt-…` or `claude-…` has its provider's rules too. Any other is a compatible server's.
    """

    def __init__(self, connector):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.connector = connector
        self.provider = connector.partition("-")[0]
        self.turns = []
        self.seen = []
        self.refusals = []
        self.url = f"http://127.0.0.1:{self.server_port}" + ("/v1" if self.provider == "openai" else "")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def says(self, *turns):
        self.turns += turns

    def answer(self, path, headers, body):
        try:
            read, write = _ROUTES[path]
            is_chat_only = self.connector == "openai" and not body["model"].startswith("gpt-")
            assert not (is_chat_only and path == "/v1/responses"), "There is no such route."
            assert body.get("tools") != [], "tools must not be empty"
            self.seen.append(seen := Seen(*read(body), body, headers))
            for name, schema in seen.tools.items():
                _check_tool(name, schema)
            turn = self.turns.pop(0)
        except (AssertionError, LookupError, ValueError) as error:
            self.refusals.append(repr(error))
            return Raw(
                {"type": "error", "error": {"type": "invalid_request_error", "message": repr(error)}}, 400
            )
        turn = turn(seen) if callable(turn) else turn
        if isinstance(turn, Raw):
            return turn
        return Raw(write(*(turn if isinstance(turn, Stopped) else (turn, None)), body))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body, status = self.server.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, request)
        if isinstance(body, str):
            kind, text = "text/html", body
        elif isinstance(body, list):
            kind = "text/event-stream"
            text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in body)
        else:
            kind, text = "application/json", json.dumps(body)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _check_tool(name, schema):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), name
    assert schema["type"] == "object" and "properties" in schema, name  # noqa: PT018
    assert not schema.keys() & {"anyOf", "oneOf", "allOf"}, name
