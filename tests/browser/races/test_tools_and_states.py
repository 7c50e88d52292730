"""Timers, selections, conditions and saved states, while somebody else changes things."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.buttons import button

pytestmark = pytest.mark.slow

SHOP = """
    from toolhub import Plugin, Tool

    plugin = Plugin("shop")
    for name in ("timed", "guarded", "saved"):
        plugin.add(Tool(name, "A tool.", None, lambda arguments: 1, namespace=f"{name}-space"))
    for number in range(120):
        plugin.add(Tool(f"item{number:03}", "An item.", None, lambda arguments: 1, namespace="shelf"))
"""
PHONE = {"width": 390, "height": 844}


@pytest.fixture(scope="module")
def shop(racing_servers):
    return racing_servers(plugins={"shop.py": SHOP})


def change(shop, path, **body):
    assert shop.admin.patch(f"/api/v1/{path}", json=body).is_success


def test_on_for_a_while_ends_off_although_the_tool_was_on(shop, open_page):
    page = open_page(shop, "/tools/timed/")
    page.locator("#timed option").first.evaluate("(option) => option.value = 2")
    button(page, "Timed").click()
    page.get_by_label("Duration").select_option("2")
    page.get_by_role("button", name="On for this long").click()
    expect(page.locator("#toasts")).to_contain_text("Switched timed on for 2 s, then off.")
    expect(page.locator("#tool-status")).to_contain_text(re.compile(r"off\s+by admin-person"))
    assert shop.admin.post("/api/v1/calls", json={"tool": "timed"}).json()["code"] == "disabled"
    change(shop, "tools/timed", enabled=False, seconds=300)
    expect(page.locator("#tool-status")).to_contain_text(re.compile(r"stays off when its timer ends in \d:"))


def test_a_selection_outlasts_a_search_and_a_change_of_page(shop, open_page):
    page = open_page(shop, "/tools/?q=item")
    page.get_by_label("Select item001").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Select item051").check()
    page.get_by_label("Search tools").fill("item11")
    button(page, "Select all 10 that match").click()
    page.get_by_label("Select item119").uncheck()
    expect(page.locator("#selection")).to_contain_text("11 selected, 2 not shown")
    change(shop, "tools/item051", enabled=False)
    button(page, "Timed").click()
    expect(page.locator("#bulk-timed")).to_contain_text("item001, item051, item110")
    page.get_by_role("button", name="Off for this long").click()
    expect(page.locator("#warning")).to_contain_text("would otherwise be off: item051.")
    button(page, "Switch anyway").click()
    expect(page.locator("#toasts")).to_contain_text("Switched 11 tools off for 15 min, then on.")
    expect(page.locator("#selection")).to_be_hidden()
    expect(page.locator("#bulk-timed")).to_be_hidden()


def test_an_old_form_does_not_undo_a_new_description(shop, open_page):
    page = open_page(shop, "/tools/?namespace=saved-space")
    button(page, "Edit the namespace saved-space").click()
    page.get_by_role("textbox", name="Description").fill("Mine.")
    change(shop, "namespaces/saved-space", description="Theirs.")
    button(page, "Save").click()
    expect(page.locator("#namespace").get_by_role("alert")).to_contain_text(re.compile("Theirs.*Mine"))
    button(page, "Overwrite with mine").click()
    expect(page.locator("#tools")).to_contain_text("Mine.")


def test_typing_on_during_a_slow_check_logs_no_error_and_checks_the_last_text(shop, open_page):
    page, held = open_page(shop, "/tools/guarded/"), []
    page.route("**/-check-condition/", lambda route: held.append(route), times=1)
    with page.expect_request("**/-check-condition/"):
        button(page, "Add condition").click()
    page.evaluate("""() => void (window.asked = new Promise(
        (resolve) => document.getElementById("condition-check").addEventListener("htmx:trigger", resolve)
    ).then(() => true))""")
    page.locator("#condition [name=value]").fill("executing")
    page.evaluate("asked")
    held[0].continue_()
    expect(page.locator("#condition-check")).to_have_text('mode == "executing"')
    assert page.problems == []


def test_a_condition_on_a_list_lets_its_key_in_and_is_not_edited_over_someone(shop, open_page):
    bot = shop.client(attributes={"teams": ["hr", "it"]})
    page, other = (open_page(shop, "/tools/guarded/") for _ in range(2))
    button(page, "Add condition").click()
    page.locator("#condition [name=field]").select_option("custom")
    page.locator("#condition [name=attribute]").fill("teams")
    page.locator("#condition [name=value]").fill("hr")
    expect(page.locator("#condition-check")).to_contain_text("For a list, use")
    page.locator("#condition [name=operator]").select_option("contains")
    expect(page.locator("#condition-check .good")).to_be_visible()
    button(page, "Save condition").click()
    for each, expression in ((page, 'mode == "mine"'), (other, 'mode == "theirs"')):
        button(each, "Edit the condition").click()
        each.locator("#condition textarea").fill(expression)
    assert bot.post("/api/v1/calls", json={"tool": "guarded"}).json()["status"] == "succeeded"

    button(other, "Save condition").click()
    expect(page.locator(".guard code")).to_have_text('mode == "theirs"')
    button(page, "Save condition").click()
    expect(page.locator("#condition").get_by_role("alert")).to_contain_text(re.compile("theirs.*mine"))
    button(other, "Remove the condition").dblclick()
    expect(other.locator("#toasts")).to_contain_text("Removed the condition.")
    expect(other.get_by_role("alert")).to_have_count(0)


def test_a_state_is_saved_once_compared_and_previewed_again_on_a_phone(shop, open_page):
    name = "before-the-release-of-" + "a-very-long-name-" * 8
    page = open_page(shop, "/states/", viewport=PHONE, timezone_id="Asia/Kolkata")
    button(page, "Save the current state").click()
    page.get_by_label("Name", exact=True).fill(name)
    button(page, "Save").dblclick()
    expect(page.get_by_role("link", name=name, exact=True)).to_be_visible()
    expect(page.locator("[data-error], .toast.error")).to_have_count(0)
    change(shop, "tools/saved", enabled=False, seconds=900)

    page.goto("/states/compare/")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    expect(button(page, "Compare")).to_be_in_viewport(ratio=1)

    page.goto(f"/states/saved/{name}/")
    expect(page.locator(".state-changes time")).to_have_attribute("title", re.compile(r"GMT\+5:30"))
    expect(page.locator(".state-changes")).not_to_contain_text(re.compile(r"\d{4}-\d\d-\d\dT"))
    change(shop, "tools/saved", priority=4)
    button(page, "Restore").click()
    expect(page.get_by_role("link", name="Preview again")).to_be_in_viewport()
    page.get_by_role("link", name="Preview again").click()
    expect(page.locator(".state-changes")).to_contain_text("Priority")
    button(page, "Restore").click()
    expect(page.locator("#toasts")).to_contain_text("Made 3 changes.")


def test_a_stale_import_is_previewed_again(shop, open_page):
    page = open_page(shop, "/states/import/")
    text = b'{"format": "toolhub-state", "version": 1, "tools": {"item070": {"priority": 9}}}'
    file = {"name": "state.json", "mimeType": "application/json", "buffer": text}
    page.get_by_label("File").first.set_input_files(file)
    expect(page.locator(".before")).to_have_text("0 (as declared)")
    change(shop, "tools/item070", priority=4)
    button(page, "Import").click()
    button(page, "Preview again").click()
    expect(page.locator(".before")).to_have_text("4")
    button(page, "Import").click()
    expect(page.locator("#toasts")).to_contain_text("Made 1 change.")


def test_why_reaches_every_offered_tool(shop, open_page):
    page = open_page(shop, "/why/?mode=planning")
    page.locator("#preview").get_by_role("link", name="Next").first.click()
    page.get_by_role("link", name="item119").click()
    expect(page.locator("#verdict")).to_contain_text("item119")
    expect(page.locator("#candidate-item119")).to_have_attribute("aria-current", "true")
    expect(page.get_by_label("Mode")).to_have_value("planning")
