"""Search over REST, on the command line and on the Tools page, and a key's `search`."""

import json
import re

import pytest

from toolhub import Condition, Tool


@pytest.fixture(autouse=True)
def _tools(hub):
    executing = [Condition("mode", 'mode == "executing"')]
    tools = {
        "listInvoices": ("List the invoices of a customer.", {}),
        "send_invoice": ("Send an invoice by email.", {}),
        "send_email": ("Write to someone.", {}),
        "void_invoice": ("", {"enabled": False}),
        "pay_invoice": ("", {"conditions": executing}),
        "audit_invoice": ("", {"namespace": "secret"}),
    }
    made = [
        Tool(name, about, None, print, **{"namespace": "shop"} | more)
        for name, (about, more) in tools.items()
    ]
    hub.provide("plugin:shop", made)


def found(client, **query):
    return [each["name"] for each in client.get("/api/v1/tools", params=query).json()["items"]]


def test_an_agent_finds_only_what_it_may_call_and_a_reader_all_in_its_scope(api):
    declared = api("agent", app="laptop").put("/api/v1/app/tools", json={"tools": [{"name": "invoice"}]})
    declared.raise_for_status()
    agent, reader = api("agent", namespaces=["shop", "laptop"]), api("viewer", namespaces=["shop"])
    usable = {"listInvoices", "send_invoice"}
    assert set(found(agent, q="invoices")) == usable
    assert set(found(agent, q="invoices", mode="executing")) == usable | {"pay_invoice"}
    assert set(found(reader, q="invoices")) == usable | {"pay_invoice", "void_invoice"}
    assert "audit_invoice" not in found(agent, q="audit_invoice") + found(reader, q="audit_invoice")
    assert found(agent, q=" ") == found(agent)


def test_rest_the_command_line_and_the_page_share_one_order(api, cli, admin):
    def on_the_page(query):
        return re.findall(r'<tr id="tool-([^"]+)"', admin.get("/tools/", {"q": query}).text)

    query = "emailing a late invoice"
    order = found(api(), q=query)
    assert order[0] == "send_invoice"
    assert found(api(), q=query, limit=2) == order[:2]
    printed = json.loads(cli("tool", "search", query, "--json").stdout)
    assert [each["name"] for each in printed["items"]] == order
    assert on_the_page(query) == order
    assert "No tool has all" in admin.get("/tools/", {"q": query}).text
    assert "No tool has all" not in admin.get("/tools/", {"q": "sendEmail"}).text
    assert on_the_page("send_email") == ["send_email", "send_invoice"]
    assert on_the_page("custom") == on_the_page("listinv") == ["listInvoices"]


def test_search_is_set_through_each_door_and_audited(hub, api, cli, admin):
    rest = api()
    assert json.loads(cli("key", "create", "finder", "--role", "agent", "--search", "--json").stdout)[
        "search"
    ]
    assert rest.patch("/api/v1/keys/finder", json={"search": False}).json()["search"] is False
    form = {"name": "posted", "role": "agent", "reach": "all", "expires": "never", "hold_seconds": 25}
    admin.post("/keys/create/", form | {"search": "on"})
    assert [key.name for key in hub.catalog.keys.values() if key.search] == ["posted"]
    events = [each for each in rest.get("/api/v1/audit").json()["items"] if each["name"] == "finder"]
    assert [each["after"]["search"] for each in events] == [False, True]
