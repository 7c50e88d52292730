"""An operator may tighten a sign-off. Every route that could loosen one takes an admin."""

import asyncio

import pytest

from tests.support.apps import App
from toolhub import Agent

SIGN_OFF = {"approvers": ["finance", "legal"], "approvals": 2}
STATE = {"format": "toolhub-state", "version": 2}
LOOSER = [{"approvals": 1}, {"approvers": []}, {"approvers": ["finance", "legal", "sales"]}]
STRICTER = [{"approvals": 3}, {"approvers": ["legal"]}]


@pytest.fixture
def operator(api, ledger):
    return api("operator")


def check_takes_an_admin(operator, root, method, path, body=None):
    before = root.get("/api/v1/state").json()
    reply = operator.request(method, f"/api/v1/{path}", json=body)
    assert (reply.status_code, "Only an admin may loosen" in reply.text) == (403, True), reply.text
    assert root.get("/api/v1/state").json() == before
    assert root.request(method, f"/api/v1/{path}", json=body).is_success


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        *(("PATCH", "tools/pay", change) for change in LOOSER),
        ("POST", "tools/pay/reset", None),
        ("POST", "tools/pay/reset?setting=approvals", None),
        ("POST", "state", STATE | {"tools": {"pay": {"approvals": 1}}}),
        ("POST", "state", STATE | {"version": 1, "complete": True, "tools": {"pay": {}}}),
        ("POST", "states/before/restore", None),
    ],
)
def test_a_tools_sign_off(operator, root, method, path, body):
    operator.post("/api/v1/states", json={"name": "before"}).raise_for_status()
    operator.patch("/api/v1/tools/pay", json=SIGN_OFF).raise_for_status()
    check_takes_an_admin(operator, root, method, path, body)


@pytest.mark.parametrize(
    ("test", "change"),
    [('access != "read"', {"access": "read"}), ('earlier.exists(e, "web" in e.tags)', {"tags": []})],
)
def test_what_a_sign_offs_test_reads_of_a_tool(operator, root, test, change):
    operator.patch("/api/v1/tools/note", json={"tags": ["web"]}).raise_for_status()
    operator.post("/api/v1/rules", json={"effect": "ask", "test": test} | SIGN_OFF).raise_for_status()
    operator.patch("/api/v1/tools/note", json={"priority": 3}).raise_for_status()
    check_takes_an_admin(operator, root, "PATCH", "tools/note", change)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        *(("PATCH", "rules/{id}", change) for change in LOOSER),
        ("PATCH", "rules/{id}", {"test": "args.amount > 2000"}),
        ("PATCH", "rules/{id}", {"caller": "nobody"}),
        ("PATCH", "rules/{id}", {"seconds": 60}),
        ("PATCH", "rules/{id}", {"effect": "deny", "approvers": [], "approvals": 1}),
        ("DELETE", "rules/{id}", None),
        ("PATCH", "tools/pay", {"namespace": "elsewhere"}),
        ("POST", "states/before/restore", None),
    ],
)
def test_a_rules_sign_off(operator, root, method, path, body):
    operator.post("/api/v1/states", json={"name": "before"}).raise_for_status()
    rule = {"effect": "ask", "namespace": "money", "test": "args.amount > 1000"} | SIGN_OFF
    saved = operator.post("/api/v1/rules", json=rule).raise_for_status().json()
    check_takes_an_admin(operator, root, method, path.format(**saved), body)


def test_forgetting_a_tool_that_would_come_back_without_it(hub, operator, root, register):
    register("old")
    operator.patch("/api/v1/tools/old", json=SIGN_OFF).raise_for_status()
    hub.tools.unregister("old")
    check_takes_an_admin(operator, root, "DELETE", "tools/old")


def test_a_bulk_move_on_the_page(rule, visitor, ledger, hub):
    rule(namespace="money", **SIGN_OFF)
    reply = visitor("operator").post("/tools/-move/", {"namespace": "bank", "tool": ["pay"]})
    assert (reply.status_code, hub.tools.get("pay").namespace) == (403, "money"), reply.text


def test_an_operator_may_tighten_either(operator):
    saved = operator.post("/api/v1/rules", json={"effect": "ask", "tool": "pay", "test": "true"} | SIGN_OFF)
    operator.patch("/api/v1/tools/pay", json=SIGN_OFF)
    for change in [*STRICTER, {"requires_approval": False}]:
        operator.patch("/api/v1/tools/pay", json=change).raise_for_status()
    for change in [*STRICTER, {"test": ""}, {"reason": "Policy 7"}]:
        operator.patch(f"/api/v1/rules/{saved.json()['id']}", json=change).raise_for_status()


def test_a_state_carries_sign_offs_there_and_back(operator, root, rule):
    root.patch("/api/v1/tools/pay", json=SIGN_OFF)
    rule(tool="pay", **SIGN_OFF)
    rule(tool="pay")
    saved = root.get("/api/v1/state").json()
    assert (saved["version"], saved["tools"]["pay"]) == (3, SIGN_OFF)
    assert saved["rules"] == [{"effect": "ask", "tool": "pay"} | each for each in ({}, SIGN_OFF)]
    root.post("/api/v1/state?replace=true", json=STATE).raise_for_status()
    assert root.get("/api/v1/rules").json()["items"] == []
    operator.post("/api/v1/state", json=saved).raise_for_status()
    assert root.get("/api/v1/state").json() == saved
    misplaced = operator.post("/api/v1/state", json=STATE | {"rules": [{"effect": "deny"} | SIGN_OFF]})
    assert "in 'rules[0]', 'approvers' and 'approvals' go with the effect ask" in misplaced.text


@pytest.mark.parametrize(
    ("earlier", "then"),
    [
        ({"approvers": [], "approvals": 1}, (["finance", "legal"], 2)),
        ({"approvers": ["ops"], "approvals": 3}, (["finance", "legal"], 3)),
        ({"approvers": ["legal", "ops"]}, (["legal"], 2)),
    ],
)
@pytest.mark.parametrize("waits", [True, False], ids=["waiting for its tool", "on older code"])
def test_an_earlier_setting_cannot_mask_what_code_declares_later(
    hub, operator, register, ask, earlier, then, waits
):
    if not waits:
        register()
        hub.tools.unregister("work")
    operator.post("/api/v1/state", json=STATE | {"tools": {"work": earlier}}).raise_for_status()
    register(**SIGN_OFF)
    [needed] = ask(tool="work").read()["sign_offs"]
    assert (needed["approvers"], needed["approvals"]) == then


@pytest.mark.anyio
async def test_nor_what_a_scripts_own_tool_of_the_same_name_declares(operator, register, held):
    await asyncio.to_thread(operator.patch, "/api/v1/tools/pay", json={"approvers": [], "approvals": 1})
    agent = Agent.create("openai", "model")
    register("pay", manager=agent.tools, requires_approval=True, **SIGN_OFF)
    task, row = await held("pay", manager=agent.tools)
    task.cancel()
    assert row.sign_offs == [SIGN_OFF | {"given": []}]


def test_an_admins_loosening_outlasts_other_changes_to_the_code(hub, root, register, ask):
    register(**SIGN_OFF)
    root.patch("/api/v1/tools/work", json={"approvers": [], "approvals": 1}).raise_for_status()
    hub.tools.unregister("work")
    register(**SIGN_OFF, priority=3)
    assert ask(tool="work").ending == "succeeded"


@pytest.mark.parametrize("namespace", ["elsewhere", "default"])
def test_moving_a_tool_that_is_yet_to_come(api, operator, root, rule, namespace):
    """Forget an app's tool, and it would come back wherever its waiting settings say."""
    App(api("agent", app="crm")).declare({"name": "close"}).raise_for_status()
    rule(namespace="crm", **SIGN_OFF)
    operator.delete("/api/v1/tools/crm__close").raise_for_status()
    moved = STATE | {"tools": {"crm__close": {"namespace": namespace}}}
    check_takes_an_admin(operator, root, "POST", "state", moved)
