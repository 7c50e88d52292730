"""A scripted model on a loopback port. It speaks both wire formats, and refuses what the real APIs refuse."""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_ids = itertools.count(1)


class Raw(NamedTuple):
    """A turn that is sent as it is."""

    body: object
    status: int = 200


class Seen(NamedTuple):
    """A request, in one form for both formats."""

    tools: dict  # name → schema
    results: list  # the texts that answer the last turn's calls
    body: dict
    headers: dict


class ScriptedModel(ThreadingHTTPServer):
    """Each turn is a text, a list of `(name, arguments)`, a `Raw`, or a function from a `Seen` to one."""

    def __init__(self, connector):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.connector, self.turns, self.seen = connector, [], []
        self.url = f"http://127.0.0.1:{self.server_port}" + ("/v1" if connector == "openai" else "")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def says(self, *turns):
        self.turns += turns

    def answer(self, path, headers, body):
        read, write, own_path = _FORMATS[self.connector]
        try:
            assert path == own_path, f"There is no route {path}."
            assert body.get("tools") != [], "tools must not be empty"
            self.seen.append(seen := Seen(*read(body), body, headers))
            for name, schema in seen.tools.items():
                _check_tool(name, schema)
            turn = self.turns.pop(0)
        except (AssertionError, LookupError, ValueError) as error:
            return Raw(
                {"type": "error", "error": {"type": "invalid_request_error", "message": repr(error)}}, 400
            )
        turn = turn(seen) if callable(turn) else turn
        return turn if isinstance(turn, Raw) else Raw(write(turn))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body, status = self.server.answer(self.path, {k.lower(): v for k, v in self.headers.items()}, request)
        is_page = isinstance(body, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.end_headers()
        self.wfile.write((body if is_page else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass


def _check_tool(name, schema):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name), name
    assert schema["type"] == "object" and "properties" in schema, name  # noqa: PT018
    assert not schema.keys() & {"anyOf", "oneOf", "allOf"}, name


def _read_openai(body):
    awaited, results = [], []
    for message in body["messages"]:
        if message["role"] == "tool":
            awaited.remove(message["tool_call_id"])
            results.append(message["content"])
            continue
        assert not awaited, "a tool call has no result"
        calls, results = message.get("tool_calls", ()), []
        awaited = [call["id"] for call in calls]
        for call in calls:
            json.loads(call["function"]["arguments"])
    assert not awaited, "a tool call has no result"
    return {
        each["function"]["name"]: each["function"]["parameters"] for each in body.get("tools", ())
    }, results


def _read_anthropic(body):
    assert body["max_tokens"] > 0
    awaited, results = [], []
    for message in body["messages"]:
        blocks = [] if isinstance(message["content"], str) else message["content"]
        assert all(block.get("text") != "" for block in blocks), "text blocks must not be empty"
        answers = [block for block in blocks if block["type"] == "tool_result"]
        assert [block["tool_use_id"] for block in answers] == awaited, "results must follow their calls"
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        results = [block["content"] for block in answers]
    tools = {each["name"]: each["input_schema"] for each in body.get("tools", ())}
    for name in (name for schema in tools.values() for name in schema.get("properties", ())):
        assert re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name), name
    return tools, results


def openai_reply(turn, stop=None):
    message = {"role": "assistant", "content": turn}
    if not isinstance(turn, str):
        functions = [
            {"name": name, "arguments": sent if isinstance(sent, str) else json.dumps(sent)}
            for name, sent in turn
        ]
        calls = [{"id": f"call_{next(_ids)}", "type": "function", "function": each} for each in functions]
        message |= {"content": None, "tool_calls": calls}
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": stop or ("stop" if message["content"] else "tool_calls"),
    }
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
    }


def anthropic_reply(turn, stop=None):
    text, calls = (turn, []) if isinstance(turn, str) else ("", turn)
    uses = [
        {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": sent} for name, sent in calls
    ]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [{"type": "text", "text": text}, *uses],
        "stop_reason": stop or ("tool_use" if calls else "end_turn"),
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


_FORMATS = {
    "openai": (_read_openai, openai_reply, "/v1/chat/completions"),
    "anthropic": (_read_anthropic, anthropic_reply, "/v1/messages"),
}
