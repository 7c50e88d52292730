"""A careless tool says its secrets back every way it can; then everything is searched for them."""

import re

import pytest

from tests.support.live import logged_in
from tests.support.waiting import wait_until
from toolhub import Tool
from toolhub.runtime.calls.request import CallRequest
from toolhub.runtime.controls.tools import change_tools

MARK = "Zq8Xv"  # a part of each secret that no quoting changes
PIN = f'{MARK} "é"/1'
SECRETS = {"pin": PIN, "deep": [{"headers": {"Authorization": f"Bearer {MARK}2"}, "password": f"{MARK}3"}]}
DUMP = """
    import toolhub
    hub = toolhub.open()
    from django.db import connection
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            print(table, ascii(cursor.fetchall()))
        cursor.execute("SELECT COUNT(*) FROM toolhub_call WHERE sealed IS NOT NULL AND tool = 'blurt_held'")
        print("sealed:", cursor.fetchone()[0])
"""


@pytest.fixture(scope="module")
def person(bank):
    with logged_in(bank) as client:
        yield client


@pytest.fixture(scope="module")
def said(bank, person):
    """Everything that the hub said about some calls with secrets, by where it said it."""
    agent, admin, said = bank.client(), bank.admin, {}

    def send(tool="blurt", **arguments):
        sent = SECRETS | arguments
        body = {"tool": tool, "arguments": sent, "context": {"input": f"My pin is {sent['pin']}"}}
        reply = agent.post("/api/v1/calls", json=body | {"wait": 0 if "n" in arguments else 25})
        said[f"reply to {tool} {arguments}"] = reply.text
        return reply.json()

    def decide(card, verb, **body):
        said[f"{verb} {body}"] = admin.post(f"/api/v1/calls/{card['id']}/{verb}", json=body).text

    assert send()["result"]["digits"] == len(PIN)
    assert [send(how=how)["status"] for how in ("answer", "nest")] == ["failed", "succeeded"]
    assert [send(how="check")["code"], send(pin=PIN * 9)["code"]] == ["invalid_arguments"] * 2
    assert send("no_such_tool")["code"] == "unknown_tool"
    send(how="ask", n=0)
    pending = {"status": "pending", "tool": "blurt"}
    [request] = wait_until(lambda: admin.get("/api/v1/calls", params=pending).json()["items"])
    edited, denied, cancelled = (send("blurt_held", n=n, copy=f"again: {PIN}") for n in range(3))
    said["pending cards"] = person.get("/approvals/").text + person.get(f"/calls/{edited['id']}/").text
    said["pending rows"] = bank.script(DUMP).stdout
    decide(edited, "approve", arguments=edited["arguments"] | {"how": "check"})
    decide(edited, "approve", arguments=edited["arguments"] | {"copy": "[hidden] twice"})
    assert admin.post(f"/api/v1/calls/{edited['id']}/reveal").json()["arguments"]["pin"] == PIN
    decide(edited, "approve", arguments=edited["arguments"] | {"n": 9})
    done = agent.get(f"/api/v1/calls/{edited['id']}?wait=25").json()
    assert (done["result"]["digits"], done["arguments"]["n"]) == (len(PIN), 9)
    decide(denied, "deny"), decide(cancelled, "cancel"), decide(request, "approve")
    assert admin.post(f"/api/v1/calls/{edited['id']}/reveal").status_code == 409
    assert agent.get(f"/api/v1/calls/{request['parent_id']}?wait=25").json()["status"] == "succeeded"
    assert send(how="raise")["status"] == "failed"
    return said


def leaks(texts):
    found = {where: re.search(f".{{0,60}}{MARK}.{{0,20}}", text) for where, text in texts.items()}
    return {where: match[0] for where, match in found.items() if match}


def fetched(client, paths):
    return {path: client.get(path).raise_for_status().text for path in paths}


def test_no_reply_error_or_card_holds_a_secret(said):
    assert "again: [hidden]" in said["pending cards"]
    assert "sealed: 3" in said["pending rows"]
    assert leaks(said) == {}


def test_no_page_holds_a_secret(bank, person, said):
    calls = bank.admin.get("/api/v1/calls?limit=14").json()["items"]
    paths = [
        "/",
        "/calls/",
        "/breakers/",
        "/audit/",
        "/tools/blurt/",
        *(f"/calls/{call['id']}/" for call in calls),
    ]
    pages = fetched(person, paths)
    assert "RuntimeError" in pages["/breakers/"]
    assert leaks(pages) == {}


def test_no_list_event_or_export_holds_a_secret(bank, said):
    exports = [f"exports/{what}.{form}" for what in ("calls", "audit") for form in ("csv", "jsonl")]
    texts = fetched(
        bank.admin, [f"/api/v1/{path}" for path in ("calls", "audit", "breakers", "state", *exports)]
    )
    texts["what-if"] = bank.admin.post("/api/v1/rules/what-if", json={"rule": {"effect": "deny"}}).text
    assert "approval:revealed" in texts["/api/v1/audit"]
    assert all("[hidden]" in texts[each] for each in ("what-if", "/api/v1/exports/calls.csv"))
    assert leaks(texts) == {}


def test_no_log_line_holds_a_secret(bank, said):
    assert "Trying {'pin': '[hidden]'" in bank.output
    assert leaks({"log": bank.output}) == {}


def test_the_database_keeps_no_secret_once_the_calls_have_ended(bank, said):
    rows = bank.script(DUMP).stdout
    assert "blurt_held" in rows
    assert "sealed: 0" in rows
    files = {path.name: path.read_text("latin-1") for path in bank.home.glob("*.sqlite3*")}
    assert leaks(files | {"rows": rows}) == {}


def test_a_secret_that_an_edit_replaces_stays_hidden(hub, operator, register, call, ended, runs):
    register(requires_approval=True, sensitive=["pin"])
    card = call({"pin": PIN, "copy": f"again: {PIN}"})
    hub.approvals.approve(operator, card.id, arguments=card.arguments | {"pin": "another one"})
    assert leaks({"row": repr(vars(ended(card)))}) == {}
    assert runs == [{"pin": "another one", "copy": f"again: {PIN}"}]


def test_an_edit_does_not_uncover_a_secret_that_a_tool_passed_on(
    hub, operator, register, on_loop, rows, ended, runs
):
    async def outer(arguments, context):
        await context.call("work", {"text": f"The pin is {arguments['pin']}.", "n": 1})

    register(requires_approval=True)
    hub.tools.register(Tool("outer", "Outer.", None, outer), sensitive=["pin"])
    parent = on_loop(hub.calls.submit(CallRequest("outer", {"pin": PIN}, operator))).call
    [card] = wait_until(lambda: rows(status="pending"))
    hub.approvals.approve(operator, card.id, arguments=card.arguments | {"n": 2})
    ended(parent)
    assert leaks({row.tool: repr(vars(row)) for row in rows()}) == {}
    assert runs == [{"text": f"The pin is {PIN}.", "n": 2}]


@pytest.mark.parametrize("requires_approval", [False, True])
def test_a_short_value_under_a_guessed_name_alters_no_result(
    hub, operator, register, call, ended, requires_approval
):
    register(sensitive=["pin"], requires_approval=requires_approval)
    secrets = {"token": "USDC", "credentials": {"pin": "4711"}, "api_key": "0123456789"}
    made = call(secrets | {"answer": "5 USDC, 4711, 0123456789"})
    if requires_approval:
        hub.approvals.approve(operator, made.id)
    assert ended(made).result == "5 USDC, [hidden], [hidden]"
    assert ended(made).arguments["token"] == "[hidden]"


def test_an_operator_can_say_that_a_name_is_no_secret(hub, operator, register, call, ended):
    register(sensitive=["cookie"])
    change_tools(hub.database, operator, {"work": {"not_sensitive": ["token", "cookie"]}})
    made = ended(call({"token": "0xA0b86991c6218b36", "cookie": "chocolate chip", "secret": "a long secret"}))
    shown = {"token": "0xA0b86991c6218b36", "cookie": "[hidden]", "secret": "[hidden]"}
    assert made.arguments == made.result == shown


def test_an_error_answer_keeps_no_short_password(register, call, ended):
    register()
    made = ended(call({"password": "hunter2", "answer": {"error": "wrong password hunter2"}}))
    assert made.result == {"error": "wrong password [hidden]"}
