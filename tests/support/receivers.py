"""A loopback HTTP server that stands where a webhook or a chat service would."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.waiting import wait_until


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """It answers with `statuses` in turn, then as `judge` says, but not while `gate` is clear."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received = []
        self.statuses = []
        self.gate = threading.Event()
        self.judge = lambda request: 200
        self.gate.set()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/hook/path-token"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender that gave up has closed its end."""

    def wait_for(self, count, seconds=30):
        wait_until(lambda: len(self.received) >= count, seconds)
        return self.received[count - 1]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = Received(self.path, dict(self.headers), body)
        status = self.server.statuses.pop(0) if self.server.statuses else self.server.judge(request)
        self.server.received.append(request)
        self.server.gate.wait()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
