"""Built-ins and examples run through the pipeline, against servers on this machine and no others."""

import asyncio
import json
import os
import socket
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

import toolhub
from tests.support.databases import POSTGRES_URL
from tests.support.tls import trusted_tls
from toolhub.core.policy.callers import local_caller
from toolhub.runtime.plugins.public import load_default_plugins

EXAMPLES = Path(__file__).parents[2] / "plugins"


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """What each host name resolves to. No real resolver or proxy is asked."""
    known, resolve = (
        {"127.0.0.1": "127.0.0.1", "api.test": "127.0.0.1", "other.test": "127.0.0.1"},
        socket.getaddrinfo,
    )

    def look_up(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        address = known.get(name) or (name if name == urlsplit(POSTGRES_URL).hostname else None)
        if address is None:
            raise socket.gaierror(socket.EAI_NONAME, "Unknown in these tests")
        return resolve(address() if callable(address) else address, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    monkeypatch.setattr(socket, "getfqdn", lambda name="": "hub.test")
    for name in [
        name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("GITHUB_")
    ]:
        monkeypatch.delenv(name)
    return known


@pytest.fixture
def cards():
    """The tools that approval was asked for."""
    return []


@pytest.fixture
def load(hub, monkeypatch, cards):
    """Set the environment, load the built-ins or one example, and approve whatever is asked."""

    def approve(event):
        cards.append(event.name)
        hub.approvals.approve(local_caller("cli:approver", "approver"), event.call_id)

    hub.tools.on("approval:requested", approve)

    def load(example=None, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        if example:
            asyncio.run(toolhub.load_plugins(EXAMPLES / f"{example}.py"))
        else:
            load_default_plugins(hub)
        return lambda name, /, **arguments: hub.tools.execute_sync(name, arguments)

    return load


@pytest.fixture
def call(load):
    return load()


@pytest.fixture
def workspace(hub):
    return toolhub.workspace_path()


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        query = dict(parse_qsl(url.query))
        self.server.seen.append(
            SimpleNamespace(method=self.command, path=url.path, query=query, headers=self.headers, body=body)
        )
        if self.server.reply is None:
            self.server.closing.wait()
            return
        status, content, headers = self.server.first.pop(0) if self.server.first else self.server.reply
        if not isinstance(content, bytes):
            content, headers = json.dumps(content).encode(), {"Content-Type": "application/json"} | headers
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = answer

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """Gives the answers in `first`, then `reply`, or none if that is None. Requests are kept in `seen`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.port = self.server_port
        self.seen = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.port}"
        self.first = []
        self.answers(200, {"ok": True})

    def answers(self, status, content=b"", headers=None):
        self.reply = (status, content, headers or {})


@pytest.fixture
def open_site():
    with ExitStack() as stack:

        def open_site(tls=None):
            site = stack.enter_context(Site())
            if tls:
                site.socket = tls.wrap_socket(site.socket, server_side=True)
            threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(site.shutdown)
            stack.callback(site.closing.set)
            return site

        yield open_site


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def closed_port():
    """Held by the test, and refusing connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def tls(tmp_path, monkeypatch):
    return trusted_tls(tmp_path, monkeypatch)
