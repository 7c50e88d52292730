import pytest
from playwright.sync_api import expect

from tests.support.buttons import button

pytestmark = pytest.mark.slow


def test_a_rule_from_the_form_takes_two_people_who_see_each_other_live(open_page, server, agent):
    for role in ("approver", "admin"):
        server.admin.patch(f"/api/v1/people/{role}-person", json={"groups": ["finance"]}).raise_for_status()
    operator = open_page(server, "/rules/new/?tool=refund", "operator")
    operator.get_by_label("When").fill("args.amount > 1000")
    operator.get_by_label("From the groups").fill("finance")
    operator.get_by_label("How many people").fill("2")
    button(operator, "Save the rule").click()
    expect(operator.get_by_role("table")).to_contain_text("needs 2 people from finance")

    first, second = (open_page(server, "/approvals/", role) for role in ("approver", "admin"))
    about = {"user": "customer-41", "context": {"input": "My sofa came broken. I want my money back."}}
    call_id = agent.post("refund", {"order": "A-1", "amount": 5000}, wait=0, **about).json()["id"]
    expect(second.get_by_role("article")).to_contain_text("My sofa came broken")
    button(second, "Edit").click()
    button(first, "Approve").dblclick()
    expect(first.locator("#toasts")).to_contain_text("It still needs 1 more person from finance.")
    first.mouse.move(0, 0)
    expect(first.get_by_text("Nothing is waiting for you")).to_be_visible()
    expect(second.get_by_role("article")).to_contain_text("approver-person approved")

    second.get_by_label("amount").fill("4000")
    button(second, "Approve as edited").click()
    expect(first.get_by_role("article")).to_contain_text("admin-person edited these arguments")
    operator.goto("/approvals/?show=all")
    expect(button(operator, "Approve")).to_be_disabled()
    button(first, "Approve").click()
    ended = agent.get(call_id)
    assert (ended["result"]["amount"], ended["approvals"]["given"]) == (
        4000,
        ["admin-person", "approver-person"],
    )


def test_an_edit_takes_the_focus_from_a_card_so_that_no_key_approves_it_unread(open_page, server, agent):
    server.admin.patch("/api/v1/tools/refund", json={"approvals": 2}).raise_for_status()
    reader = open_page(server, "/approvals/", "approver")
    call_id = agent.start("refund", {"order": "A-2", "amount": 50})
    card = reader.get_by_role("article")
    expect(card).to_be_visible()
    reader.keyboard.press("j")
    expect(card).to_be_focused()

    edit = {"arguments": {"order": "A-2", "amount": 999}}
    editor = server.client("approver", owner="admin-person")
    editor.post(f"/api/v1/calls/{call_id}/approve", json=edit).raise_for_status()
    expect(card).to_contain_text("edited these arguments")
    expect(card).not_to_be_focused()
    reader.keyboard.press("j")
    reader.keyboard.press("a")
    assert agent.get(call_id)["result"]["amount"] == 999
    server.admin.post("/api/v1/tools/refund/reset").raise_for_status()
