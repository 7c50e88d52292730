from functools import cache

import pytest

from tests.support.servers import PASSWORD
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.people import create_person


@pytest.fixture
def root(api):
    return api("admin", name="root")


@pytest.fixture
def person(hub, api):
    """`person(name, *groups)` gives a client whose key that person owns."""

    @cache
    def person(name, *groups, role="approver"):
        create_person(hub.database, SYSTEM, name, role, PASSWORD, groups=groups)
        return api(role, name=f"{name}-key", owner=name)

    return person


@pytest.fixture
def rule(root):
    def rule(**fields):
        return root.post("/api/v1/rules", json={"effect": "ask"} | fields).raise_for_status().json()

    return rule


@pytest.fixture
def ask(api, ledger):
    """Call a tool, by default with a shared key, and give the answer as a `Held`."""
    shared = api("agent", name="shop")

    def ask(amount=5000, *, by=shared, tool="pay", **more):
        body = {"tool": tool, "arguments": {"amount": amount}, "wait": 0} | more
        return Held(by, by.post("/api/v1/calls", json=body))

    return ask


class Held:
    def __init__(self, caller, reply):
        self.caller = caller
        self.reply = reply
        self.id = reply.json().get("id")
        self.path = f"/api/v1/calls/{self.id}"

    def read(self, wait=0):
        return self.caller.get(self.path, params={"wait": wait}).json()

    def approve(self, client, **body):
        return client.post(f"{self.path}/approve", json=body)

    def deny(self, client):
        return client.post(f"{self.path}/deny")

    @property
    def state(self):
        call = self.read()
        return call["status"], call["approvals"]["needed"], call["approvals"]["given"]

    @property
    def ending(self):
        return self.read(wait=30)["status"]
