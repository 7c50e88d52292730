"""Free, Ask and Never, access and its review, and a namespace's ask, as the pages set and show them."""

import re

import pytest

from tests.support.pages import text_of, warning
from toolhub.core.policy import untrusted
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import bulk
from toolhub.runtime.controls.accounts import change_person
from toolhub.runtime.controls.groups import change_namespace
from toolhub.runtime.controls.rules import add_rule
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.models import Tool as ToolRow


@pytest.fixture
def person(register, visitor):
    register("lookup", namespace="shop", access="read")
    register("refund", namespace="shop", access="write", requires_approval=True)
    register("get_order", namespace="shop")
    register("purge_all", namespace="database", enabled=False)
    return visitor("operator")


def presets(client, query=""):
    rows = re.findall(
        r'(?s)<tr id="tool-([^"]+)".*?value="(\w+)" aria-pressed="true"', client.get(f"/tools/?{query}").text
    )
    return dict(rows)


def undo(client, reply):
    offer = reply.json()["undo"]
    return client.post(offer["path"], offer["values"]).json()["message"]


def as_set():
    return [(row.name, row.overrides, row.switch) for row in ToolRow.objects.order_by("id")]


@pytest.mark.parametrize(
    ("preset", "status"), [("free", "succeeded"), ("ask", "pending"), ("never", "refused")]
)
def test_calls_do_what_the_preset_says_and_undo_is_exact(hub, person, call, preset, status):
    change_namespace(hub.database, SYSTEM, "shop", ask="writes")
    change_tools(hub.database, SYSTEM, {"lookup": {"enabled": False}}, 900)
    before, names = as_set(), list(presets(person))

    reply = person.post("/tools/-preset/", {"tool": " ".join(names), "preset": preset})
    assert presets(person) == dict.fromkeys(names, preset)
    assert {call(tool=name).status for name in names} == {status}
    undo(person, reply)
    assert as_set() == before


def test_one_unknown_tool_changes_none(person):
    before = as_set()
    assert person.post("/tools/-preset/", {"tool": "lookup nothing", "preset": "never"}).status_code == 404
    assert "free, ask, never" in person.post("/tools/lookup/preset/", {"preset": "often"}).text
    assert as_set() == before


def test_a_selection_warns_before_it_switches_some_tools_on(person):
    reply = person.post("/tools/-preset/", {"tool": "lookup purge_all", "preset": "ask", "warned": ""})
    assert "switches on what is Never now: purge_all." in warning(reply)


def test_undo_leaves_a_tool_that_was_set_again(person):
    reply = person.post("/tools/-preset/", {"tool": "lookup get_order", "preset": "ask"})
    person.post("/tools/lookup/preset/", {"preset": "never"})
    assert undo(person, reply) == "Put 1 tool back. Left 1 tool that changed meanwhile."


def test_ask_keeps_a_timer_and_free_outlasts_what_its_namespace_asks_later(hub, person, call):
    bulk.switch(hub.database, SYSTEM, ["get_order"], True, 900)
    for preset in ("ask", "free"):
        person.post("/tools/get_order/preset/", {"preset": preset})
    assert hub.catalog.tools["get_order"].switch.until
    person.post("/namespaces/shop/ask/", {"ask": "writes"})
    assert (presets(person)["get_order"], call(tool="get_order").status) == ("free", "succeeded")
    assert "exempt" in text_of(person.get("/tools/"), "tool-get_order")
    assert "though its namespace 'shop' asks" in text_of(person.get("/tools/get_order/"), "preset-reason")


def test_marking_a_free_tool_as_a_write_says_that_it_stays_free(person):
    person.post("/tools/-preset/", {"tool": "lookup get_order", "preset": "free"})
    person.post("/namespaces/shop/ask/", {"ask": "writes"})
    assert "Still Free" in person.post("/tools/lookup/access/", {"access": "write"}).json()["message"]
    confirmed = person.post("/tools/-confirm/", {"access:get_order": "write"})
    assert "Still Free" in person.get(confirmed["HX-Redirect"]).text


def test_a_rule_on_access_counts_only_for_the_tools_that_it_can_match(hub, person):
    add_rule(hub.database, SYSTEM, {"effect": "ask", "test": untrusted.TEST})
    add_rule(hub.database, SYSTEM, {"effect": "deny", "test": 'access == "read" && has(args.x)'})
    page = person.get("/tools/")
    assert "may ask" in text_of(page, "tool-get_order")
    assert "may be denied" in text_of(page, "tool-lookup")


@pytest.mark.parametrize(
    ("rule", "chosen", "shown", "status", "words"),
    [
        ({"effect": "deny"}, "free", "never", "refused", "still Never: rule N denies every call"),
        ({"effect": "ask"}, "free", "ask", "pending", "still Ask: rule N asks for every call"),
        ({"effect": "deny", "test": 'access == "write"'}, "free", "never", "refused", "still Never: rule N"),
        (
            {"effect": "ask", "test": '!("a" in tags) || args.x'},
            "free",
            "ask",
            "pending",
            "still Ask: rule N",
        ),
        ({"effect": "allow"}, "ask", "free", "succeeded", "still Free: rule N waives approval"),
        (
            {"effect": "ask", "test": "has(args.x)"},
            "free",
            "free",
            "succeeded",
            "Free, but rule N may hold some",
        ),
        (
            {"effect": "allow", "run_id": "r"},
            "ask",
            "ask",
            "pending",
            "Ask, but rule N may waive approval for",
        ),
    ],
)
def test_it_tells_when_a_rule_decides(hub, person, call, rule, chosen, shown, status, words):
    add_rule(hub.database, SYSTEM, {"tool": "refund"} | rule)
    words = words.replace("rule N", f"rule {hub.catalog.rules[0].id}")
    assert f"refund is {words}" in person.post("/tools/refund/preset/", {"preset": chosen}).json()["message"]
    assert (presets(person)["refund"], call(tool="refund").status) == (shown, status)
    assert words.removeprefix("still ") in text_of(person.get("/tools/refund/"), "preset-reason")


def test_it_tells_when_a_sign_off_or_a_namespace_decides(hub, person):
    change_tools(hub.database, SYSTEM, {"refund": {"approvals": 2}})
    change_namespace(hub.database, SYSTEM, "database", enabled=False)
    message = person.post("/tools/-preset/", {"tool": "refund purge_all", "preset": "free"}).json()["message"]
    assert "refund is still Ask: it needs a sign-off." in message
    assert "purge_all is still Never: its namespace 'database' was switched off" in message
    assert presets(person, "preset=free").keys() == {"lookup", "get_order"}


def test_a_namespace_asks_for_writes_of_later_tools_too(person, register):
    person.post("/tools/refund/preset/", {"preset": "free"})
    reply = person.post("/namespaces/shop/ask/", {"ask": "writes"})
    assert reply.json()["message"] == (
        "shop asks for writes. Its tools: 2 Free, 1 Ask. "
        "Still Free, by a setting of its own or a rule: refund."
    )
    register("later", namespace="shop")
    assert presets(person, "state=approval") == {"get_order": "ask", "later": "ask"}
    assert "yes as its namespace asks" in text_of(person.get("/tools/later/"), "setting-requires_approval")

    person.post("/namespaces/shop/ask/", {"ask": "everything"})
    assert "changed meanwhile" in undo(person, reply)
    person.post("/namespaces/shop/ask/", {"ask": "writes"})
    assert undo(person, reply) == "shop asks for nothing again."


def test_leaving_a_namespace_that_asks_is_warned_of(person):
    person.post("/namespaces/shop/ask/", {"ask": "writes"})
    move = {"tool": "lookup refund get_order", "namespace": "database", "warned": ""}
    assert "no longer wait for approval: get_order." in warning(person.post("/tools/-move/", move))
    person.post("/tools/-move/", {"tool": "purge_all", "namespace": "shop"})
    reset = person.post("/tools/purge_all/reset/", {"setting": "namespace", "warned": ""})
    assert "no longer wait for approval: purge_all." in warning(reset)


def test_marking_access_says_what_it_frees(person):
    person.post("/namespaces/shop/ask/", {"ask": "writes"})
    reply = person.post("/tools/get_order/access/", {"access": "read"})
    assert reply.json()["message"] == "Marked get_order as read. Now Free: get_order."
    assert presets(person, "access=read").keys() == {"lookup", "get_order"}
    undo(person, reply)
    assert presets(person, "access=unknown").keys() == {"get_order", "purge_all"}


def test_the_review_proposes_and_only_a_person_sets(hub, person):
    form = dict(re.findall(r'name="(access:\w+)" value="(\w+)" checked', person.get("/tools/-review/").text))
    assert form == {"access:get_order": "read", "access:purge_all": "write"}
    assert "2 unknown" in text_of(person.get("/tools/"), "review-access")
    assert "purge_all" not in person.get("/tools/-review/?namespace=shop").text

    person.post("/tools/get_order/access/", {"access": "write"})  # while the review is open
    page = person.get(person.post("/tools/-confirm/", form)["HX-Redirect"])
    assert "Marked 1 tool as write. Left what was marked otherwise meanwhile: get_order." in page.text
    assert "Writes still run unasked in shop" in page.text
    assert [hub.catalog.tools[name].settings.access for name in ("get_order", "purge_all")] == ["write"] * 2
    assert "Nothing to review" in person.get("/tools/-review/").text


def test_a_limited_person_reviews_and_sets_only_their_own(hub, person):
    change_person(hub.database, SYSTEM, person.user.pk, namespaces=["shop"])
    before = as_set()
    assert "purge_all" not in person.get("/tools/-review/").text
    for path, form in {
        "/tools/-confirm/": {"access:get_order": "read", "access:purge_all": "read"},
        "/tools/-preset/": {"tool": "lookup purge_all", "preset": "ask"},
        "/tools/purge_all/access/": {"access": "read"},
        "/namespaces/database/ask/": {"ask": "writes"},
    }.items():
        assert person.post(path, form).status_code in (403, 404), path
    assert (as_set(), hub.catalog.asks) == (before, {})


def test_a_viewer_reads_the_preset_and_has_no_control(person, visitor):
    page = visitor("viewer").get("/tools/")
    assert "write Ask on" in text_of(page, "tool-refund")
    assert "aria-pressed" not in page.text
