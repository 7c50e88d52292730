"""Two people have the same thing open. The later save is refused, and shows both."""

import pytest
from playwright.sync_api import expect

from tests.support.bank import SOURCE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(racing_servers):
    return racing_servers({"bank.py": SOURCE})


def both(page, label):
    """What the refusal shows for one field: as it is now, and as the save would leave it."""
    return page.get_by_role("alert").get_by_role("row", name=label).get_by_role("cell")


def test_an_old_key_form_does_not_widen_the_key_again(server, open_page):
    agent = server.client(name="bot")
    first, second = (open_page(server, "/keys/") for _ in range(2))
    for page in (first, second):
        page.get_by_role("link", name="bot", exact=True).click()
    second.get_by_label("Only those chosen").check()
    second.get_by_label("builtin", exact=True).check()
    second.get_by_role("button", name="Save", exact=True).click()
    expect(second.get_by_text("Saved the key bot.")).to_be_visible()

    first.get_by_label("Hold, in seconds").fill("7")
    first.get_by_role("button", name="Save", exact=True).click()
    expect(first.get_by_role("alert")).to_contain_text("Not saved: admin-person changed this")
    expect(both(first, "Namespaces")).to_have_text(["builtin", "all, future ones too"])
    expect(both(first, "Hold").last).to_have_text("7 s")
    assert not agent.post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": 1}}).is_success

    first.get_by_role("button", name="Discard mine and reload").click()
    expect(first.get_by_label("builtin", exact=True)).to_be_checked()


def test_an_old_rule_form_is_refused_until_its_author_chooses_to_overwrite(server, open_page):
    rule = server.admin.post("/api/v1/rules", json={"effect": "ask", "tool": "wire", "test": "true"}).json()
    path = f"/api/v1/rules/{rule['id']}"
    page = open_page(server, f"/rules/{rule['id']}/")
    server.admin.patch(path, json={"test": "args.amount > 5"})
    page.get_by_label("Reason").fill("Large sums")
    page.get_by_role("button", name="Save the rule").click()
    expect(both(page, "When")).to_have_text(["args.amount > 5", "true"])
    assert server.admin.get("/api/v1/rules").json()["items"][0]["test"] == "args.amount > 5"

    page.get_by_role("button", name="Overwrite with mine").click()
    expect(page.locator(f"#rule-{rule['id']}")).to_contain_text("Large sums")


def test_an_old_budget_dialog_does_not_bring_a_removed_budget_back(server, open_page):
    server.admin.put("/api/v1/budgets/team", json={"period": "day", "max_calls": 3})
    page = open_page(server, "/limits/")
    page.get_by_label("Change team").click()
    assert server.admin.delete("/api/v1/budgets/team").is_success
    page.get_by_role("dialog").get_by_label("Most calls").fill("5")
    page.get_by_role("button", name="Save the budget").click()
    expect(both(page, "Most calls")).to_have_text(["removed", "5"])
    assert server.admin.get("/api/v1/budgets/team").status_code == 404


def test_old_dialogs_for_a_setting_and_for_a_rate_limit_are_refused(server, open_page):
    server.admin.patch("/api/v1/tools/note", json={"rate_limit": "9/minute"})
    setting, limits = open_page(server, "/tools/note/"), open_page(server, "/limits/")
    setting.get_by_label("Change Rate limit").click()
    limits.get_by_label("Change the limit of note").click()
    server.admin.patch("/api/v1/tools/note", json={"rate_limit": "1/minute"})
    expect(limits.locator("#rate-tool-note")).to_contain_text("1 per minute")
    for page in (setting, limits):
        page.get_by_role("dialog").get_by_role("button", name="Save").click()
        expect(both(page, "Rate limit")).to_have_text(["1/minute", "9/minute"])


def test_a_second_pause_says_whose_note_stands(server, open_page):
    page = open_page(server, "/")
    page.get_by_role("button", name="Pause all").click()
    page.get_by_label("Note for the banner").fill("Mail is looping")
    server.admin.post("/api/v1/pause", json={"reason": "Migrating"})
    page.get_by_role("button", name="Pause every call").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "All calls were already paused by admin-0, with the note “Migrating”. "
        "Your note, “Mail is looping”, is not on the banner."
    )
    server.admin.delete("/api/v1/pause")
