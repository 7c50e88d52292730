"""A proxy in front of the test's own hub, where a test can hold, drop or answer a request."""

import http.client
import json
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from select import select
from threading import Thread


class Exchange(BaseHTTPRequestHandler):
    """One request. The proxy's `intercept` gives (status, body), or None to hang up."""

    def forward(self):
        hub = http.client.HTTPConnection("127.0.0.1", self.server.hub_port, timeout=60)
        try:
            hub.request(self.command, self.path, self.content, dict(self.headers))
            if self.connection in select([self.connection, hub.sock], [], [], 60)[0]:
                return None  # the client has hung up, so the hub must see that too
            reply = hub.getresponse()
            return reply.status, reply.read()
        except (OSError, http.client.HTTPException):
            return 502, b"Bad Gateway"
        finally:
            hub.close()

    def do_POST(self):
        self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.body = json.loads(self.content or "{}")
        self.is_ask = self.path.endswith("/app/calls")
        self.is_outcome = self.path.endswith("/outcome")
        if answer := self.server.intercept(self):
            with suppress(OSError):
                self.send_response(answer[0])
                self.send_header("Content-Length", str(len(answer[1])))
                self.end_headers()
                self.wfile.write(answer[1])

    do_GET = do_PUT = do_POST

    def log_message(self, *ignored):
        pass


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.hub_port = server.port
        self.intercept = Exchange.forward


@contextmanager
def proxy_for(server):
    with Proxy(server) as proxy:
        Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
