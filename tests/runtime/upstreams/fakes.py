"""The test's side of `fake_server`: as a child process, or over HTTP on a thread."""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.runtime.upstreams import fake_server
from toolhub.core.upstreams.targets import Target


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
    def __init__(self, folder, *tools, token=None, **setup):
        super().__init__(folder, *tools, **setup)
        self.token, self.port, self.lost_session_status = token, 0, 404
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/mcp"

    @property
    def target(self):
        return Target(url=self.url, headers={"Authorization": f"Bearer {self.token}"} if self.token else {})

    def start(self):
        self.session = uuid.uuid4().hex
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 128
        self._server.server_bind()
        self._server.server_activate()
        self._server.fake, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        super().stop()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if fake.token and self.headers["Authorization"] != f"Bearer {fake.token}":
            return self._send(401, {"error": "invalid_token"})
        if self.headers.get("Mcp-Session-Id", fake.session) != fake.session:
            return self._send(fake.lost_session_status, {"error": "no such session"})
        if "id" not in message:
            return self._send(202, None)
        reply = fake_server.answer(fake.folder, message)
        if reply.get("status") != "hang up":
            return self._send(reply.pop("status", 200), reply)
        return None

    def do_GET(self):
        self._send(405, None)

    do_DELETE = do_GET

    def _send(self, status, body):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Mcp-Session-Id", self.server.fake.session)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
