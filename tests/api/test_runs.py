"""Listing runs and stopping them, over REST and on the command line."""

import asyncio
import json
import threading

import pytest

from toolhub import ToolContext, tool
from toolhub.core import limits
from toolhub.core.policy.callers import SYSTEM
from toolhub.store.queries import runs as run_queries
from toolhub.store.writes.retention import delete_old

pytestmark = pytest.mark.usefixtures("ledger")
NOTE, PAY = ("note", {"text": "hi"}), ("pay", {"amount": 5})


def call(client, tool, arguments, **more):
    body = {"tool": tool, "arguments": arguments, "wait": 0 if tool == "pay" else 20} | more
    return client.post("/api/v1/calls", json=body)


def listed(client, *fields, **wanted):
    items = client.get("/api/v1/runs", params=wanted).raise_for_status().json()["items"]
    return [tuple(run[name] for name in fields) for run in items] if fields else items


def test_a_run_says_who_asked_what_and_counts_its_calls(api):
    agent, admin = api("agent", name="bot"), api()
    admin.patch("/api/v1/tools/note", json={"cost": 0.1})
    admin.patch("/api/v1/tools/pay", json={"cost": 2})
    run = {"run_id": "chat", "user": "customer-41"}
    call(agent, *NOTE, run_id="chat")
    call(agent, *NOTE, **run, context={"input": "Where is my parcel?"})
    call(agent, *NOTE, **run, context={"input": "And my money?"})
    call(agent, "nothing", {}, **run)
    for amount, verb in enumerate(("approve", "deny")):
        path = f"/api/v1/calls/{call(agent, 'pay', {'amount': amount}, **run).json()['id']}"
        admin.post(f"{path}/{verb}")
        agent.get(path, params={"wait": 20})

    (found,) = listed(admin)
    wanted = {"caller": "bot", "asked": "Where is my parcel?", "has_other_users": False, "stopped": False}
    assert found.items() >= (run | wanted | {"calls": 6, "refused": 2, "approvals": 2, "cost": 2.3}).items()
    calls = admin.get(f"/api/v1/runs/{found['id']}").json()["latest_calls"]["items"]
    assert (calls[-1]["created_at"], calls[0]["created_at"]) == (found["started_at"], found["last_at"])


def test_a_retry_is_not_counted_again(api):
    agent = api("agent")
    agent.headers["Idempotency-Key"] = "once"
    assert [call(agent, *NOTE, run_id="chat").json()["replayed"] for _ in range(2)] == [False, True]
    assert listed(agent, "calls") == [(1,)]


def test_equal_ids_of_two_callers_are_two_runs_and_an_agent_sees_only_its_own(api):
    first, second, admin = api("agent", name="first"), api("agent", name="second"), api()
    for agent in (first, second, second):
        call(agent, *NOTE, run_id="1")
    (theirs, _), (ours, _) = listed(admin, "id", "caller")
    assert listed(admin, "caller", "calls") == [("second", 2), ("first", 1)]
    assert listed(first, "id") == [(ours,)]
    assert first.get(f"/api/v1/runs/{theirs}").status_code == 404
    assert first.get("/api/v1/calls", params={"run": theirs}).json()["items"] == []

    admin.post(f"/api/v1/runs/{theirs}/stop")
    assert [call(agent, *NOTE, run_id="1").status_code for agent in (first, second)] == [200, 403]


def test_calls_with_no_run_id_are_grouped_by_caller_user_and_pause(api, advance):
    agent, admin = api("agent"), api()
    for pause, user in [(0, None), (0, "a"), (1790, "a"), (0, "b"), (1790, "a"), (1801, "a")]:
        advance(pause)
        call(agent, *NOTE, user=user)
    found = listed(admin)
    assert [(run["user"], run["calls"]) for run in found] == [("a", 1), ("a", 3), ("b", 1), (None, 1)]
    for run in found:
        assert len(admin.get("/api/v1/calls", params={"run": run["id"]}).json()["items"]) == run["calls"]

    refusal = admin.post(f"/api/v1/runs/{found[0]['id']}/stop")
    assert (refusal.status_code, "came with no run id" in refusal.text) == (422, True)


def test_a_stop_refuses_further_calls_cancels_waiting_ones_and_can_be_lifted(api, ledger):
    agent, operator = api("agent", name="bot"), api("operator", name="on-call")
    held = call(agent, *PAY, run_id="chat").json()["id"]
    other = call(agent, "pay", {"amount": 6}, run_id="other").json()["id"]
    path = f"/api/v1/runs/{listed(operator, run_id='chat')[0]['id']}/stop"

    assert operator.post(path, json={"reason": "It loops"}).json()["stopped"] is True
    assert api().post(path).json()["stopped_by"] == "on-call"  # the second changes nothing
    refusal = call(agent, *NOTE, run_id="chat").json()
    assert refusal["code"] == "disabled"
    assert all(word in refusal["detail"] for word in ("on-call", "It loops"))
    why = operator.post("/api/v1/tools/note/why", json={"caller": "bot", "run_id": "chat"}).json()
    assert (why["code"], refusal["detail"] in why["summary"]) == ("disabled", True)
    statuses = [agent.get(f"/api/v1/calls/{each}").json()["status"] for each in (held, other)]
    assert statuses == ["cancelled", "pending"]
    assert api().post(f"/api/v1/calls/{held}/approve").status_code == 409
    assert listed(operator, "run_id", stopped=True) == [("chat",)]
    assert listed(operator, "run_id", stopped=False) == [("other",)]
    assert ledger == []

    assert [operator.delete(path).json()["stopped"] for _ in range(2)] == [False, False]
    assert call(agent, *NOTE, run_id="chat").json()["result"] == "hi"
    kinds = [each["kind"] for each in operator.get("/api/v1/audit").json()["items"]]
    assert [kind for kind in kinds if kind.startswith("run:")] == ["run:resumed", "run:stopped"]


@pytest.mark.parametrize("stopped", ["run", "key"])
def test_a_tool_that_was_running_at_a_stop_cannot_ask_for_approval(hub, api, stopped):
    go = threading.Event()

    async def wipe(context: ToolContext) -> None:
        await asyncio.to_thread(go.wait, 20)
        await context.approval_gate.request("Wipe it")

    hub.provide("plugin:wiper", [tool(wipe)])
    agent, admin = api("agent", name="bot"), api(name="on-call")
    running = call(agent, "wipe", {}, run_id="chat", wait=0).json()["id"]
    if stopped == "run":
        admin.post(f"/api/v1/runs/{listed(admin)[0]['id']}/stop").raise_for_status()
    else:
        admin.patch("/api/v1/keys/bot", json={"enabled": False}).raise_for_status()
    go.set()
    error = admin.get(f"/api/v1/calls/{running}", params={"wait": 5}).json()["error"]
    assert (error["code"], "on-call" in error["message"]) == ("cancelled", True)
    assert listed(admin, "approvals") == [(0,)]


def test_each_stopped_run_of_a_looping_agent_counts_its_own_refusals(api, advance):
    agent, admin = api("agent"), api()
    for run_id in "ab":
        call(agent, *NOTE, run_id=run_id)
        admin.post(f"/api/v1/runs/{listed(admin)[0]['id']}/stop")
    for run_id in "a" * (limits.REFUSAL_BURST + 30) + "bbb":
        call(agent, *NOTE, run_id=run_id)
    for pk, total in listed(admin, "id", "calls"):
        rows = admin.get("/api/v1/calls", params={"run": pk, "limit": 1000}).json()["items"]
        assert sum(1 + (row["repeats"] or 0) for row in rows) == total


def test_a_run_keeps_the_start_of_its_first_question_that_is_not_blank(api):
    agent = api("agent")
    for said in (" \n", "a" * 499 + "bcd" * 100):
        call(agent, *NOTE, context={"input": said})
    assert listed(agent, "asked") == [("a" * 499 + "b…",)]


def test_a_limited_reader_counts_only_its_namespaces_and_cannot_stop_a_run(api):
    agent, limited = api("agent"), api("operator", namespaces=["money"])
    call(agent, *NOTE, run_id="notes")
    call(agent, *NOTE, run_id="both", user="ann", context={"input": "Note this"})
    call(agent, *PAY, run_id="both", user="bob")
    ((pk, *seen),) = listed(limited, "id", "run_id", "calls", "asked", "user", "has_other_users")
    assert seen == ["both", 1, None, None, False]
    assert listed(limited, user="ann") == []
    calls = limited.get(f"/api/v1/runs/{pk}").json()["latest_calls"]["items"]
    assert [each["tool"] for each in calls] == ["pay"]
    assert limited.post(f"/api/v1/runs/{pk}/stop").status_code == 403


def test_pages_give_each_match_once_however_little_one_search_sifts(api, monkeypatch):
    monkeypatch.setattr(run_queries, "SEARCH_DEPTH", 3)
    agents, admin = [api("agent", name=name) for name in "ab"], api()
    for number in range(12):
        call(agents[number % 3 == 0], *NOTE, run_id=str(number), user="u")
    for wanted, numbers in [({}, range(12)), ({"user": "u", "caller": "b"}, range(0, 12, 3))]:
        found, place = [], {}
        while place is not None:
            page = admin.get("/api/v1/runs", params=wanted | place | {"limit": 2}).json()
            found += [int(run["run_id"]) for run in page["items"]]
            place = page["next"] and {"cursor": page["next"]}
        assert found == [*reversed(numbers)]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("runs/chat", 404, "filter the list"),
        (f"runs/{10**30}", 404, "no run"),
        ("runs?cursor=x", 422, "cursor"),
        (f"runs?cursor={'9' * 17}-{'9' * 18}", 200, "items"),
        (f"calls?run={10**30}", 422, "run"),
    ],
)
def test_a_wrong_id_or_cursor_is_named(api, path, status, cause):
    reply = api().get(f"/api/v1/{path}")
    assert (reply.status_code, cause in reply.text) == (status, True)


def test_old_runs_go_with_their_calls_but_a_stop_holds(hub, api, advance):
    agent, admin = api("agent"), api()
    for run_id in ("old", "stopped"):
        call(agent, *NOTE, run_id=run_id, context={"input": "Something private"})
    admin.post(f"/api/v1/runs/{listed(admin)[0]['id']}/stop")
    advance(3 * 86_400)
    while hub.database.commit(SYSTEM, lambda tx: delete_old(tx, 2)):
        pass
    assert listed(admin, "run_id", "asked") == [("stopped", None)]
    assert call(agent, *NOTE, run_id="stopped").status_code == 403


def test_an_agent_in_a_loop_of_refusals_cannot_fill_the_list(api):
    agent, admin, times = api("agent"), api(), limits.REFUSAL_BURST + 30
    for number in range(times):
        call(agent, "nothing", {}, run_id=str(number))
    rows = admin.get("/api/v1/calls", params={"limit": 1000}).json()["items"]
    assert len(listed(admin, limit=1000)) == len(rows) < times


def test_the_command_line_lists_stops_and_resumes(api, cli):
    agent = api("agent", name="bot")
    assert "No run matches" in cli("run", "list").output
    call(agent, *NOTE, run_id="chat", context={"input": "Say \x1b[31mhi"})
    pk = str(json.loads(cli("run", "list", "--json").stdout)["items"][0]["id"])

    assert f"run resume {pk}" in cli("run", "stop", pk, "--reason", "It loops").stdout
    assert "It loops" in call(agent, *NOTE, run_id="chat").text
    table = cli("run", "list", "--stopped", color=True).stdout
    assert ("chat" in table, "\x1b[31m" in table) == (True, False)
    assert "may go on" in cli("run", "resume", pk).stdout
    assert call(agent, *NOTE, run_id="chat").status_code == 200
