import pytest
from playwright.sync_api import expect

from tests.support.bank import SOURCE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bank(module_servers):
    return module_servers(plugins={"bank.py": SOURCE})


def pay(server, amount, **more):
    return server.admin.post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": amount}} | more)


def test_a_rule_is_previewed_as_it_is_typed_then_saved_removed_and_brought_back(bank, open_page):
    pay(bank, 5), pay(bank, 500)
    page = open_page(bank, "/rules/new/")
    page.get_by_label("When").fill("args.amount >")
    expect(page.locator("#preview")).to_contain_text("not valid CEL")
    page.get_by_role("radio", name="Block the call").check()
    page.get_by_role("button", name="an amount over 100").click()
    expect(page.locator("#preview")).to_contain_text("1 more would have been denied")
    page.get_by_role("button", name="Save the rule").click()
    expect(page.locator("#rule-1")).to_contain_text("amount is above 100")
    assert pay(bank, 500).status_code == 403

    page.get_by_label("Remove rule 1").click()
    expect(page.get_by_text("No rules yet")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    page.get_by_label("Edit rule 2").click()
    expect(page.locator("#preview")).to_contain_text("none would change")
    page.get_by_role("button", name="What if it is removed?").click()
    expect(page.locator("#preview")).to_contain_text("2 more would have run at once")
    page.get_by_role("button", name="Remove", exact=True).click()
    expect(page.get_by_text("No rules yet")).to_be_visible()


def test_a_budget_is_made_watched_reset_and_removed(bank, open_page):
    page = open_page(bank, "/limits/")
    page.get_by_role("button", name="New budget").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("team")
    dialog.get_by_label("Counted").select_option("run")
    dialog.get_by_label("Most calls").fill("3")
    dialog.get_by_role("button", name="Create the budget").click()
    expect(page.locator("#budget-team")).to_contain_text("3 a run")
    pay(bank, 1, budget_id="team", run_id="r1")
    expect(page.locator("#budget-team")).to_contain_text("2 of 3")
    page.get_by_label("Reset team for r1").click()
    dialog.get_by_role("button", name="Reset").click()
    expect(page.locator("#budget-team")).not_to_contain_text("2 of 3")
    page.get_by_label("Change team").click()
    dialog.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No budgets")).to_be_visible()
