import pytest
from django.utils import timezone

import toolhub
from tests.support.apps import App, refusal
from tests.support.waiting import wait_until
from toolhub.core import limits
from toolhub.store.models import Call
from toolhub.store.queries.totals import PERIODS, combined, series

SECRET = "hunter2-hunter2"


def row(call_id):
    return Call.objects.values().get(id=call_id)


def breaker(operator):
    return next(
        each for each in operator.get("/api/v1/breakers").json()["items"] if each["tool"] == "crm__close"
    )


def given_up(hub, call_id):
    def is_over():
        hub.tidy()
        return row(call_id)["ended_at"]

    wait_until(is_over)
    return row(call_id)


@pytest.mark.parametrize("field", ["result", "error"])
def test_secrets_of_the_arguments_are_scrubbed_from_an_outcome(app, field):
    call_id = app.go("close", {"password": SECRET})
    assert SECRET not in str(row(call_id))
    answer = app.report(call_id, **{field: f"It was {SECRET}."})
    assert (answer.status_code, "It was" in answer.text, SECRET in answer.text) == (200, True, False)
    assert (SECRET in str(row(call_id)), row(call_id)["sealed_secrets"]) == (False, None)


def test_a_wrong_outcome_is_refused_and_changes_nothing(api, app, setting):
    setting("held", requires_approval=True)
    running, ended, held = app.go("close"), app.go("close"), app.ask("held").json()["id"]
    app.report(ended, result="first")
    hubs_own = app.client.post("/api/v1/calls", json={"tool": "nothing"}).json()["call_id"]
    before = list(Call.objects.order_by("id").values())
    path = f"/api/v1/app/calls/{running}/outcome"
    attempts = [
        (App(api("agent", app="crm")).report(running, result=1), 404, "There is no call"),
        (App(api("admin", app="crm")).report(running, result=1), 403, "Only the key that made"),
        (app.report(ended, result="second"), 409, "already reported"),
        (app.report(ended, error="second"), 409, "already reported"),
        (app.report(held, result=1), 409, "never told to go"),
        (app.report(hubs_own, result=1), 422, "that the hub runs"),
        (app.report(running), 422, "'result' or an 'error'"),
        (app.report(running, result=1, error="and"), 422, "not both"),
        (app.report(running, error={"a": 1}), 422, "error"),
        (app.report(running, output=1), 422, "output"),
        (app.client.post(path, content="{"), 422, "not JSON"),
        (app.report(running, result="x" * limits.RESULT_BYTES), 413, "8 MiB"),
    ]
    for answer, status, words in attempts:
        assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text
    assert list(Call.objects.order_by("id").values()) == before


def test_text_that_a_database_rejects_does_not_lose_an_outcome(app):
    path = f"/api/v1/app/calls/{app.go('close')}/outcome"
    assert app.client.post(path, content=rb'{"error": "a\u0000\ud800"}').json()["status"] == "failed"
    path = f"/api/v1/app/calls/{app.go('close')}/outcome"
    call = app.client.post(path, content=rb'{"result": {"\ud800": ["a\u0000\ud800", NaN]}}').json()
    assert (call["status"], call["result"]) == ("succeeded", {"\ufffd": ["a\0\ufffd", None]})


def test_errors_open_the_breaker_and_a_tools_own_answers_do_not(app, operator):
    for _ in range(4):
        app.report(app.go("close"), result={"error": "exit status 1"})
    for _ in range(3):
        app.report(app.go("close"), error="boom")
    assert refusal(app.ask("close")) == (503, "breaker_open")
    assert breaker(operator)["last_error"] == "boom"


def test_a_probe_that_never_reports_does_not_bar_the_tool(app, operator, setting):
    setting("close", breaker={"failure_threshold": 1, "success_threshold": 1, "reset_timeout": 0.1})
    app.report(app.go("close"), error="boom")
    wait_until(lambda: app.ask("close").json().get("go"))
    second = wait_until(lambda: app.ask("close").json().get("id"))
    app.report(second, result="well")
    assert breaker(operator)["state"] == "closed"


def test_with_no_outcome_in_time_a_call_is_unreported_and_a_late_one_is_a_note(hub, app, operator, setting):
    setting("close", timeout=0.05, breaker={"failure_threshold": 1})
    call_id = app.go("close", {"password": SECRET}, "k")
    assert given_up(hub, call_id).items() >= {"status": "interrupted", "error_code": "unreported"}.items()
    again = app.ask("close", {"password": SECRET}, "k").json()
    assert (again["go"], again["error"]["code"], breaker(operator)["state"]) == (
        False,
        "unreported",
        "closed",
    )
    metrics = operator.get("/metrics").text
    assert 'toolhub_calls_total{status="interrupted",tool="crm__close"} 1.0' in metrics
    assert 'toolhub_call_seconds_sum{tool="crm__close"} 0.0\n' in metrics
    assert combined(series("crm__close", PERIODS["hour"], timezone.now())).percentile(0.5) is None
    assert "kept only as a note" in app.report(call_id, result=f"late, with {SECRET}").text
    assert refusal(app.report(call_id, result="later")) == (409, "already_decided")
    noted = row(call_id)
    assert (noted["status"], "late, with" in noted["note"], SECRET in noted["note"]) == (
        "interrupted",
        True,
        False,
    )


def test_calls_outlive_the_process_that_admitted_them(hub, app, setting):
    setting("held", requires_approval=True)
    running, held = app.go("close"), app.ask("held").json()["id"]
    hub.close()
    toolhub.open().tidy()
    assert (row(held)["status"], app.report(running, result=1).json()["status"]) == ("pending", "succeeded")
