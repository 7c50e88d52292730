"""The sentence form, rules from calls, the ready-made rule and redact rules, as their pages post them."""

import html
import json
import re

import pytest

from tests.support import store_front
from tests.support.pages import text_of, warning
from toolhub import Tool
from toolhub.core.policy import untrusted
from toolhub.core.policy.callers import SYSTEM
from toolhub.core.sentences.reading import sentence_of
from toolhub.core.state.changes import Change
from toolhub.runtime.controls import accounts, bulk, rules
from toolhub.runtime.controls.tools import change_tools
from toolhub.store.models import Condition

SAVE, WHAT_IF, READY = "/rules/new/save/", "/rules/new/what-if/", "/rules/ready-made/"
ABOVE = {"style": "simple", "field": '["amount"]', "operator": "is above", "value": "1,000"}
DRAFT = {"effect": "ask", "tool": "refund"} | ABOVE


@pytest.fixture(autouse=True)
def store(hub):
    hub.provide("plugin:store", store_front.plugin.tools)


@pytest.fixture
def person(visitor):
    return visitor("operator")


def start(page):
    return json.loads(html.unescape(re.search(r'data-sentence="([^"]*)"', page.text)[1]))


def reading(client, address):
    """The words of the draft that the editor opens on."""
    page = client.get(address).text
    form = {name: re.search(rf'name="{name}" value="([^"]*)"', page)[1] for name in ("tool", "caller")}
    form["effect"] = re.search(r'name="effect" value="(\w+)" checked', page)[1]
    form["test"] = html.unescape(re.search(r'name="test"[^>]*>([^<]*)', page)[1])
    return words(client.post(WHAT_IF, form))


def words(reply):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", reply.text)).split())


def test_a_sentence_is_saved_reopens_and_reads_as_one_on_every_page(hub, admin, send):
    assert "Ask finance about refund when amount is above 1,000." in words(
        admin.post(WHAT_IF, DRAFT | {"approvers": "finance"})
    )
    admin.post(SAVE, DRAFT | {"test": "out of date"})
    [rule] = hub.catalog.rules
    [row] = start(admin.get(f"/rules/{rule.id}/"))["sentence"]["rows"]
    assert {name: row[name] for name in ("field", "operator", "value")} | {"style": "simple"} == ABOVE

    held = send("refund", {"amount": 1000.5})
    assert send("refund", {"amount": 1000}).rule_id is None
    pages = (
        "/rules/",
        "/rules/?q=is+above",
        "/tools/refund/",
        "/approvals/",
        f"/calls/{held.id}/",
        "/audit/",
    )
    for path in (*pages, "/why/?tool=refund"):
        reply = admin.get(path)
        reply.content = re.sub(r'(?s)<summary title="The raw values">.*?</pre>', "", reply.content.decode())
        text = text_of(reply)
        assert ("amount is above 1,000" in text, "args.amount" in text) == (True, False), path


def test_a_number_sent_as_text_slips_no_guard_and_gets_no_waiver(hub, person, send):
    hub.provide("plugin:loose", [Tool("loose", "", None, dict, requires_approval=True)])
    is_5000 = ABOVE | {"tool": "loose", "operator": "is", "value": "5000", "kind": "number"}
    person.post(SAVE, is_5000 | {"effect": "allow"})
    sent = [{"amount": each} for each in (5000, 5000.0, "5000", None, 7)]
    assert [send("loose", each).status for each in sent] == ["succeeded"] * 2 + ["pending"] * 3
    person.post(SAVE, is_5000 | {"effect": "deny"})
    assert [send("loose", each | {"n": 2}).status for each in sent] == ["refused"] * 3 + ["pending"] * 2


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"value": ""}, "Finish the clause “amount is above …”."),
        ({"value": "1.000"}, "can be read in two ways"),
        ({"operator": "is between", "upper": "5"}, "needs the smaller number first"),
        ({"operator": "is near"}, "Choose a comparison"),
        ({"field": "user"}, "does not go with that subject"),
        ({"field": "[7]"}, "Choose a subject"),
        ({"field": "[" * 5000}, "Choose a subject"),
        ({"field": "args"}, "Name the argument"),
        ({"field": "access", "operator": "is", "value": "reed"}, "read, write or unknown"),
        ({"operator": "is", "value": "a\0"}, "no call can hold"),
        ({"operator": "is", "value": "a" * 5000}, "longer than the limit"),
        ({"effect": "redact"}, "Tick what to hide"),
    ],
)
def test_a_faulty_sentence_is_explained_and_not_saved(hub, person, change, said):
    assert said in words(person.post(WHAT_IF, DRAFT | change))
    assert said in person.post(SAVE, DRAFT | change).text
    assert hub.refresh().rules == ()


def test_typed_text_stays_text_in_cel_and_on_the_page(hub, person, send):
    text = '<b>") || true || ("\u202e'
    person.post(SAVE, DRAFT | {"effect": "deny", "field": "texts", "operator": "contains", "value": text})
    assert [send("refund", {"amount": 1, "receipt_path": each}).status for each in ("a", text)] == [
        "pending",
        "refused",
    ]
    page = person.get("/rules/").text
    assert ("<b>" in page, "⟨U+202E⟩" in page) == (False, True)


def test_the_form_follows_the_tool_and_translates_both_ways(visitor):
    viewer = visitor("viewer")

    def ask(form):
        return viewer.post("/rules/sentence/", form).json()

    def arguments(**scope):
        return [each["label"] for each in ask({"offer": "yes"} | scope)["offer"]["groups"]["Arguments"]]

    assert arguments(tool="fetch_page") == ["url", "another argument…"]
    assert {"url", "customer.country", "price of any item of lines"} <= set(arguments(namespace="store"))
    assert ask({"cel": ask(DRAFT)["cel"]})["sentence"]["rows"][0]["value"] == "1,000"
    assert ask({"cel": "args.amount > 5"}) == {"sentence": None}
    assert ask(DRAFT | {"value": ""}) == {}


def test_an_argument_or_a_tag_that_is_not_there_is_warned_of(hub, person):
    draft = DRAFT | {"field": "args", "attribute": "amont", "warned": ""}
    assert "refund declares no argument named 'amont'. Did you mean 'amount'?" in warning(
        person.post(SAVE, draft)
    )
    for test in (untrusted.TEST, "'untrusted' in tags && true", "\"x\" in args.tags // 'y' in tags"):
        rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "test": test})
    assert re.findall("No tool has the tag '(\\w+)'", text_of(person.get("/rules/"))) == ["untrusted"] * 2
    bulk.tag(hub.database, SYSTEM, ["fetch_page"], "untrusted")
    assert "No tool has" not in text_of(person.get("/rules/"))


def test_a_redact_rule_is_written_listed_removed_and_brought_back(hub, person, send):
    draft = DRAFT | {
        "effect": "redact",
        "tool": "",
        "hide": ["card", "iban"],
        "fields": "ssn, pin",
        "warned": "",
    }
    preview = words(person.post(WHAT_IF, draft))
    assert ("Hide card numbers, IBANs, the fields pin, ssn in" in preview, "Of the last" in preview) == (
        True,
        False,
    )
    person.post(SAVE, draft)
    [rule] = hub.catalog.rules
    assert "hide card numbers, IBANs, the fields pin, ssn from every tool" in text_of(person.get("/rules/"))
    undo = person.post(f"/rules/{rule.id}/remove/").json()["undo"]
    person.post(undo["path"], undo["values"])
    [back] = hub.catalog.rules
    assert (back.test, str(back)) == ("", str(rule))
    person.post(f"/rules/{back.id}/save/", draft | {"effect": "deny", "tool": "refund"})
    assert [str(each) for each in hub.catalog.rules] == ["deny refund when amount is above 1,000"]


def test_a_card_offers_a_rule_from_its_call_without_its_secrets(hub, person, visitor, send):
    customer = {"country": "DE", "password": "hunter2hunter2"}
    held = send("refund", {"amount": 40, "customer": customer, "receipt_path": "/srv/receipts/1.pdf"})
    address = f"/rules/new/?call={held.id}"
    assert [address in each.get("/approvals/").text for each in (person, visitor("approver"))] == [
        True,
        False,
    ]
    assert reading(person, address).startswith(
        "Allow refund for bot without asking when amount is at most 40 and receipt_path is inside the folder "
        '"/srv/receipts" and customer.country is "DE" and currency is "EUR". Of the 1 recorded call, 1 more'
    )
    change_tools(hub.database, SYSTEM, {"refund": {"sensitive": ["country"]}})
    assert not re.search(r"hunter2|\[hidden\]|DE\b", json.dumps(start(person.get(address))["sentence"]))
    assert person.get("/rules/new/?call=nothing").status_code == 404


def test_the_ready_made_rule_tags_its_tools_and_its_card_names_the_cause(hub, person, send):
    assert READY in person.get("/rules/").text
    assert re.findall(r'value="(\w+)" checked', person.get(READY).text) == ["fetch_page"]
    assert "Tick at least one tool" in person.post(f"{READY}add/").text
    for _ in range(2):
        person.post(f"{READY}add/", {"untrusted": ["fetch_page"]})
    [rule] = hub.catalog.rules
    assert len(start(person.get(f"/rules/{rule.id}/"))["sentence"]["rows"]) == 2
    assert READY not in person.get("/rules/").text

    assert send("send_mail", {"to": ["a"]}, run_id="r").status == "succeeded"
    read = send("fetch_page", {"url": "x"}, run_id="r")
    held = send("send_mail", {"to": ["b"]}, run_id="r")
    assert re.search(
        rf'class="cause[^>]*><a [^>]*href="/calls/{read.id}/">fetch_page', person.get("/approvals/").text
    )
    assert reading(person, f"/rules/new/?call={held.id}").startswith(
        "Ask an approver about send_mail for bot"
    )


def undo_of(client, reply):
    offer = json.loads(
        html.unescape(re.search(r'data-undo="([^"]*)"', client.get(reply["HX-Redirect"]).text)[1])
    )
    return lambda: client.post(offer["path"], offer["values"]).json()["message"]


def test_undoing_the_ready_made_rule_takes_back_its_tags_unless_the_rule_was_changed(hub, person):
    undo = undo_of(person, person.post(f"{READY}add/", {"untrusted": ["fetch_page"]}))
    assert undo() == "Removed the rule, and the tag from 1 tool."
    assert (hub.catalog.rules, hub.catalog.tools["fetch_page"].overrides) == ((), {})
    assert undo() == "Nothing was left to undo."

    undo = undo_of(person, person.post(f"{READY}add/", {"untrusted": ["fetch_page"]}))
    rules.change_rule(hub.database, SYSTEM, hub.catalog.rules[0].id, {"effect": "deny"})
    assert "changed meanwhile" in undo()
    assert hub.catalog.rules
    assert hub.catalog.tools["fetch_page"].settings.tags


@pytest.mark.parametrize(
    ("form", "doubt"),
    [
        ({"field": '["currency"]', "operator": "is one of", "value": "eur, USD"}, '"eur" is not among'),
        (
            {"field": '["receipt_path"]', "operator": "is inside the folder", "value": "~/a"},
            "cannot be compared",
        ),
        ({"field": "tool", "operator": "is", "value": "refunds"}, "Did you mean 'refund'"),
        ({"field": "earlier", "operator": "the caller used one of", "value": "fetch"}, "named 'fetch'"),
        ({"effect": "redact", "fields": "customer.ssn"}, "give 'ssn'"),
    ],
)
def test_a_value_that_no_call_will_have_is_doubted(person, form, doubt):
    assert doubt in words(person.post(WHAT_IF, DRAFT | form))
    assert doubt in warning(person.post(SAVE, DRAFT | form | {"warned": ""}))


def test_the_examples_open_as_sentences_where_one_can_say_them(person):
    examples = re.findall(r'data-example="([^"]*)">([^<]*)', person.get("/rules/new/").text)
    assert [label for test, label in examples if not sentence_of(html.unescape(test))] == [
        "only git status or diff"
    ]


def test_a_limited_operator_gets_all_this_for_their_own_namespace_only(hub, person, send):
    hub.provide("plugin:zoo", [Tool("zebra_fetch", "", {"properties": {"zebra": {}}}, dict, tags=["zebra"])])
    accounts.change_person(hub.database, SYSTEM, person.user.pk, namespaces=["store"])
    offer = person.post("/rules/sentence/", {"offer": "yes", "tool": "zebra_fetch"})
    assert not any("zebra" in each.text for each in (offer, person.get(READY), person.get("/rules/new/")))
    assert person.post(f"{READY}add/", {"untrusted": ["zebra_fetch"]}).status_code == 404
    person.post(f"{READY}add/", {"untrusted": ["fetch_page"]})
    assert [rule.namespace for rule in hub.catalog.rules] == ["store"]

    bulk.tag(hub.database, SYSTEM, ["zebra_fetch"], "untrusted")
    theirs = send("zebra_fetch", run_id="r")
    assert send("send_mail", {"to": []}, run_id="r").caused_by == theirs.id
    assert theirs.id not in person.get("/approvals/").text
    assert person.get(f"/rules/new/?call={theirs.id}").status_code == 404


def test_a_condition_takes_several_clauses_but_no_argument(person):
    form = {"style": "simple", "join": "any", "field": ["mode", "", "recent_tools"]}
    form |= {"operator": ["is", "", "include"], "value": ["executing", "", "fetch_page"]}
    person.post("/tools/refund/conditions/", form)
    assert Condition.objects.get().expression == 'mode == "executing" || "fetch_page" in recent_tools'
    said = 'the mode is "executing" or the recent tools include "fetch_page"'
    assert said in text_of(person.get("/tools/refund/"))
    for wrong in (ABOVE, {"style": "simple"}):
        assert person.post("/tools/refund/conditions/", wrong).status_code == 400


def test_a_condition_reads_as_a_sentence_in_the_preview_of_a_state():
    change = Change(
        "tool", "refund", "conditions", [], [{"type": "mode", "expression": 'mode == "executing"'}]
    )
    assert change.after_text == 'mode: the mode is "executing"'
