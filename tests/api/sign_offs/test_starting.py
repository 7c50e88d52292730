"""Those who approved must still qualify when the call starts, however it is started."""

import asyncio

import pytest

from tests.support.apps import App
from tests.support.waiting import wait_until
from toolhub import Agent, Plugin, ToolContext, global_plugin_registry
from toolhub.store.models import Call, Person


@pytest.fixture
def finance(person):
    return [person(name, "finance") for name in ("ann", "bob", "cy")]


def approve(client, call_id):
    return client.post(f"/api/v1/calls/{call_id}/approve").raise_for_status().json()


@pytest.mark.parametrize("with_an_event", [True, False])
def test_an_approved_call_waits_again_when_an_approver_leaves_before_its_go(
    api, root, rule, finance, with_an_event
):
    app = App(api("agent", app="crm"))
    rule(namespace="crm", approvers=["finance"], approvals=2)
    call_id = app.ask("close", key="k").json()["id"]
    assert [approve(each, call_id)["status"] for each in finance[:2]] == ["pending", "approved"]
    if with_an_event:
        root.patch("/api/v1/people/ann", json={"groups": []})
    else:  # as if the process that changed her had died before it could review the waiting calls
        Person.objects.filter(user__username="ann").update(groups=[])
    again = app.ask("close", key="k")
    assert (again.status_code, again.json()["approvals"]) == (202, {"needed": 2, "given": ["bob"]})
    approve(finance[2], call_id)
    assert app.go("close", key="k") == call_id


def test_a_plain_approval_does_not_meet_a_sign_off_that_came_before_the_go(api, root, rule, finance):
    app = App(api("agent", app="crm"))
    rule(namespace="crm")
    call_id = app.ask("close", key="k").json()["id"]
    approve(root, call_id)
    rule(namespace="crm", approvers=["finance"])
    assert app.ask("close", key="k").json()["approvals"] == {"needed": 1, "given": []}
    approve(finance[0], call_id)
    assert app.go("close", key="k") == call_id


def test_a_running_tool_asks_for_a_sign_off_and_learns_who_gave_it(ask, finance, root):
    plugin = Plugin("steps")

    @plugin.tool
    async def wire(amount: int, context: ToolContext) -> list:
        """Ask twice."""
        gate = context.approval_gate
        return [await gate.request("plain"), await gate.request("wire", approvers=["finance"], approvals=2)]

    global_plugin_registry.register(plugin)
    held, waiting = ask(tool="wire", user="cy"), Call.objects.filter(status="pending")
    approve(finance[0], wait_until(waiting.first).id)
    step = wait_until(waiting.filter(action="wire").first).id
    assert [each.post(f"/api/v1/calls/{step}/approve").status_code for each in (root, finance[2])] == [
        403,
        403,
    ]
    approve(finance[1], step)
    approve(finance[0], step)
    assert held.read(wait=30)["result"] == [True, ["bob", "ann"]]


@pytest.mark.anyio
async def test_a_scripts_call_waits_for_all_and_an_agent_cannot_drop_the_sign_off(
    hub, register, held, runs, finance
):
    register(approvers=["finance"], approvals=2)
    agent = Agent.create("openai", "model", tools=[hub.tools.get("work")])
    agent.tools.load_state({"format": "toolhub-state", "version": 2, "tools": {"work": {"approvals": 1}}})
    task, row = await held(manager=agent.tools)
    assert (await asyncio.to_thread(approve, finance[0], row.id))["status"] == "pending"
    await asyncio.to_thread(approve, finance[1], row.id)
    assert (await task, runs) == ({}, [{}])


def test_a_servers_call_that_falls_short_as_it_starts_waits_again_and_runs_once(
    hub, rule, ask, finance, ledger
):
    rule(approvers=["finance"], approvals=2)
    hub.membership.start_serving()
    held, claims = ask(), hub.calls.claims  # it claims nothing yet, as if every server were down
    assert [approve(each, held.id)["status"] for each in finance[:2]] == ["pending", "approved"]
    Person.objects.filter(user__username="ann").update(groups=[])
    claims.enabled = True
    claims.dispatch(held.id)
    wait_until(lambda: held.state == ("pending", 2, ["bob"]))
    approve(finance[2], held.id)
    assert (held.ending, ledger) == ("succeeded", [5000])
