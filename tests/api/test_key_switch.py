"""A key's `enabled`, through REST, an app, a hook, the command line and the pages. tests/mcp has MCP."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hooks.events import AGENTS, Hooks, shell
from tests.support.apps import App, refusal
from tests.support.pages import text_of, warning
from tests.support.waiting import wait_until
from toolhub import ToolContext, tool
from toolhub.core.errors import ForbiddenError
from toolhub.runtime.controls import keys
from toolhub.store.models import ApiKey, Call, Event

TOLD = "The key 'bot' was switched off by boss: Too many refunds"


@pytest.fixture
def boss(api):
    return api("operator", name="boss")


@pytest.fixture
def switch(boss):
    def switch(enabled, name="bot", by=boss):
        return by.patch(f"/api/v1/keys/{name}", json={"enabled": enabled, "reason": "Too many refunds"})

    return switch


def send(client, name="note", wait=5, **arguments):
    return client.post("/api/v1/calls", json={"tool": name, "arguments": arguments, "wait": wait}).json()


def test_a_key_that_is_off_is_told_by_whom_and_works_again_once_it_is_on(ledger, api, switch, trail):
    bot = api("agent", name="bot")
    off = switch(False).json()
    assert (off["enabled"], off["disabled_by"], off["disabled_reason"]) == (False, "boss", "Too many refunds")
    refused = send(bot, text="while off")
    assert (refused["code"], refused["detail"]) == ("forbidden", TOLD)
    for path in ("/api/v1/tools", "/api/v1/calls", f"/api/v1/calls/{refused['call_id']}", "/metrics"):
        assert (bot.get(path).status_code, bot.get(path).json()["detail"]) == (403, TOLD)

    assert switch(False, by=api("admin")).json()["disabled_by"] == "boss"
    assert switch(True).json()["enabled"] is True
    assert send(bot, text="on again")["status"] == "succeeded"
    assert ledger == ["on again"]
    assert [each[:2] for each in trail("key") if each[0] != "key:created"] == [
        ("key:disabled", "boss"),
        ("key:enabled", "boss"),
    ]
    assert Event.objects.get(kind="key:disabled", name="bot").data == {"reason": "Too many refunds"}


def test_its_waiting_calls_are_cancelled_and_its_waits_end(ledger, api, switch):
    bot, other = api("agent", name="bot"), api("agent")
    spared = send(other, "pay", wait=0, amount=1)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(send, bot, "pay", wait=600, amount=2)
        wait_until(lambda: Call.objects.filter(status="pending").count() == 2)
        switch(False)
        assert TOLD in str(answer.result(30))
    switch(True)
    assert dict(Call.objects.values_list("caller", "status")) == {
        "bot": "cancelled",
        spared["caller"]: "pending",
    }


def test_a_tool_that_is_running_makes_no_further_call(hub, ledger, api, switch):
    async def outer(context: ToolContext) -> str:
        await asyncio.to_thread(switch, False)
        return await context.call("note", {"text": "nested"})

    hub.provide("plugin:outer", [tool(outer)])
    send(api("agent", name="bot"), "outer")
    nested = wait_until(Call.objects.filter(tool="note").first)
    assert (nested.status, nested.error_message, ledger) == ("refused", TOLD, [])


def test_an_app_gets_no_further_go_but_reports_what_it_has_run(api, boss, switch):
    app = App(api("agent", name="bot", app="crm"))
    started = app.go("lookup")
    app.declare({"name": "erase"})
    boss.patch("/api/v1/tools/crm__erase", json={"requires_approval": True})
    held = app.ask("erase", key="once").json()
    boss.post(f"/api/v1/calls/{held['id']}/approve").raise_for_status()

    switch(False)
    for answer in (
        app.ask("lookup"),
        app.ask("new"),
        app.ask("erase", key="once"),
        app.declare({"name": "x"}),
    ):
        assert (refusal(answer), answer.json()["detail"]) == ((403, "forbidden"), TOLD)
    assert app.report(started, result="found").json()["status"] == "succeeded"
    switch(True)
    assert Call.objects.get(id=held["id"]).status == "cancelled"
    app.go("lookup")


def test_a_hook_denies_in_each_agents_own_format(api, switch):
    hooks = Hooks(api("agent", name="bot", app="coding"), api("admin"))
    hooks.before(allowed := shell("claude-code", "ls"))
    switch(False)
    for use in (allowed, *(shell(agent, "ls") for agent in AGENTS)):
        assert TOLD in hooks.denial(use)


def test_an_operator_switches_only_agents_and_changes_nothing_else(api, boss, switch):
    api("agent", name="bot", attributes={"password": "hunter2-hunter2"})
    api("viewer", name="reader")
    assert "hunter2" not in switch(False).raise_for_status().text
    assert "Only an admin" in switch(False, "reader").json()["detail"]
    assert boss.patch("/api/v1/keys/bot", json={"enabled": True, "role": "admin"}).status_code == 403
    for lesser in (api("approver"), api("admin", namespaces=["money"])):
        assert switch(True, by=lesser).status_code == 403
    assert switch(False, "reader", by=api("admin")).status_code == 200


def test_a_key_switches_itself_neither_off_nor_on(hub, api, switch):
    root = api("admin", name="root")
    assert "cannot switch itself off" in switch(False, "root", by=root).json()["detail"]
    under_way = ApiKey.objects.get(name="root").as_caller()
    switch(False, "root", by=api("admin")).raise_for_status()
    assert switch(True, "root", by=root).status_code == 403
    for changes in ({"enabled": True}, {"enabled": True, "trusted": True}):
        with pytest.raises(ForbiddenError, match="switched off"):
            keys.change_key(hub.database, under_way, "root", changes)


def test_the_switch_goes_with_other_settings_and_takes_only_a_flag(api):
    admin = api("admin")
    made = admin.post("/api/v1/keys", json={"name": "bot", "role": "agent", "enabled": False}).json()
    assert made["enabled"] is False
    assert admin.patch("/api/v1/keys/bot", json={"hold_seconds": 1}).json()["enabled"] is False
    for body in ({"enabled": None}, {"enabled": "maybe"}, {"reason": "alone"}):
        assert "enabled" in admin.patch("/api/v1/keys/bot", json=body).json()["detail"]
    changed = admin.patch("/api/v1/keys/bot", json={"enabled": True, "hold_seconds": 2}).json()
    assert (changed["enabled"], changed["hold_seconds"]) == (True, 2)


def test_what_if_still_replays_the_calls_of_a_key_that_is_off(ledger, api, boss, switch):
    send(api("agent", name="bot"), text="before")
    switch(False)
    replay = boss.post("/api/v1/rules/what-if", json={"rule": {"effect": "deny", "tool": "note"}}).json()
    assert [call["caller"] for call in replay["calls"]] == ["bot"]


def test_the_command_line_switches_a_key(cli, key):
    key("bot")
    assert cli("key", "disable", "bot", "--reason", "Looping").stdout.endswith("(command line): Looping\n")
    assert "(command line)" in cli("key", "list").stdout
    cli("key", "enable", "bot")
    assert ApiKey.objects.get().enabled


def test_a_page_warns_before_it_cancels_calls_and_never_switches_a_namesake(ledger, api, admin, visitor):
    send(api("agent", name="bot"), "pay", wait=0, amount=1)
    page, operator = f"/keys/{ApiKey.objects.get().pk}/", visitor("operator")
    assert "are cancelled" in warning(operator.post(f"{page}switch/", {"enabled": "false", "warned": ""}))
    assert ApiKey.objects.get().enabled
    operator.post(f"{page}switch/", {"enabled": "false"})
    assert "off Switched off by operator" in text_of(admin.get(page))
    admin.post(f"{page}revoke/")
    api("agent", name="bot")
    assert "revoked already" in operator.post(f"{page}switch/", {"enabled": "false"}).text
