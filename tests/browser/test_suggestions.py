import pytest
from playwright.sync_api import expect

from tests.support.bank import SOURCE

pytestmark = pytest.mark.slow


def test_a_suggestion_is_tried_dismissed_applied_undone_and_overtaken(module_servers, open_page):
    server = module_servers(plugins={"bank.py": SOURCE})
    key = server.admin.post("/api/v1/keys", json={"name": "bot", "role": "agent"}).json()["key"]

    def wire(amount, verdict=None):
        sent = {"tool": "wire", "arguments": {"amount": amount}, "wait": 0}
        call = server.admin.post(
            "/api/v1/calls", json=sent, headers={"Authorization": f"Bearer {key}"}
        ).json()
        if verdict:
            server.admin.post(f"/api/v1/calls/{call['id']}/{verdict}", json={}).raise_for_status()
        return call["status"]

    for amount in range(10, 210, 10):
        wire(amount, "approve")
    page = open_page(server, "/suggestions/", role="operator")
    card, toasts = page.locator(".suggestion"), page.locator("#toasts")
    expect(card).to_contain_text("Only when amount is between 10 and 200")
    expect(card).to_contain_text("20 more would have run at once")

    card.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("Nothing to suggest now")).to_be_visible()
    toasts.get_by_role("button", name="Undo").click()
    card.get_by_role("button", name="Apply").dblclick()
    expect(card).to_have_count(0)
    expect(toasts).to_contain_text("Applied: Let bot (key) call wire unasked")
    assert (wire(15) != "pending", wire(201)) == (True, "pending")

    page.get_by_role("link", name="Applied 1").click()
    card.get_by_role("button", name="Undo").click()
    page.get_by_role("link", name="Open 1").click()
    expect(card).to_contain_text("would have run at once")
    wire(25, "deny")
    card.get_by_role("button", name="Apply").click()
    expect(toasts).to_contain_text("Nothing was changed")
    expect(card).to_have_count(0)
    assert server.admin.get("/api/v1/rules").json()["items"] == []
    assert all("404" in problem for problem in page.problems)
    page.problems.clear()
