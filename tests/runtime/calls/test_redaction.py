"""`redact` rules, through the doors that need no server."""

import asyncio
import logging
import threading

import pytest

import toolhub
from tests.hooks.events import AGENTS, Hooks, use
from tests.support.waiting import eventually
from toolhub.core.redaction.hiding import Hider
from toolhub.mcp.answers import answer
from toolhub.runtime.controls import rules
from toolhub.store.models import Breaker, Call, Event

CARD = "4111 1111 1111 1111"
ANSWER = {"note": f"Paid with {CARD}, twice: {CARD}", "people": [{"ssn": "078-05-1120"}]}
HIDDEN = {"note": "Paid with [hidden], twice: [hidden]", "people": [{"ssn": "[hidden]"}]}


@pytest.fixture
def redact(hub, operator):
    return lambda **spec: rules.add_rule(hub.database, operator, {"effect": "redact"} | spec)


@pytest.fixture
def bank(hub):
    async def look_up(fail: bool = False) -> dict:
        if fail:
            raise ValueError(f"Declined: {CARD} for {ANSWER['people']}")
        return ANSWER

    hub.tools.register(look_up, namespace="bank")


def stored(hub):
    return hub.read(lambda: str([list(each.objects.values()) for each in (Call, Event, Breaker)]))


async def test_a_result_is_hidden_from_its_caller_and_its_row_and_each_rule_is_counted(
    hub, bank, redact, rows
):
    cards, fields = redact(hide=["card"]), redact(namespace="bank", hide=["card"], fields=["ssn"])
    heard = []
    hub.tools.on("tool:executed", heard.append)
    assert await hub.tools.execute("look_up", {}) == HIDDEN
    assert rows()[0].redactions == [
        {"rule_id": cards.id, "rule": str(cards), "count": 2},
        {"rule_id": fields.id, "rule": str(fields), "count": 1},
    ]
    await eventually(lambda: heard)
    assert "4111 1111" not in stored(hub) + str(heard)


async def test_an_error_is_hidden_with_its_traceback_its_cause_and_its_log(hub, bank, redact, rows, caplog):
    redact(tool="look_up", hide=["card"], fields=["ssn"])
    caplog.set_level(logging.INFO)
    with pytest.raises(toolhub.ToolhubError, match=r"Declined: \[hidden\]") as caught:
        await hub.tools.execute("look_up", {"fail": True})
    assert caught.value.__cause__ is None
    assert (rows()[0].redactions[0]["count"], "ValueError" in rows()[0].traceback) == (2, True)
    assert "Declined" in caplog.text
    assert not any(part in stored(hub) + caplog.text for part in ("4111 1111", "078-05"))


async def test_a_rule_reaches_only_what_it_names_and_decides_no_call(hub, bank, redact, register):
    register("guarded", requires_approval=True)
    redact(namespace="default", hide=["card"])
    redact(caller="someone-else", hide=["card"])
    redact(hide=["iban"])
    assert await hub.tools.execute("look_up", {}) is ANSWER
    waiting = asyncio.create_task(hub.tools.execute("guarded", {}))
    await eventually(lambda: Call.objects.filter(status="pending", rule="").first())
    waiting.cancel()


def test_a_replay_is_hidden_though_the_rule_came_later(bank, redact, call):
    assert call(tool="look_up", idempotency_key="once").result == ANSWER
    redact(hide=["card"], fields=["ssn"])
    assert call(tool="look_up", idempotency_key="once").result == HIDDEN


async def test_a_rule_that_a_peer_adds_during_the_call_holds_at_once(hub, redact, monkeypatch):
    async def slow() -> str:
        known = hub.catalog
        await asyncio.to_thread(redact, hide=["card"])
        # This process is a poll behind, until it next asks.
        looks, real = iter([known]), type(hub.database).catalog.fget
        monkeypatch.setattr(
            type(hub.database), "catalog", property(lambda self: next(looks, None) or real(self))
        )
        return CARD

    hub.tools.register(slow)
    assert await hub.tools.execute("slow", {}) == "[hidden]"


async def test_a_result_that_comes_late_is_hidden_in_the_note(hub, redact):
    over = threading.Event()
    hub.tools.register(toolhub.Tool("slow", execute=lambda _: over.wait(30) and CARD, timeout=0.05))
    redact(hide=["card"])
    with pytest.raises(toolhub.ToolhubError, match="did not finish"):
        await hub.tools.execute("slow", {})
    over.set()
    assert (await eventually(lambda: Call.objects.exclude(note="").first())).note.endswith(
        "returned [hidden]"
    )


def test_if_hiding_fails_the_answer_is_withheld(hub, bank, redact, call, monkeypatch, caplog):
    def fail(self, value):
        raise ValueError(value)

    redact(hide=["card"])
    monkeypatch.setattr(Hider, "hidden", fail)
    for arguments in ({}, {"fail": True}):
        assert "withheld" in call(arguments, "look_up").error_message
    assert "4111 1111" not in stored(hub) + caplog.text


@pytest.mark.parametrize("agent", AGENTS)
def test_a_coding_agent_is_given_the_hidden_result_even_by_a_second_hook(api, agent):
    hooks = Hooks(api("agent", app="coding"), api("admin"))
    hooks.rule("redact", hide=["card"])
    lookup = use(agent, "MCP:look_up", {})
    hooks.before(lookup)
    for _ in range(2):
        assert "It is [hidden]" in str(hooks.after(lookup, f"It is {CARD}"))
    [call] = hooks.calls()
    assert (call["result"], call["redactions"][0]["count"]) == ("It is [hidden]", 1)


def test_a_misfit_whose_text_is_only_a_summary_still_gives_its_data(hub, redact, call):
    result = toolhub.ToolResult([{"type": "text", "text": "Found 1."}], structured={"ssn": 1, "name": "Ann"})
    schema = {"type": "object", "properties": {"ssn": {"type": "integer"}}}
    hub.tools.register(toolhub.Tool("find", execute=lambda _: result, output_schema=schema))
    redact(fields=["ssn"])
    blocks = answer(call(tool="find"), replayed=False, has_output_schema=True)["content"]
    assert [each["text"] for each in blocks[:2]] == ["Found 1.", '{"ssn": "[hidden]", "name": "Ann"}']


def test_the_calls_page_and_the_export_say_what_was_hidden(bank, redact, call, read, api):
    redact(hide=["card"])
    assert "2 values were hidden by the rule" in read(f"/calls/{call(tool='look_up').id}/")
    assert api().get("/api/v1/exports/calls.jsonl").json()["redactions"][0]["count"] == 2


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({}, "needs something to hide"),
        ({"hide": ["cards"]}, "'card', 'iban', 'email' or 'secret'"),
        ({"hide": ["card"], "test": "true"}, "takes no 'test'"),
        ({"effect": "deny", "fields": ["ssn"]}, "go with the effect redact"),
    ],
)
def test_a_faulty_rule_is_refused_as_a_rule_and_in_a_state(api, spec, complaint):
    admin, rule = api(), {"effect": "redact"} | spec
    for path, body in (
        ("rules", rule),
        ("state", {"format": "toolhub-state", "version": 3, "rules": [rule]}),
    ):
        reply = admin.post(f"/api/v1/{path}", json=body)
        assert (reply.is_client_error, complaint in reply.json()["detail"]) == (True, True), reply.text


def test_rules_access_and_asks_are_typed_in_saved_and_restored(hub, bank, cli, api):
    admin = api()
    assert cli("rule", "add", "redact", "--hide", "iban,card", "--field", "ssn").exit_code == 0
    rule = admin.post("/api/v1/rules", json={"effect": "redact", "fields": ["pin"]}).json()
    assert cli("rule", "change", str(rule["id"]), "hide=email,secret").exit_code == 0
    changes = {"tools": {"look_up": {"access": "read"}}, "namespaces": {"bank": {"ask": "writes"}}}
    admin.post("/api/v1/state", json={"format": "toolhub-state", "version": 3} | changes).raise_for_status()
    saved = admin.get("/api/v1/state").json()
    assert saved["namespaces"]["bank"] == {"ask": "writes"}
    assert saved["rules"] == [
        {"effect": "redact", "hide": ["card", "iban"], "fields": ["ssn"]},
        {"effect": "redact", "hide": ["email", "secret"], "fields": ["pin"]},
    ]
    admin.post(
        "/api/v1/state?replace=true", json={"format": "toolhub-state", "version": 1}
    ).raise_for_status()
    assert (hub.catalog.rules, hub.catalog.asks) == ((), {})
    admin.post("/api/v1/state", json=saved).raise_for_status()
    assert admin.get("/api/v1/state").json() == saved
