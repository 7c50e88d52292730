"""Lists are built once, off the event loop, and stay true."""

import json
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from toolhub import Condition, Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.search import index
from toolhub.core.tools.conditions import SelectionContext
from toolhub.mcp import aliases, listing
from toolhub.mcp.changes import ListChanges
from toolhub.runtime.controls.keys import create_key
from toolhub.runtime.offers.service import offers_of

LONG = "a_name_of_more_than_twenty_characters"


def tool(name, about="", **options):
    return Tool(name, about, None, lambda arguments: "ran", **options)


@pytest.fixture
def door(hub):
    """The hub has a few tools, one of them on while `door.is_open`."""
    door = SimpleNamespace(is_open=True, threads=set())

    def is_open(context):
        door.threads.add(threading.current_thread().name)
        return door.is_open

    door.tools = [
        tool("plain"),
        tool("behind", conditions=[Condition("custom", is_open)]),
        tool("deploy", conditions=[Condition("mode", 'mode == "executing"')]),
        tool(LONG),
    ]
    hub.provide("plugin:few", door.tools)
    return door


def key(hub, name="agent", **settings):
    return create_key(hub.database, SYSTEM, {"name": name, "role": "agent"} | settings)[0].as_caller()


def over_mcp(hub, caller, context=None):
    listed = listing.encoded_list(hub, caller, context, None, "2025-11-25")
    return [each["name"] for each in json.loads(b"[%b]" % listed)]


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or real(*given))
    return calls


def test_keys_that_see_the_same_share_a_list_and_a_switch_encodes_no_tool_again(hub, door, monkeypatch):
    first = over_mcp(hub, key(hub))
    described = counting(monkeypatch, listing, "_describe")
    assert over_mcp(hub, key(hub, "other"), SelectionContext(input="hello")) == first
    assert offers_of(hub).bodies.builds == 1
    hub.tools.disable("plain")
    assert over_mcp(hub, key(hub, "third")) == first[1:]
    assert not described


def test_a_kept_list_follows_conditions_budgets_and_reloads(hub, door):
    caller = key(hub)
    assert over_mcp(hub, caller) == ["plain", "behind", LONG, "toolhub_wait"]
    door.is_open = False
    assert over_mcp(hub, caller, SelectionContext(mode="executing"))[:2] == ["plain", "deploy"]
    assert over_mcp(hub, caller, SelectionContext(token_budget=30)) == ["plain", "toolhub_wait"]
    assert over_mcp(hub, caller, SelectionContext(recent_tools=["plain"])) == [LONG, "toolhub_wait"]
    hub.provide("plugin:few", [tool("plain", "Now described.")])
    assert b"Now described." in listing.encoded_list(hub, caller, None, None, "2025-11-25")
    assert over_mcp(hub, caller) == ["plain", "toolhub_wait"]


@pytest.mark.parametrize(
    ("role", "method", "path"),
    [("agent", "GET", "tools"), ("viewer", "GET", "tools"), ("agent", "POST", "tools/select")],
)
def test_rest_builds_a_list_once_until_a_timer_ends(hub, api, door, monkeypatch, role, method, path):
    client, offers = api(role), offers_of(hub)
    api().patch("/api/v1/tools/plain", json={"enabled": False, "seconds": 600}).raise_for_status()

    def on():
        items = client.request(method, f"/api/v1/{path}").json()["items"]
        return [each["name"] for each in items if each.get("enabled", True)]

    assert "plain" not in on() + on()
    assert offers.bodies.builds + offers.items.builds == 1
    assert door.threads <= {"toolhub-lists"}
    later = timezone.now() + timedelta(seconds=601)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert "plain" in on()


def test_a_readers_kept_list_tells_of_a_call_made_since(api, door):
    admin = api()
    admin.get("/api/v1/tools")
    admin.post("/api/v1/calls", json={"tool": "plain"}).raise_for_status()
    listed = admin.get("/api/v1/tools").json()["items"][0]
    assert listed["last_called_at"]
    assert listed == admin.get("/api/v1/tools/plain").json()


async def test_aliases_are_worked_out_once_and_not_for_a_misspelt_name(hub, door, monkeypatch):
    caller, made = key(hub), counting(monkeypatch, aliases, "portable_name")
    assert await aliases.own_name(hub, caller, "plian", 20) == "plian"
    assert not made
    (alias,) = aliases.names_by_alias(hub, 20)
    assert [await aliases.own_name(hub, caller, alias, 20) for _ in range(3)] == [LONG] * 3
    assert len(made) == 1


async def test_a_key_that_searches_is_told_only_of_what_it_is_listed(hub, door):
    changes = ListChanges(hub)
    async with (
        changes.following(key(hub, "searching", search=True), None) as searching,
        changes.following(key(hub), None) as other,
    ):
        hub.tools.disable("plain")
        await changes.announce()
        assert (searching.is_set(), other.is_set()) == (False, True)
        hub.provide("plugin:more", [tool("favoured", priority=1)])
        await changes.announce()
        assert searching.is_set()
    assert door.threads == {"toolhub-lists"}


def test_only_a_tool_whose_words_changed_is_indexed_again(hub, door, monkeypatch):
    caller, offers = key(hub), offers_of(hub)
    assert offers.found(caller, None, "plain", 5)
    weighed = counting(monkeypatch, index, "_weights_of")
    hub.tools.disable("plain")
    assert not offers.found(caller, None, "plain", 5)
    hub.provide("plugin:few", [*door.tools[:-1], tool(LONG, "Feeds zebras.")])
    assert [each.name for each in offers.found(caller, None, "zebra", 5)] == [LONG]
    assert len(weighed) == 1


def test_a_real_tool_with_a_name_of_the_hubs_is_never_listed_twice(hub):
    hub.provide("plugin:odd", [tool("toolhub_search", priority=1), tool("toolhub_wait", priority=1)])
    assert over_mcp(hub, key(hub)) == ["toolhub_search", "toolhub_wait"]
    assert over_mcp(hub, key(hub, "other", search=True)) == ["toolhub_search", "toolhub_call", "toolhub_wait"]
