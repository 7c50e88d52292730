"""The overview, and Pause all."""

import re
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.pages import text_of
from toolhub import Tool
from toolhub.core.errors import DisabledError, ToolFailedError
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import keys, rules
from toolhub.store.models import BlockedTotal, CallerTotal, Plugin


@pytest.fixture
def person(hub, visitor):
    hub.provide("plugin:sums", [Tool("divide", "", None, lambda arguments: 1 / arguments["by"])])
    return visitor("operator")


def test_a_new_install_shows_three_steps_until_the_first_call(hub, person):
    assert "curl http://testserver/api/v1/calls" in text_of(person.get("/"), "first-steps")
    hub.tools.execute_sync("divide", {"by": 1})
    assert "Three steps" not in person.get("/").text


def test_empty_sections_take_a_line_each_in_order(person):
    words = text_of(person.get("/"))
    assert (
        "Waiting for you Nothing waits for you. Agents today No agent has called today. "
        "Blocked today Nothing was blocked. Broken Nothing is broken. Suggestions All suggestions Traffic"
    ) in words
    assert "Nothing to suggest." in person.get("/overview/suggestions/").text


def test_what_waits_says_who_asked_for_whom_and_why_to_those_who_can_decide(hub, person, visitor, api):
    hub.provide("plugin:shop", [Tool("refund", "", None, dict), Tool("wire", "", None, dict)])
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "tool": "refund", "reason": "Money leaves"})
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "tool": "wire", "approvers": ["finance"]})
    bot = api("agent", name="bot")
    for name in ("refund", "wire"):
        asked = {"tool": name, "arguments": {"order": "A-39"}, "user": "cy", "wait": 0}
        bot.post("/api/v1/calls", json=asked | {"context": {"input": "<b>Pay me back</b>"}})
    words = text_of(person.get("/"), "waiting")
    for part in ("bot wants to run refund for cy", "A-39", "<b>Pay me back</b>", "Money leaves"):
        assert part in words
    assert ("1 call waits for others" in words, "wire" in words) == (True, False)
    assert text_of(visitor("viewer").get("/"), "waiting").endswith("for you. 2 calls wait for others.")
    assert "bot 2 calls 2 waiting" in text_of(person.get("/"), "agents")


def test_each_agent_shows_what_it_did_and_only_an_operator_gets_its_switch(person, visitor, key, call):
    bot, _, root = key("bot"), key("idle"), key("root", "admin")
    for by in (1, 2, 0):
        call({"by": by}, "divide", bot)
    call({}, "made_up", bot)
    call({"by": 1}, "divide", root)
    page = person.get("/")
    assert re.search(
        r"bot 4 calls 2 succeeded 1 failed 1 blocked last .* It ran divide .3. root 1 call .* idle No calls",
        text_of(page, "agents"),
    )
    assert 'href="/runs/?caller=bot"' in page.text
    assert re.findall(r'role="switch" aria-label="Key (\w+)"', page.text) == ["bot", "idle"]
    assert 'role="switch"' not in visitor("approver").get("/").text
    person.post(re.search(r'hx-post="(/keys/[^"]+)"', page.text)[1], {"enabled": "false"})
    assert re.search("bot off 4 calls .* Switched off by operator", text_of(person.get("/"), "agents"))


def test_many_agents_are_paged_and_found_by_name(person, key):
    for number in range(12):
        key(f"bot-{number:02}")

    def listed(query):
        return re.findall(r"bot-(\d+)", text_of(person.get(f"/?{query}"), "agents"))

    assert len(listed("")) == 10
    assert listed("start=10") == listed("start=999") == listed("agent=BOT-1") == ["10", "11"]
    assert person.get("/?start=-1").status_code == 400


def test_what_was_blocked_names_the_rule_the_switch_the_limit_and_the_person(hub, person, key, call):
    tools = [Tool(name, "", None, dict) for name in ("drop", "closed", "one", "two")]
    hub.provide("plugin:shop", [*tools, Tool("refund", "", None, dict, requires_approval=True)])
    rule = rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "drop", "reason": "Tables stay"})
    bot, hasty = key("bot"), key("hasty", rate_limit="1/hour")
    person.post("/tools/closed/switch/", {"enabled": "false"})
    for name in ("drop", "drop", "drop", "closed"):
        call({}, name, bot)
    for name in ("one", "one", "two"):
        call({}, name, hasty)
    person.post(f"/approvals/{call({}, 'refund', bot).id}/deny/")
    keys.switch_key(hub.database, SYSTEM, "bot", {"enabled": False})
    call({}, "one", bot)
    page = person.get("/")
    for part in (
        "8 calls did not run. 3 calls blocked by a rule. Tables stay The latest: bot tried drop",
        "2 calls blocked by a limit. The key 'hasty' is at its limit of 1/hour. The latest: hasty tried two",
        "1 call blocked by a switch. Tool 'closed' is off: it was switched off by operator.",
        "1 call denied by operator. The latest: bot tried refund",
        "1 call blocked by a key's switch. The key 'bot' was switched off by toolhub.",
    ):
        assert part in text_of(page, "blocked")
    assert f'href="/rules/#rule-{rule.pk}"' in page.text
    rules.remove_rule(hub.database, SYSTEM, rule.pk)
    assert "by a rule that has gone. deny drop" in text_of(person.get("/"), "blocked")


def test_made_up_names_are_all_counted_and_add_no_rows(person, key, call):
    bot = key("bot")
    for number in range(5):
        call({}, f"made_up_{number}", bot)
    assert "5 calls blocked by a missing tool" in text_of(person.get("/"), "blocked")
    for model in (CallerTotal, BlockedTotal):
        assert max(Counter(model.objects.values_list("start")).values()) == 1


def test_today_begins_at_the_readers_midnight(person, key, call, advance):
    now = timezone.now()
    advance((now.replace(hour=21, minute=30) + timedelta(days=1) - now).total_seconds())
    call({"by": 1}, "divide", key("bot"))
    advance(3600)
    for offset, is_today in (("0", True), ("-300", True), ("120", False), ("9" * 30, True), ("x", True)):
        person.cookies["toolhub_offset"] = offset
        assert ("bot 1 call" in text_of(person.get("/"), "agents")) == is_today, offset


def test_what_is_broken_is_told_in_words_with_its_error_a_hover_away(hub, person):
    for _ in range(3):
        with suppress(ToolFailedError):
            hub.tools.execute_sync("divide", {"by": 0})
    Plugin.objects.create(name="billing", present=True, error="No module named stripe")
    page = person.get("/")
    assert "tripped open The tool divide kept failing" in text_of(page, "broken")
    assert "The plugin billing did not load" in text_of(page, "broken")
    for error in ("division by zero", "No module named stripe"):
        assert (error in page.text, error in text_of(page)) == (True, False)


def test_the_top_suggestions_come_apart_from_the_page(hub, person, key, call):
    writes = [Tool(f"delete_{number}", "", None, dict, access="write") for number in range(3)]
    hub.provide("plugin:shop", [*writes, Tool("refund", "", None, dict, requires_approval=True)])
    bot = key("bot")
    for tool in writes:
        call({}, tool.name, bot)
    for number in range(10):
        hub.approvals.deny(SYSTEM, call({"order": number}, "refund", bot).id)
    top = person.get("/overview/suggestions/").text
    assert [each.split()[0] for each in re.findall("<h3>(.*?)</h3>", top)] == ["Ask", "Refuse", "Ask"]
    assert re.search(r'href="/suggestions/#([\w-]+)"', top)[1] in person.get("/suggestions/").text


@pytest.mark.parametrize("period", ["hour", "day", "week"])
def test_the_charts_count_calls_errors_and_refusals(hub, person, period):
    for by in (1, 2, 0):
        with suppress(ToolFailedError):
            hub.tools.execute_sync("divide", {"by": by})
    hub.tools.disable("divide")
    with suppress(DisabledError):
        hub.tools.execute_sync("divide", {"by": 1})
    words = text_of(person.get(f"/?period={period}"))
    assert f"Calls 4 in the last {period}, 1 blocked" in words
    assert "Errors 1 25% of calls" in words


def test_a_pause_refuses_calls_and_shows_everywhere_until_lifted(hub, person, visitor):
    person.post("/pause/", {"reason": "Incident 7"})
    viewer = visitor("viewer")
    for path in ("/", "/tools/", "/tools/divide/", "/nowhere/"):
        assert text_of(viewer.get(path), "status").endswith("Incident 7")
    assert text_of(viewer.get("/")).startswith("Overview paused Every new call is refused")
    with pytest.raises(DisabledError, match="Incident 7"):
        hub.tools.execute_sync("divide", {"by": 1})
    person.post("/resume/")
    assert hub.tools.execute_sync("divide", {"by": 1}) == 1
