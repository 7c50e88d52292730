"""Two approvers at one inbox. Whoever is late learns what happened, from a message that outlasts the card."""

import pytest
from playwright.sync_api import expect

from tests.support import desk
from tests.support.buttons import button

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(racing_servers):
    return racing_servers({"desk.py": desk.SOURCE})


@pytest.fixture
def hold(server):
    """Make calls that wait, and give their ids."""
    client = server.client()

    def hold(count, tool="held", **arguments):
        bodies = [{"tool": tool, "arguments": arguments or {"n": n}, "wait": 0} for n in range(count)]
        return [client.post("/api/v1/calls", json=body).json()["id"] for body in bodies]

    yield hold
    for call in server.admin.get("/api/v1/calls?status=pending").json()["items"]:
        server.admin.post(f"/api/v1/calls/{call['id']}/cancel")


def card(page, call_id):
    return page.locator(f"#call-{call_id}")


def lasting(page):
    return page.locator(".toast").filter(has=button(page, "Dismiss"))


def stored(server, call_id, wait=20):
    return server.admin.get(f"/api/v1/calls/{call_id}", params={"wait": wait}).json()


def approve_elsewhere(server, call_id):
    server.admin.post(f"/api/v1/calls/{call_id}/approve")
    stored(server, call_id)


def test_a_deny_that_loses_to_an_approve_is_told_that_the_call_ran(open_page, server, hold):
    (call_id,) = hold(1)
    late, first = (open_page(server, "/approvals/", role) for role in ("admin", "approver"))
    on_the_way = []
    late.route("**/deny/", lambda route: on_the_way.append(route))
    with late.expect_request("**/deny/"):
        button(late, "Deny").click()
    first.get_by_label("Reason", exact=True).fill("Agreed by phone")
    button(first, "Approve").click()
    assert stored(server, call_id)["approval_reason"] == "Agreed by phone"
    expect(late.locator("#backlog")).to_be_hidden()
    on_the_way[0].continue_()
    expect(lasting(late)).to_contain_text(
        "Your Deny did NOT stop held (n: 0): it was already approved by approver-person. "
        "It ran, and succeeded."
    )
    expect(card(late, call_id)).to_have_count(0)


def test_approving_past_a_limit_warns_first_and_then_tells_of_each_call(open_page, server, hold):
    ids = [hold(1, "refund", order=f"A-{n}", amount=n)[0] for n in range(4)]
    server.admin.patch("/api/v1/tools/refund", json={"rate_limit": "2/hour"})
    page = open_page(server, "/approvals/")
    page.keyboard.press("Shift+X")
    page.keyboard.press("Shift+A")
    expect(page.locator("#warning")).to_contain_text("2 of the 4 calls would be blocked")
    assert {stored(server, each, wait=0)["status"] for each in ids} == {"pending"}
    button(page, "Approve anyway").click()
    expect(lasting(page)).to_contain_text("Approved 4 calls:")
    refused = [call for call in (stored(server, each) for each in ids) if call["status"] == "refused"]
    assert len(refused) == lasting(page).inner_text().count("did NOT run") == 2
    for call in refused:
        expect(lasting(page)).to_contain_text(call["arguments"]["order"])
    expect(page.locator("#selection")).to_be_hidden()


def test_a_selection_outlives_a_filter_and_another_persons_approval(open_page, server, hold):
    ids = hold(3)
    page = open_page(server, "/approvals/")
    page.keyboard.press("Shift+X")
    approve_elsewhere(server, ids[0])
    expect(page.locator("#selection")).to_contain_text("3 selected, 1 no longer shown")
    page.get_by_label("Tool", exact=True).fill("refund")
    expect(page.locator("#selection")).to_contain_text("3 selected, 3 no longer shown")
    button(page, "Deny selected").click()
    expect(lasting(page)).to_contain_text("Denied 2 of 3 calls. Your Deny did NOT stop held (n: 0)")


def test_a_key_for_a_card_that_has_gone_is_answered_and_its_reason_acts_on_no_other(open_page, server, hold):
    ids = hold(2)
    page = open_page(server, "/approvals/")
    page.keyboard.press("j")
    approve_elsewhere(server, ids[0])
    expect(card(page, ids[0])).to_have_count(0)
    page.keyboard.type("djust a mistake\n")
    expect(lasting(page)).to_contain_text("Your Deny did NOT stop held (n: 0)")
    assert stored(server, ids[1], wait=0)["status"] == "pending"


def test_an_open_editor_says_when_its_call_is_decided(open_page, server, hold):
    (call_id,) = hold(1)
    page = open_page(server, "/approvals/")
    button(page, "Edit").click()
    editor = page.locator("#editor")
    editor.get_by_role("textbox").first.fill("7")
    approve_elsewhere(server, call_id)
    expect(editor).to_contain_text("It is too late to edit this call: it was already approved by admin-0.")
    page.keyboard.press("Control+Enter")
    expect(editor.get_by_role("alert")).to_contain_text("Your edit of held (n: 0) was NOT used")


def test_an_edit_puts_text_in_a_null_argument_and_tells_the_caller_why(open_page, server, hold):
    (call_id,) = hold(1, memo=None)
    page = open_page(server, "/approvals/")
    button(page, "Edit").click()
    page.locator("#editor").get_by_label("memo").fill("call me")
    page.locator("#editor").get_by_label("Reason, told to the caller").fill("It had no memo")
    button(page, "Approve as edited").click()
    expect(page.locator("#toasts")).to_contain_text("Approved held as edited.")
    call = stored(server, call_id)
    assert (call["result"], call["approval_reason"]) == ({"memo": "call me"}, "It had no memo")


def test_the_focus_goes_on_from_an_editor_whose_card_left_before_the_answer(open_page, server, hold):
    ids = hold(2)
    page = open_page(server, "/approvals/")
    held = []
    page.route("**/approve-edited/", lambda route: held.append(route))
    page.keyboard.type("je")
    expect(page.locator("#editor").get_by_role("textbox").first).to_be_focused()
    with page.expect_request("**/approve-edited/"):
        page.keyboard.press("Control+Enter")
    expect(page.locator("#editor form")).to_contain_class("htmx-request")
    answer = held[0].fetch()
    expect(card(page, ids[0])).to_have_count(0)
    held[0].fulfill(response=answer)
    expect(card(page, ids[1])).to_be_focused()
