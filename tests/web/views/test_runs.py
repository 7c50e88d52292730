"""The list of runs, and the story that a run's page tells."""

import csv
import io
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support import desk
from tests.support.pages import body, text_of
from toolhub import SelectionContext, ToolContext, global_plugin_registry, tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import rules
from toolhub.web import listing


@pytest.fixture
def act(hub, call, key):
    global_plugin_registry.register(desk.plugin)
    bot = key("support")
    return lambda name, run_id="chat", **arguments: call(
        arguments, name, bot, run_id=run_id, user="customer-41", context=SelectionContext(input="Refund A-39")
    )


def page_of(admin, call):
    return admin.get(f"/calls/{call.id}/run/").url.partition("#")[0]


def test_the_story_has_each_call_its_wait_who_decided_and_the_rule(
    hub, act, admin, api, read, advance, ended
):
    rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "flaky", "reason": "Not today"})
    rules.add_rule(hub.database, SYSTEM, {"effect": "allow", "tool": "echo", "reason": "Only a look"})
    hub.refresh()
    looked = act("echo", order="A-39")
    refund = act("refund", order="A-39", amount=20, card="4111-secret")
    assert "Refund A-39 1 waiting" in read("/runs/")
    advance(90)
    api(name="finance").post(f"/api/v1/calls/{refund.id}/approve", json={"reason": "A regular"})
    ended(refund)
    advance(600)
    blocked = act("flaky")

    page = admin.get(page_of(admin, refund))
    assert "The user asked Refund A-39 3 calls 1 blocked 1 approval asked" in text_of(page, "summary")
    told = text_of(page, f"call-{refund.id}")
    assert re.search(r"Waited 9[\d.]+ s for a person.+finance approved it: A regular → Result:.+20", told), (
        told
    )
    assert text_of(page, f"call-{blocked.id}").endswith("A rule denies this call: Not today")
    assert "A rule allows this call: Only a look" in text_of(page, f"call-{looked.id}")
    assert re.search(r"10 min\w* later", text_of(page, "timeline"))
    assert "4111-secret" not in page.text


def test_nested_calls_stand_under_the_call_that_made_them(hub, act, admin):
    async def outer(context: ToolContext) -> dict:
        return await context.call("echo", {"inner": True})

    hub.provide("plugin:outer", [tool(outer)])
    first = act("outer")
    act("echo")
    page = admin.get(page_of(admin, first)).text
    assert re.findall(r'data-depth="(\d)"', page) == ["0", "1", "0"]


def test_a_long_run_is_paged_and_costs_no_more_queries(act, admin, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_ROWS", 4)
    short = page_of(admin, act("echo", "short"))
    calls = [act("echo", number=number) for number in range(10)]
    path = page_of(admin, calls[0]).partition("?")[0]

    def shown(address):
        page = admin.get(address).text
        ids = re.findall(r'<li id="call-(\w+)"', page)
        links = dict(re.findall(r'rel="(prev|next)" href="([^"]+)"', page))
        return [number for number, each in enumerate(calls) if each.id in ids], links

    latest, links = shown(path)
    earlier, links = shown(path + links["prev"])
    assert (earlier, latest) == ([2, 3, 4, 5], [6, 7, 8, 9])
    assert shown(path + links["prev"])[0] == [0, 1]
    assert shown(path + links["next"])[0] == latest
    assert shown(page_of(admin, calls[3]))[0] == [3, 4, 5, 6]

    def queries(address):
        with CaptureQueriesContext(connection) as made:
            admin.get(address)
        return len(made)

    assert queries(path) == queries(short)


def test_an_export_has_the_runs_calls_alone(act, admin, call):
    own = act("echo", text="=1+1")
    act("echo", "other")
    call({}, "echo", run_id="chat")
    reply = admin.get(f"{page_of(admin, own)}export.csv")
    assert [row["id"] for row in csv.DictReader(io.StringIO(body(reply)))] == [own.id]


def test_the_second_person_to_stop_a_run_is_told_of_the_first(act, admin, visitor, read):
    path = page_of(admin, act("echo"))
    admin.post(f"{path}stop/", {"reason": "It loops"})
    late = visitor("operator").post(f"{path}stop/")
    assert "admin had already stopped this run" in late.text + str(late.headers)
    admin.post(f"{path}resume/")
    assert re.search("admin stopped this run ?: It loops.+admin let it go on", read(path))
    assert "Stop this run" not in read(path, visitor("approver"))


def test_calls_with_no_run_id_are_shown_together_and_offer_no_stop(act, admin, read):
    path = page_of(admin, act("echo", None))
    assert page_of(admin, act("echo", None)) == path
    assert "came with no run id" in read(path)
    assert "Stop this run" not in read(path)


@pytest.mark.parametrize("knows", [0, 1], ids=["first", "second"])
def test_a_secret_in_a_question_is_hidden_once_any_call_knows_it(act, call, admin, read, knows):
    for said, secret in [("Log in with {}, please", "hunter2hunter2"), ("Then try {}", "swordfish99")]:
        for number in range(2):
            arguments = {"password": secret} if number == knows else {}
            made = call(arguments, "echo", run_id="chat", context=SelectionContext(input=said.format(secret)))
    assert "Log in with [hidden], please" in read("/runs/")
    page = admin.get(page_of(admin, made)).text
    assert re.findall("<q>(.*?)</q>", page) == ["Log in with [hidden], please", "Then try [hidden]"]


def test_a_stop_between_two_pages_is_on_the_later_one(act, admin, read, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_ROWS", 1)
    path = page_of(admin, act("echo"))
    admin.post(f"{path}stop/")
    act("echo")
    assert "admin stopped this run" in read(path)


def test_a_run_with_a_blank_id_has_a_link_to_click(act, call, admin):
    call({}, "echo", run_id=" ")
    assert re.search(r'href="/runs/\d+/">Calls of ', admin.get("/runs/").text)
