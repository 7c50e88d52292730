"""Finding the entries about one tool, or one call, through each door."""

import json
import re

import pytest

from tests.support.desk import plugin
from tests.support.pages import text_of
from tests.support.waiting import wait_until
from toolhub import ToolContext, tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import accounts
from toolhub.store.models import Call


@tool(namespace="other")
async def outer(context: ToolContext) -> None:
    await context.approval_gate.request("open the vault", {})


@pytest.fixture
def root(hub, api):
    hub.provide("plugin:desk", plugin.tools)
    hub.provide("plugin:other", [outer])
    return api("admin", name="root")


@pytest.fixture
def found(root, cli, admin):
    """The sentences, oldest first, of the entries on which REST, the command line and the page agree."""

    def found(field, value):
        entries = root.get("/api/v1/audit", params={field: value}).json()["items"]
        option = [f"--{field.replace('_', '-')}", value]
        lines = cli("audit", "export", *option).stdout.splitlines()
        page = admin.get("/audit/", {field: value}).text
        revisions = [each["revision"] for each in entries]
        assert [json.loads(line)["revision"] for line in lines] == revisions
        assert [int(each) for each in re.findall(r'id="event-(\d+)"', page)] == revisions
        assert all(each["sentence"] in cli("audit", "list", *option).stdout for each in entries[:1])
        return [each["sentence"] for each in reversed(entries)]

    return found


def ask(client, name):
    return client.post("/api/v1/calls", json={"tool": name, "wait": 0}).json()["id"]


def test_a_tools_history_has_its_namespace_its_plugin_and_the_rules_that_name_it(
    api, save, scan, shop_source, found, read
):
    for name, offered in (("shop", "sell"), ("till", "Sell")):
        save(f"plugins/{name}.py", shop_source(name=name, tool=offered))
    scan()
    rest = api("admin", name="ann")
    for group in ("namespaces/shop", "plugins/shop", "namespaces/till", "plugins/till", "tools/Sell"):
        rest.patch(f"/api/v1/{group}", json={"enabled": False}).raise_for_status()
    scopes = [{"tool": "sell"}, {"namespace": "shop"}, {"tool": "Sell"}, {"namespace": "till"}, {}]
    own, wide, moved, *_ = (
        rest.post("/api/v1/rules", json={"effect": "deny"} | scope).json()["id"] for scope in scopes
    )
    rest.patch(f"/api/v1/rules/{own}", json={"reason": "No"})
    rest.delete(f"/api/v1/rules/{own}")

    history = found("tool", "sell")
    assert history[0] == "The tool sell arrived in the namespace shop"
    assert [each for each in history if each.startswith("ann") and " made " not in each] == [
        "ann switched off the namespace shop",
        "ann switched off the plugin shop",
        f"ann added rule {own}: deny sell",
        f"ann added rule {wide}: deny every tool in shop",
        f"ann changed rule {own} (“deny sell”): its reason is now “No” (was none)",
        f"ann removed rule {own}: deny sell",
    ]
    assert "ann switched off the plugin shop" in read("/tools/sell/")

    rest.patch(f"/api/v1/rules/{moved}", json={"tool": "sell"})
    assert found("tool", "sell")[-1].endswith("its tool is now sell (was Sell)")

    for test in ('tool == "sell"', "earlier.exists(e, e.tool == 'sell')", 'tool == "resell"'):
        rest.post("/api/v1/rules", json={"effect": "ask", "test": test}).raise_for_status()
    assert sum("ask an approver about every tool" in each for each in found("tool", "sell")) == 2


def test_a_calls_id_finds_its_entries(root, api, found, read):
    first, _ = ask(api("agent", name="bot"), "held"), ask(root, "held")
    root.post(f"/api/v1/calls/{first}/deny", json={"reason": "No"})
    assert found("call_id", first) == [
        "bot asked to call held: “This tool requires approval.”",
        "root denied bot's call to held: “No”",
    ]
    assert found("call_id", first[:-1]) == found("call_id", ask(root, "echo")) == []
    for path in (f"/audit/?name={first}", f"/calls/{first}/audit/"):
        assert (read(path).count("asked to call"), read(path).count("root denied")) == (1, 1)

    Call.objects.filter(id=first).delete()  # as retention does
    assert len(found("call_id", first)) == 2


def test_a_call_has_the_entries_of_what_it_asked_for_while_it_ran(root, api, found):
    parent = ask(api("agent"), "outer")
    request = wait_until(Call.objects.filter(parent_id=parent).first)
    root.post(f"/api/v1/calls/{request.id}/deny")
    assert len(found("call_id", parent)) == 2


def test_someone_limited_to_namespaces_finds_only_the_entries_of_their_calls(hub, root, api, visitor):
    ours = ask(root, "held")
    root.patch("/api/v1/tools/outer", json={"requires_approval": True})
    theirs = ask(root, "outer")
    key, person = api("viewer", namespaces=["desk"]), visitor("viewer")
    accounts.change_person(hub.database, SYSTEM, person.user.pk, namespaces=["desk"])

    for path in ("audit", "exports/audit.jsonl"):
        assert "asked to call held" in key.get(f"/api/v1/{path}?call_id={ours}").text
        hidden, absent = (key.get(f"/api/v1/{path}?call_id={each}") for each in (theirs, "0" * 26))
        assert (hidden.status_code, hidden.text) == (200, absent.text)
        for query in ("tool=held", f"tool=outer&call_id={ours}", "call_id="):
            assert key.get(f"/api/v1/{path}?{query}").status_code == 403
        assert api("agent").get(f"/api/v1/{path}?call_id={ours}").status_code == 403
    assert "root asked to call held" in text_of(person.get(f"/calls/{ours}/audit/"))
    assert person.get(f"/calls/{theirs}/audit/").status_code == 404
    assert person.get(f"/audit/?call_id={ours}").status_code == 403
