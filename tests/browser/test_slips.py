"""Slips of the hand on the Rules, Tool, Keys and Limits pages, and the pause banner on a phone."""

import pytest
from playwright.sync_api import expect

from tests.support.bank import SOURCE

pytestmark = pytest.mark.slow

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers({"bank.py": SOURCE})


def rules(server):
    return server.admin.get("/api/v1/rules").json()["items"]


def test_enter_saves_no_rule_and_one_for_every_call_is_asked_about(server, open_page):
    page = open_page(server, "/rules/new/")
    page.get_by_role("radio", name="Block the call").check()
    page.get_by_label("Tool", exact=True).fill("pay")
    page.keyboard.press("Enter")
    page.get_by_label("Tool", exact=True).fill("")
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_role("dialog")).to_contain_text("It blocks every call of every tool")
    page.get_by_role("button", name="Cancel").click()
    assert rules(server) == []


def test_a_rule_that_can_match_nothing_warns_as_it_is_typed_saved_and_listed(server, open_page):
    server.client(name="support")
    page = open_page(server, "/rules/new/", **PHONE)
    page.get_by_label("Caller").fill("suport")
    expect(page.locator("#verdict")).to_contain_text("Did you mean 'support'?")
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Save the rule").tap()
    expect(page.get_by_role("dialog")).to_contain_text("No active key or person is called 'suport'")
    assert rules(server) == []
    page.get_by_role("button", name="Save anyway").tap()
    expect(page.locator("table.rules")).to_contain_text("No active key or person")

    page.get_by_label("Edit rule").tap()
    page.get_by_role("button", name="What if it is removed?").tap()
    expect(page.get_by_text("Without this rule:")).to_be_in_viewport()
    expect(page.locator("#preview h2")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Remove", exact=True).tap()
    expect(page.get_by_role("button", name="Undo")).to_be_visible()


def test_the_answer_to_what_was_typed_does_not_move_save_the_rule(server, open_page):
    page = open_page(server, "/rules/new/", **PHONE)
    save, verdict = page.get_by_role("button", name="Save the rule"), page.locator("#verdict")
    expect(verdict).to_be_visible()
    place, height = save.evaluate("(save) => save.offsetTop"), verdict.bounding_box()["height"]
    page.get_by_label("Caller").fill("somebody-who-has-never-been-here")
    expect(verdict).to_contain_text("No active key or person")
    assert verdict.bounding_box()["height"] != height
    assert save.evaluate("(save) => save.offsetTop") == place


def test_the_answer_to_what_was_typed_does_not_move_save_condition(server, open_page):
    page = open_page(server, "/tools/pay/")
    page.get_by_role("button", name="Add condition").click()
    page.get_by_label("Formula (CEL)", exact=True).check()
    places = []
    for text, answer in (("mode ==", "not valid CEL"), ('mode == "planning"', '"planning"')):
        page.locator("#condition textarea").fill(text)
        expect(page.locator("#condition-check")).to_contain_text(answer)
        places.append(page.get_by_role("button", name="Save condition").bounding_box())
    assert places[0] == places[1]


def test_a_list_of_namespaces_is_read_as_a_list(server, open_page):
    page = open_page(server, "/keys/new/")
    page.get_by_label("Name", exact=True).fill("clerk")
    page.get_by_label("Only those chosen").check()
    page.get_by_label("Another namespace").fill("bank, hr")
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_role("dialog")).to_contain_text("There is no namespace named 'hr'")
    page.get_by_role("button", name="Save anyway").click()
    expect(page.get_by_role("link", name="Done")).to_be_visible()
    keys = server.admin.get("/api/v1/keys").json()["items"]
    assert next(key["namespaces"] for key in keys if key["name"] == "clerk") == ["bank", "hr"]


def test_a_budget_on_no_key_says_so_and_its_removal_is_undone_with_its_spending(server, open_page):
    page = open_page(server, "/limits/")
    page.get_by_role("button", name="New budget").click()
    page.get_by_role("dialog").get_by_label("Name").fill("team")
    page.get_by_role("dialog").get_by_label("Most calls").fill("3")
    page.get_by_role("button", name="Create the budget").click()
    expect(page.locator("#toasts")).to_contain_text("It is on no key")
    server.admin.post("/api/v1/calls", json={"tool": "pay", "arguments": {"amount": 1}, "budget_id": "team"})
    page.get_by_label("Change team").click()
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No budgets")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#budget-team")).to_contain_text("2 of 3")


def test_a_phone_shows_the_whole_pause_banner_and_asks_before_it_resumes(server, open_page):
    note = "The refund agent is looping, so ask the payments team before you resume"
    server.admin.post("/api/v1/pause", json={"reason": note})
    page = open_page(server, "/tools/", **PHONE)
    banner = page.locator("#paused")
    expect(banner).to_contain_text(note)
    assert banner.evaluate("p => p.scrollWidth <= p.clientWidth && p.scrollHeight <= p.clientHeight")
    page.get_by_role("button", name="Resume").tap()
    expect(page.get_by_role("dialog")).to_contain_text(note)
    assert server.admin.get("/api/v1/pause").json()["paused"]
    page.get_by_role("dialog").get_by_role("button", name="Resume").tap()
    expect(banner).to_have_count(0)
