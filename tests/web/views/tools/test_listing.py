"""The list of tools: what it says, its filters, its switches and its bulk actions."""

import asyncio
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.pages import text_of
from toolhub import Tool
from toolhub.core.errors import DisabledError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.rules import add_rule
from toolhub.store.models import Call, Namespace
from toolhub.store.models import Tool as ToolRow

ALL = "lookup purge refund"


@pytest.fixture
def person(hub, visitor):
    for name, options in {
        "refund": {"namespace": "shop", "tags": ["money"], "requires_approval": True, "priority": 5},
        "lookup": {"namespace": "shop", "category": "search"},
        "purge": {"namespace": "database", "enabled": False, "source": "ops"},
    }.items():
        hub.tools.register(Tool(name, f"Does a {name} of orders.", None, lambda arguments: "ran"), **options)
    return visitor("operator")


def listed(client, query=""):
    return re.findall(r'<tr id="tool-([^"]+)"', client.get(f"/tools/?{query}").text)


def row(client, name):
    return text_of(client.get("/tools/"), f"tool-{name}")


def undo(client, reply):
    offer = reply.json()["undo"]
    return client.post(offer["path"], offer["values"]).json()["message"]


def test_the_address_filters_and_orders_the_list(person):
    wanted = {
        "": ["purge", "lookup", "refund"],
        "q=ORDERS+look": ["lookup"],
        "q=money": ["refund"],
        "namespace=shop": ["lookup", "refund"],
        "tag=money": ["refund"],
        "category=search": ["lookup"],
        "source=ops": ["purge"],
        "state=off": ["purge"],
        "state=approval&namespace=shop": ["refund"],
        "sort=name": ["lookup", "purge", "refund"],
        "sort=priority": ["refund", "lookup", "purge"],
        "tag=nothing": [],
        "page=nonsense": ["purge", "lookup", "refund"],
    }
    assert {query: listed(person, query) for query in wanted} == wanted


def test_an_unknown_order_names_the_known_ones(person):
    reply = person.get("/tools/?sort=colour")
    assert reply.status_code == 400
    assert "Choose from name, priority" in reply.text


def test_calls_show_in_the_sparkline_and_the_order(hub, person):
    hub.tools.register(Tool("zeta", "", None, lambda arguments: arguments))
    hub.tools.execute_sync("zeta", {})
    hub.tools.execute_sync("zeta", {"error": "no"})
    assert listed(person, "sort=calls")[0] == listed(person, "sort=failures")[0] == "zeta"
    for period in ("hour", "day", "week"):
        assert 'aria-label="2 calls, 1 failed"' in person.get(f"/tools/?q=zeta&period={period}").text


def test_pages_together_hold_every_tool_once(hub, person):
    hub.provide("plugin:many", [Tool(f"many{number}", "", None, dict) for number in range(70)])
    assert sorted(listed(person) + listed(person, "page=2")) == sorted(hub.catalog.tools)


def test_each_state_comes_with_its_reason(hub, person):
    assert "off as its code sets it" in row(person, "purge")
    person.post("/tools/refund/switch/", {"enabled": "false"})
    assert "off by operator" in row(person, "refund")
    person.post("/namespaces/shop/switch/", {"enabled": "false"})
    assert "off namespace shop, by operator" in row(person, "lookup")
    person.post("/namespaces/shop/switch/", {"enabled": "true"})
    person.post("/pause/")
    assert "paused with all tools, by operator" in row(person, "lookup")
    assert "off by operator" in row(person, "refund")
    hub.tools.unregister("lookup")
    assert "not loaded" in row(person, "lookup")


def test_a_rule_that_asks_shows_on_the_tools_that_it_reaches(hub, person):
    add_rule(hub.database, SYSTEM, {"effect": "ask", "namespace": "shop", "reason": "Stocktaking"})
    assert ["a rule asks" in row(person, name) for name in ("lookup", "purge")] == [True, False]
    assert "Stocktaking" in person.get("/tools/lookup/").text


def test_the_state_downloads_as_json(person):
    person.post("/tools/lookup/switch/", {"enabled": "false"})
    link = re.search(r'href="([^"]+)" download', person.get("/tools/").text)[1]
    assert person.get(link).json()["tools"]["lookup"]["enabled"] is False


def test_the_call_after_a_switch_is_refused(hub, person):
    person.post("/tools/lookup/switch/", {"enabled": "false"})
    with pytest.raises(DisabledError):
        hub.tools.execute_sync("lookup", {})


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "true or false"),
        ({"enabled": "false", "seconds": "soon"}, "number of seconds"),
        ({"enabled": "false", "seconds": "nan"}, "duration"),
        ({"enabled": "false", "seconds": "-1"}, "greater than 0"),
    ],
)
def test_a_malformed_switch_changes_nothing(hub, person, fields, words):
    reply = person.post("/tools/lookup/switch/", fields)
    assert (reply.status_code, hub.tools.is_enabled("lookup")) == (400, True)
    assert words in reply.text


def test_a_timed_switch_counts_down_and_then_reads_on(hub, person, monkeypatch):
    person.post("/tools/lookup/switch/", {"enabled": "false", "seconds": "900"})
    assert "off by operator for another" in row(person, "lookup")
    later = timezone.now() + timedelta(minutes=16)
    monkeypatch.setattr("toolhub.web.views.tools.listing.timezone", type("Clock", (), {"now": lambda: later}))
    assert "lookup" in listed(person, "state=on")


def test_a_namespace_is_created_described_and_switched_while_empty(hub, person):
    person.post("/namespaces/create/", {"name": "Billing & tax", "description": "Money."})
    person.post("/namespaces/describe/", {"name": "Billing & tax", "description": "Invoices."})
    person.post("/namespaces/switch/", {"name": "Billing & tax", "enabled": "false"})
    assert "Billing & tax 0 tools off Ask for Nothing Writes Everything Invoices." in text_of(
        person.get("/tools/"), "tools"
    )
    person.post("/tools/-move/", {"tool": "lookup", "namespace": "Billing & tax"})
    assert not hub.tools.is_enabled("lookup")


@pytest.mark.parametrize("name", ["shop", "a/b", "", "..", "x" * 201, "a\0b"])
def test_a_namespace_with_a_taken_or_unusable_name_is_refused(person, name):
    assert person.post("/namespaces/create/", {"name": name}).status_code == 400
    assert not Namespace.objects.exists()


def test_undoing_a_bulk_switch_restores_unset_and_timed_switches(hub, person):
    person.post("/tools/purge/switch/", {"enabled": "true", "seconds": "900"})
    switches = ToolRow.objects.order_by("name").values_list("enabled", "switch_until", "switch_fallback")
    before = list(switches.all())
    reply = person.post("/tools/-switch/", {"whole": "", "enabled": "false"})
    assert (reply.json()["message"], hub.tools.list_enabled()) == ("Switched 3 tools off.", [])
    assert undo(person, reply) == "Put 3 tools back."
    assert list(switches.all()) == before


def test_undo_leaves_what_somebody_changed_meanwhile(hub, person):
    reply = person.post("/tools/-move/", {"whole": "namespace=shop", "namespace": "archive"})
    hub.tools.set_namespace("lookup", "elsewhere")
    assert undo(person, reply) == "Put 1 tool back. Left 1 tool that changed meanwhile."
    assert hub.catalog.tools["refund"].overrides == {}
    assert hub.tools.get_by_namespace("elsewhere") == ["lookup"]


def test_tags_are_added_and_removed_beside_the_declared_ones(hub, person):
    person.post("/tools/-tag/", {"tool": ["refund", "purge"], "tag": "risky"})
    assert hub.catalog.tools["refund"].settings.tags == ["money", "risky"]
    reply = person.post("/tools/-tag/", {"tool": ALL, "tag": "risky", "remove": "true"})
    assert (reply.json()["message"], listed(person, "tag=risky")) == (
        "Removed the tag risky from 2 tools.",
        [],
    )
    undo(person, reply)
    assert listed(person, "tag=risky") == ["purge", "refund"]


def test_a_bulk_action_that_fails_for_one_tool_changes_none(hub, person):
    assert person.post("/tools/-switch/", {"tool": ["lookup", "gone"], "enabled": "false"}).status_code == 404
    assert hub.tools.is_enabled("lookup")
    person.post("/tools/purge/settings/", {"setting": "tags", "value": ",".join(map(str, range(100)))})
    assert person.post("/tools/-tag/", {"tool": ALL, "tag": "more"}).status_code == 400
    assert listed(person, "tag=more") == []


def test_an_undo_that_the_server_did_not_offer_is_refused(person):
    assert "no longer be undone" in person.post("/tools/-undo/", {"edit": "made-up"}).text


def test_a_viewer_gets_states_and_no_controls(person, visitor):
    page = visitor("viewer").get("/tools/")
    assert "as its code sets it" in page.text
    assert not re.search('hx-post|role="switch"|name="tool"', page.text)


def test_forgetting_takes_all_of_the_selection_or_none_and_other_pages_cope(hub, person):
    hub.provide("plugin:old", [Tool(name, "", None, dict) for name in ("one", "two", "three")])
    asyncio.run(hub.tools.execute("one", {}))
    add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "one"})
    assert 'id="open-forget"' not in person.get("/tools/one/").text
    hub.withdraw("plugin:old")
    assert 'id="open-forget"' in person.get("/tools/one/").text
    assert person.post("/tools/-forget/", {"tool": ["one", "refund"]}).status_code == 409
    assert person.post("/tools/-forget/", {"tool": ["one", "two"]}).json()["message"] == "Forgot 2 tools."
    assert person.post("/tools/three/forget/")["HX-Redirect"] == "/tools/"
    assert sorted(listed(person)) == ["lookup", "purge", "refund"]
    assert person.get("/tools/one/").status_code == 404
    for path in ("/", "/rules/", "/audit/", "/breakers/", "/calls/", f"/calls/{Call.objects.get().id}/"):
        page = person.get(path)
        assert (page.status_code, 'href="/tools/one/"' in page.text) == (200, False), path
