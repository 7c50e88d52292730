import json
import uuid
from pathlib import Path

import httpx2
import pytest

from tests.support.mcp_clients import REVISIONS
from tests.support.servers import Servers


@pytest.fixture(scope="session")
def plugins():
    return {"shop.py": Path(__file__).with_name("shop.py").read_text()}


@pytest.fixture(scope="session")
def shop(tmp_path_factory, plugins):
    """One server for all these tests. A test that switches something off switches it on again."""
    with Servers(tmp_path_factory.getbasetemp(), forks=True) as servers:
        yield servers(plugins=plugins)


@pytest.fixture(params=REVISIONS, ids=REVISIONS.values())
def mode(request):
    return request.param


class Order:
    """An order that no other test uses, and what became of it."""

    def __init__(self, server):
        self.server = server
        self.name = uuid.uuid4().hex
        self.arguments = {"order": self.name}

    def runs(self):
        log = self.server.folder / "runs.log"
        return log.read_text().split().count(self.name) if log.exists() else 0

    def calls(self, status=None):
        listed = self.server.admin.get("/api/v1/calls", params={"status": status} if status else {}).json()
        return [call for call in listed["items"] if (call["arguments"] or {}).get("order") == self.name]

    def decide(self, verb, **body):
        (card,) = self.calls("pending")
        self.server.admin.post(f"/api/v1/calls/{card['id']}/{verb}", json=body).raise_for_status()

    def let_ship(self):
        (self.server.folder / self.name).touch()


@pytest.fixture
def order_at():
    return Order


@pytest.fixture
def order(shop):
    return Order(shop)


class Session:
    """A 2025 client in plain HTTP, for what an SDK would hide or never send."""

    def __init__(self, server, **settings):
        self.name = uuid.uuid4().hex
        self.http = server.client(name=self.name, **settings)
        self.http.headers["Accept"] = "application/json, text/event-stream"
        client = {"name": "test", "version": "1"}
        hello = self.message("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        opened = self.http.post("/mcp", json=hello).raise_for_status()
        self.http.headers["Mcp-Protocol-Version"] = "2025-11-25"
        self.http.headers["Mcp-Session-Id"] = opened.headers["Mcp-Session-Id"]
        self.http.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})

    def message(self, method, **params):
        return {"jsonrpc": "2.0", "id": uuid.uuid4().hex, "method": method, "params": params}

    def stream(self, method, **params):
        # The standard library's encoder, which lets NaN through.
        body = json.dumps(self.message(method, **params))
        return self.http.stream("POST", "/mcp", content=body, headers={"Content-Type": "application/json"})

    def ask(self, method, **params):
        with self.stream(method, **params) as response:
            if response.headers["Content-Type"] == "application/json":
                return json.loads(response.read())
            return next(self.messages(response))

    def messages(self, response):
        return (event.json() for event in httpx2.EventSource(response))


@pytest.fixture
def session_at():
    return Session
