"""The test's side of `fake_server`: as a child process, or over HTTP on a thread."""

import gzip
import json
import queue
import subprocess
import sys
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.upstreams import fake_server
from toolhub.core.upstreams.targets import Target

TRANSPORTS = {"stdio": {}} | {way: {"http": True, "answers": way} for way in ("json", "events", "sse")}
_EVENTS = {"Content-Type": "text/event-stream"}


def spec(name, **fields):
    return {"name": name, "description": "Does a thing.", "inputSchema": {"type": "object"}} | fields


class Fake:
    def __init__(self, folder, *tools, **setup):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.command = [sys.executable, "-I", "-S", fake_server.__file__, str(folder)]
        self.offer(*tools, **setup)

    @property
    def target(self):
        return Target(transport="stdio", command=self.command)

    def offer(self, *tools, **setup):
        tools = [spec(tool) if isinstance(tool, str) else tool for tool in tools]
        draft = self.folder / "draft.json"
        draft.write_text(json.dumps({"tools": tools} | setup))
        draft.replace(self.folder / "setup.json")

    def logged(self, name):
        log = self.folder / name
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @property
    def calls(self):
        return self.logged("calls")

    @property
    def living(self):
        """The processes that it has started and that still run."""
        pids = ",".join(map(str, self.logged("pids")))
        listed = subprocess.run(["ps", "-o", "pid=,stat=", "-p", pids], capture_output=True, text=True).stdout
        return [int(pid) for pid, state in map(str.split, listed.splitlines()) if not state.startswith("Z")]

    def release(self):
        (self.folder / "go").touch()

    def stop(self):
        self.release()


class HttpFake(Fake):
    """`answers` come as "json", as "events", or on the standing stream of the older transport, "sse"."""

    def __init__(self, folder, *tools, token=None, answers="json", **setup):
        super().__init__(folder, *tools, **setup)
        self.answers = answers
        self.standing = {}  # each open stream, by the address to which its client posts
        self.posts = []
        self.token = token
        self.port = 0
        self.lost_session_status = 404
        self.start()

    @property
    def handler(self):
        return Handler

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    @property
    def target(self):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return Target(url=self.url, headers=headers, transport="sse" if self.answers == "sse" else "http")

    def start(self):
        self.session = uuid.uuid4().hex
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), self.handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.fake, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        super().stop()
        for stream in list(self.standing.values()):
            stream.put(None)
        self._server.shutdown()
        self._server.server_close()


def _event(reply):
    return b"data: " + fake_server.encoded(reply) + b"\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if fake.token and self.headers["Authorization"] != f"Bearer {fake.token}":
            return self._send(401, {"error": "invalid_token"})
        if self.headers.get("Mcp-Session-Id", fake.session) != fake.session:
            return self._send(fake.lost_session_status, {"error": "no such session"})
        fake.posts.append((self.path, self.headers, message))
        if "id" not in message:
            return self._send(202, None)
        if fake.answers == "sse" and message.get("params", {}).get("arguments", {}).get("do") == "wait":
            self._send(202, None)
            return fake.standing[self.path].put(fake_server.answer(fake.folder, message))
        reply = fake_server.answer(fake.folder, message)
        status, headers = reply.pop("status", 200), reply.pop("headers", {})
        if status == 200 and fake.answers == "sse":
            fake.standing[self.path].put(reply)
            return self._send(202, None)
        if status == 200 and fake.answers == "events":
            return self._send(200, _event(reply), _EVENTS | headers)
        return None if status == "hang up" else self._send(status, reply, headers)

    def do_GET(self):
        fake = self.server.fake
        if fake.answers != "sse":
            return self._send(405, None)
        address = f"/messages/{uuid.uuid4().hex}"
        fake.standing[address] = standing = queue.Queue()
        self._begin(200, _EVENTS)
        self.wfile.write(f"event: endpoint\ndata: {address}\n\n".encode())
        for reply in iter(standing.get, None):
            self.wfile.write(_event(reply))
        return None

    def do_DELETE(self):
        self._send(405, None)

    def _send(self, status, body, headers=None):
        data = fake_server.encoded(body) if isinstance(body, dict) else body or b""
        if (headers or {}).get("Content-Encoding") == "gzip":
            data = gzip.compress(data)
        self._begin(
            status, {"Content-Type": "application/json", "Content-Length": len(data)} | (headers or {})
        )
        with suppress(ConnectionError):  # the hub stops reading what is too long
            self.wfile.write(data)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Mcp-Session-Id": self.server.fake.session}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass
