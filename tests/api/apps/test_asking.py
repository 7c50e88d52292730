from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.apps import App, refusal
from tests.support.waiting import wait_until
from toolhub.core import limits
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls import keys
from toolhub.store.models import Call

SECRET = "hunter2-hunter2"


def decide(operator, answer, verb="approve", **body):
    decided = operator.post(f"/api/v1/calls/{answer.json()['id']}/{verb}", json=body)
    assert decided.status_code == 200, decided.text


def state(answer):
    return answer.status_code, answer.json()["status"], answer.json()["go"]


@pytest.mark.parametrize(
    ("outcome", "status"),
    [({"result": None}, "succeeded"), ({"error": "boom"}, "failed"), ({"result": {"error": "no"}}, "failed")],
)
def test_go_is_given_once_however_the_call_ends(app, outcome, status):
    first = app.ask("close", {"id": 1}, "k", run_id="chat", user="customer-41")
    assert state(first) == (200, "running", True)
    assert first.json().items() >= {"door": "app", "run_id": "chat", "user": "customer-41"}.items()
    assert state(app.ask("close", {"id": 1}, "k")) == (200, "running", False)
    assert app.report(first.json()["id"], **outcome).json()["status"] == status
    again = app.ask("close", {"id": 1}, "k")
    assert (state(again), again.json()["result"]) == ((200, status, False), outcome.get("result"))
    assert refusal(app.ask("close", {"id": 2}, "k")) == (409, "idempotency_conflict")


def test_a_call_needs_an_idempotency_key_and_arguments_within_the_limit(app):
    answer = app.client.post("/api/v1/app/calls", json={"tool": "close"})
    assert (answer.status_code, "Idempotency-Key" in answer.text) == (422, True)
    assert refusal(app.ask("close", {"text": "x" * limits.REQUEST_BYTES})) == (413, "too_large")
    assert refusal(app.ask("")) == (422, "invalid_input")


def test_an_approved_call_waits_for_its_app_and_runs_the_edit_with_its_secrets(hub, app, operator, setting):
    setting("close", requires_approval=True)
    arguments = {"id": 1, "password": SECRET}
    held = app.ask("close", arguments, "k")
    assert (state(held), SECRET in held.text) == ((202, "pending", False), False)
    decide(operator, held, arguments=held.json()["arguments"] | {"id": 2}, reason="The other one.")
    hub.tidy()
    assert operator.get(f"/api/v1/calls/{held.json()['id']}").json()["status"] == "approved"
    told = app.ask("close", arguments, "k").json()
    assert (told["go"], told["arguments"]) == (True, {"id": 2, "password": SECRET})
    assert told["approval_reason"] == "The other one."
    assert SECRET not in app.ask("close", arguments, "k").text


def test_of_many_waiting_requests_one_is_told_to_go(app, operator, setting):
    setting("close", requires_approval=True)
    held = app.ask("close", key="k")
    with ThreadPoolExecutor(8) as pool:
        answers = [pool.submit(app.ask, "close", key="k", wait=60) for _ in range(8)]
        wait_until(lambda: operator.get(f"/api/v1/calls/{held.json()['id']}").json()["caller_waiting"])
        decide(operator, held)
    told = sorted(state(each.result()) for each in answers)
    assert told == [(200, "running", False)] * 7 + [(200, "running", True)]


def test_identical_calls_with_their_own_keys_are_two_calls(app, setting):
    setting("close", requires_approval=True)
    assert app.ask("close").json()["id"] != app.ask("close").json()["id"]


def test_a_denial_carries_its_reason(app, operator, setting):
    setting("close", requires_approval=True)
    decide(operator, app.ask("close", key="k"), "deny", reason="Not this account.")
    answer = app.ask("close", key="k")
    assert (state(answer), "Not this account." in answer.text) == ((200, "denied", False), True)


@pytest.mark.parametrize(
    ("method", "path", "body", "code"),
    [
        ("PATCH", "tools/crm__close", {"enabled": False}, "disabled"),
        ("PATCH", "namespaces/crm", {"enabled": False}, "disabled"),
        ("POST", "pause", {}, "disabled"),
        ("POST", "rules", {"effect": "deny", "namespace": "crm", "test": "args.id == 1"}, "forbidden"),
        ("POST", "tools/crm__close/conditions", {"expression": "mode == 'x'"}, "condition_failed"),
    ],
)
def test_the_gates_refuse_a_new_call_and_an_approved_one(app, operator, setting, method, path, body, code):
    setting("close", requires_approval=True)
    decide(operator, app.ask("close", {"id": 1}, "k"))
    assert operator.request(method, f"/api/v1/{path}", json=body).is_success
    assert refusal(app.ask("close", {"id": 1}, "k")) == refusal(app.ask("close", {"id": 1})) == (403, code)
    assert set(Call.objects.values_list("status", flat=True)) == {"refused"}


def test_rate_limits_count_each_go(app, setting):
    setting("close", rate_limit="1/hour")
    app.go("close", key="k")
    assert app.ask("close", key="k").status_code == 200
    assert refusal(app.ask("close")) == (429, "rate_limited")


def test_a_key_that_is_moved_to_another_app_cannot_take_an_earlier_go(api, operator, setting):
    setting("close", requires_approval=True)
    app = App(api("agent", name="moved", app="crm"))
    decide(operator, app.ask("close", key="k"))
    operator.patch("/api/v1/keys/moved", json={"app": "shop"})
    assert refusal(app.ask("close", key="k")) == (409, "idempotency_conflict")


def test_why_answers_for_an_apps_keys_alone(api, app, operator):
    app.go("close")
    api("agent", name="ours", app="crm")
    api("agent", name="theirs")
    asked = [
        operator.post("/api/v1/tools/crm__close/why", json={"caller": key}) for key in ("ours", "theirs")
    ]
    assert [each.json()["outcome"] for each in asked] == ["runs", "refused"]
    assert "runs in the app 'crm'" in asked[1].json()["summary"]


def test_why_does_not_say_that_arguments_fit_a_schema_that_is_not_enforced(app, operator):
    app.declare({"name": "close", "parameters": {"type": "object", "required": ["id"]}})
    gates = operator.post("/api/v1/tools/crm__close/why", json={"arguments": {}}).json()["gates"]
    assert "not checked" in next(each["detail"] for each in gates if each["gate"] == "arguments")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("was", "now", "tool"),
    [({}, {"app": "shop"}, "shop__close"), ({"namespaces": []}, {"namespaces": ["crm"]}, "crm__close")],
)
async def test_a_change_to_the_key_holds_in_a_process_that_has_yet_to_hear_of_it(hub, was, now, tool):
    spec = {"name": "k", "role": "agent", "app": "crm"} | was
    stale = keys.create_key(hub.database, SYSTEM, spec)[0].as_caller()
    keys.change_key(hub.database, SYSTEM, "k", now)
    ticket = await hub.apps.ask(CallRequest("close", {}, stale, idempotency_key="k"), 0)
    assert (ticket.go, ticket.call.tool) == ({}, tool)
