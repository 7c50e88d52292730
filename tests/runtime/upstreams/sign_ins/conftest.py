"""A hub in this process with an upstream `crm` that needs a sign-in, and people who use its real doors."""

import re
import time
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from mcp.client.oauth import _backoff, _models, _token_endpoint, _token_state

from tests.support.upstreams.sign_in_fake import SignInFake
from toolhub.store.models import Event

HOST = "127.0.0.1:8000"


@pytest.fixture
def provider(hub, tmp_path):
    """`provider(**setup)` gives a server that is not added yet."""
    made = []

    def provider(**setup):
        made.append(SignInFake(tmp_path / f"provider-{len(made)}", "work", **setup))
        return made[-1]

    yield provider
    hub.close()  # while they still answer
    for each in made:
        each.stop()


@pytest.fixture
def crm(provider):
    return provider()


class Member:
    """Someone with a browser, and a key of their own."""

    def __init__(self, name, browser, key):
        self.name = name
        self.browser = browser
        self.key = key
        browser.defaults["HTTP_HOST"] = HOST

    def get(self, url):
        parts = urlsplit(url)
        return self.browser.get(f"{parts.path}?{parts.query}")

    def press_sign_in(self, link=None):
        page = self.get(link or self.key.post("/api/v1/upstreams/crm/sign-in").json()["url"])
        assert page.status_code == 200, page.text
        return self.browser.post(re.search(r'action="([^"]*start/)"', page.text)[1], headers={})

    def approve(self, server, link=None):
        """Up to the moment when the provider sends the browser back."""
        sent = self.press_sign_in(link)
        assert sent.status_code == 302, sent.text
        return server.approve(sent["Location"], self.name)

    def sign_in(self, server, link=None):
        back = self.get(self.approve(server, link))
        assert back.status_code == 302, back.text

    def call(self, headers=None, **arguments):
        body = {"tool": "crm__work", "arguments": arguments}
        return self.key.post("/api/v1/calls", json=body, headers=headers).json()

    def whoami(self):
        call = self.call(do="whoami")
        assert call["status"] == "succeeded", call
        return call["result"]["content"][0]["text"].split()[0]


@pytest.fixture
def member(provider, visitor, api):
    def member(name, role="agent", key_name=None):
        browser = visitor(role, name)
        key = api("admin" if role == "admin" else "agent", owner=name, name=key_name or f"key-of-{name}")
        return Member(name, browser, key)

    return member


@pytest.fixture
def root(member):
    return member("root", "admin")


@pytest.fixture
def add(root):
    def add(server, auth, **fields):
        body = {"name": "crm", "url": server.url, "auth": auth, "transport": server.target.transport}
        added = root.key.post("/api/v1/upstreams", json=body | fields)
        assert added.status_code == 201, added.text
        return added.json()

    return add


@pytest.fixture
def shared(crm, add, root):
    """`crm`, to which an admin has signed the hub in."""
    add(crm, "oauth")
    root.sign_in(crm)
    return crm


@pytest.fixture
def personal(crm, add, root):
    """`crm` with a sign-in for each person, of which the admin's has listed its tools."""
    add(crm, "oauth-per-person")
    root.sign_in(crm)
    return crm


@pytest.fixture
def described(root):
    return lambda: root.key.get("/api/v1/upstreams/crm").json()


@pytest.fixture
def events(hub):
    return lambda kind: hub.read(lambda: list(Event.objects.filter(kind=f"upstream:{kind}")))


@pytest.fixture
def age_tokens(monkeypatch):
    """`age_tokens(seconds)` moves on the clock by which the SDK ends tokens and pauses."""
    passed = []
    clock = SimpleNamespace(time=lambda: time.time() + sum(passed))
    for module in (_models, _backoff, _token_endpoint, _token_state):
        monkeypatch.setattr(module, "time", clock)
    return passed.append
