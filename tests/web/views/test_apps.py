import pytest

from tests.support.apps import App


@pytest.fixture
def app(api):
    return App(api("agent", app="crm"))


def test_the_pages_say_where_a_tool_runs_and_offer_no_trial(app, admin, read):
    call_id = app.go("close", user="<b>customer</b>")
    assert "on runs in the app crm" in read("/tools/?state=on")
    page = read("/tools/crm__close/")
    assert ("It runs in the app crm" in page, "Try it" in page, "Forget" in page) == (True, False, True)
    admin.post("/tools/crm__close/try/", {"style": "json"})
    assert [call["status"] for call in app.client.get("/api/v1/calls").json()["items"]] == ["running"]
    page = read(f"/calls/{call_id}/")
    assert all(words in page for words in ("Runs in the app crm", "For <b>customer</b>", "told to go"))


@pytest.mark.parametrize("schema", [{"type": 5, "properties": []}, {"$ref": "other.json"}])
def test_a_schema_that_cannot_be_read_breaks_no_page_and_no_call(app, read, schema):
    assert app.declare(
        {"name": "close", "parameters": schema, "annotations": {"destructiveHint": True}}
    ).is_success
    assert app.ask("close", {"account": "A1"}).status_code == 202
    assert "a schema that cannot be read" in read("/tools/crm__close/")
    inbox = read("/approvals/")
    assert ("A1" in inbox, "refused" in inbox) == (True, False)


def test_an_approver_is_told_that_a_call_runs_only_if_its_app_comes_back(app, admin, read):
    app.declare({"name": "close", "annotations": {"destructiveHint": True}})
    call_id = app.ask("close", user="customer-41").json()["id"]
    assert "Not waiting: it runs only if it asks again For customer-41" in read("/approvals/")
    told = admin.post(f"/approvals/{call_id}/approve/").json()
    assert (told["stays"], "only if its app asks again within 15 minutes" in told["message"]) == (True, True)
