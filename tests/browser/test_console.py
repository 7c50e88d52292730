"""The shell and the tool pages, with a real server and a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.buttons import button
from tests.support.servers import PASSWORD

pytestmark = pytest.mark.slow
SHOP = """
    from toolhub import Plugin, Tool

    plugin = Plugin("shop")

    @plugin.tool(requires_approval=True)
    def refund(amount: int) -> dict:
        return {"refunded": amount}

    for number in range(60):
        shelf = f"shelf{number // 30}"
        plugin.add(Tool(f"item{number:02}", "An item.", None, lambda arguments: 1, namespace=shelf))
"""


@pytest.fixture(scope="module")
def shop(module_servers):
    return module_servers(plugins={"shop.py": SHOP})


def switch(page, name):
    return page.get_by_role("switch", name=name, exact=True)


def enabled(server, name):
    return server.admin.get(f"/api/v1/tools/{name}").json()["enabled"]


def test_a_switch_shows_in_another_tab_and_refuses_the_next_call(shop, open_page):
    here, there = open_page(shop, "/tools/"), open_page(shop, "/tools/item00/")
    assert (
        here.evaluate("""[...document.querySelectorAll("tr[id^=tool-]")]
        .filter((row) => row.getBoundingClientRect().bottom <= innerHeight).length""")
        >= 18
    )
    switch(here, "item00").click()
    expect(switch(there, "item00")).not_to_be_checked()
    expect(there.locator("#tool-status")).to_contain_text("by admin")
    assert shop.admin.post("/api/v1/calls", json={"tool": "item00"}).json()["code"] == "disabled"
    shop.cli("tool", "enable", "item00")
    expect(switch(here, "item00")).to_be_checked()

    # A switch that fails springs back, and says why.
    here.route(
        "**/item00/switch/", lambda route: route.fulfill(status=409, content_type="text/plain", body="No.")
    )
    switch(here, "item00").click()
    expect(here.get_by_role("alert")).to_contain_text("No.")
    expect(switch(here, "item00")).to_be_checked()


def test_a_search_is_kept_in_the_address_and_acted_on_whole_with_undo(shop, open_page):
    page = open_page(shop, "/tools/")
    page.keyboard.press("/")
    page.keyboard.type("an item")
    expect(page.locator("#pager")).to_contain_text("of 60 tools")
    expect(page).to_have_url(re.compile(r"\?q=an\+item$"))
    page.get_by_label("Select item01").check()
    page.get_by_label("Select item04").click(modifiers=["Shift"])
    expect(page.locator("#selection")).to_contain_text("4 selected")
    button(page, "Tag").click()
    page.locator("#bulk-tag [name=tag]").fill("four")
    button(page, "Add tag").click()
    expect(page.locator("#toasts")).to_contain_text("Added the tag four to 4 tools.")
    expect(page.locator("#selection")).to_be_hidden()

    page.get_by_label("Select every tool").check()
    button(page, "Select all 60 that match").click()
    button(page, "Switch off").click()
    expect(page.locator("#toasts")).to_contain_text("Switched 60 tools off.")
    assert (enabled(shop, "item59"), enabled(shop, "refund")) == (False, True)
    button(page, "Undo").last.click()
    expect(page.locator("#toasts")).to_contain_text("Put 60 tools back.")
    expect(switch(page, "item01")).to_be_checked()
    page.get_by_label("Tag", exact=True).first.select_option("four")
    expect(page.locator("tr[id^=tool-]")).to_have_count(4)


def test_a_push_leaves_typing_and_what_is_under_the_pointer_alone(shop, open_page):
    page = open_page(shop, "/tools/?state=on&namespace=shelf1")
    switch(page, "item32").hover()
    place = switch(page, "item32").bounding_box()
    shop.admin.patch("/api/v1/tools/item30", json={"enabled": False})
    expect(page.locator("#tool-item30")).to_be_hidden()
    assert switch(page, "item32").bounding_box() == place

    button(page, "Edit the namespace shelf1").click()
    page.keyboard.type("Half a sente")
    shop.admin.patch("/api/v1/tools/item30", json={"enabled": True})
    expect(page.locator("#tool-item30")).to_be_visible()
    page.keyboard.type("nce.\n")
    expect(page.locator("#tools")).to_contain_text("Half a sentence.")


def test_a_tools_page_edits_settings_and_conditions_and_follows_a_trial(shop, open_page):
    page = open_page(shop, "/tools/refund/")
    button(page, "Change Time limit").click()
    page.locator("#setting [name=value]").fill("soon")
    page.keyboard.press("Enter")
    expect(page.locator("#setting").get_by_role("alert")).to_contain_text("must be a number")
    page.locator("#setting [name=value]").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#setting-timeout")).to_contain_text("5 s code sets 60 s")

    button(page, "Add condition").click()
    page.locator("#condition [name=value]").fill("executing")
    expect(page.locator("#condition-check")).to_have_text('mode == "executing"')
    button(page, "Save condition").click()
    button(page, "Edit the condition").click()
    page.locator("#condition textarea").fill("mode ==")
    expect(page.locator("#condition-check")).to_contain_text("not valid CEL")
    page.locator("#condition textarea").fill('mode != "planning"')
    button(page, "Save condition").click()
    expect(page.locator(".guard code")).to_have_text(['mode != "planning"'])

    page.locator("#try").get_by_label("amount").fill("12")
    button(page, "Call it").click()
    expect(page.locator("#trial")).to_contain_text("waiting")
    expect(page).to_have_title("(1) refund · Toolhub")
    call = shop.admin.get("/api/v1/calls?status=pending").json()["items"][0]
    shop.admin.post(f"/api/v1/calls/{call['id']}/approve", json={})
    expect(page.locator("#trial")).to_contain_text('"refunded": 12')
    expect(page).to_have_title("refund · Toolhub")


def test_pause_all_works_from_a_phone_and_shows_on_other_pages(shop, open_page):
    phone = open_page(shop, "/tools/", viewport={"width": 390, "height": 844}, has_touch=True)
    other = open_page(shop, "/", timezone_id="Asia/Kolkata")
    assert min(switch(phone, "item00").bounding_box()[side] for side in ("width", "height")) >= 44
    button(phone, "Pause all").tap()
    phone.get_by_label("Note for the banner").fill("Incident 7")
    button(phone, "Pause every call").tap()
    expect(other.locator("#paused")).to_contain_text("Incident 7")
    expect(other.locator("#paused time")).to_have_attribute("title", re.compile(r"GMT\+5:30"))
    button(phone, "Resume").tap()
    expect(other.locator("#paused")).to_be_hidden()


def test_the_socket_needs_a_login_and_the_pages_own_origin(shop, open_page):
    page = open_page(shop, "/tools/")
    cookie = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())
    token = page.locator("[data-live]").first.get_attribute("data-live")

    def socket(origin=shop.url, **headers):
        return connect(
            f"ws://127.0.0.1:{shop.port}/live/", origin=origin, additional_headers=headers, proxy=None
        )

    key = f"Bearer {shop.admin.key}"
    for stranger in (
        {},
        {"Authorization": key},
        *({"Cookie": cookie, "origin": o} for o in (None, "http://127.0.0.1:1")),
    ):
        with pytest.raises(InvalidStatus, match="403"):
            socket(**stranger)
    with socket(Cookie=cookie) as own:
        own.send(json.dumps([token]))
        assert "Pause all" in json.loads(own.recv(20))[token]
        own.send(json.dumps([token + "x"]))
        with pytest.raises(ConnectionClosed, match="4400"):
            list(own)


def test_a_new_install_from_its_link_through_a_restart_to_an_ended_login(new_install, open_page):
    page = open_page(new_install, re.search(r"/setup/\w+/", new_install.output)[0], role=None)
    page.get_by_label("Username").fill("first")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Repeat it").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#first-steps")).to_contain_text(f"{new_install.url}/mcp")
    page.goto("/tools/")
    expect(page.locator("#connection")).to_have_text("Live")

    new_install.kill()
    expect(page.locator("#connection")).to_have_text("Reconnecting")
    switch(page, "file_write").click()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    new_install.cli("tool", "disable", "file_read")
    new_install.start()
    expect(switch(page, "file_read")).not_to_be_checked()
    expect(switch(page, "file_write")).to_be_checked()
    expect(page.locator("#connection")).to_have_text("Live")
    page.problems[:] = [
        each for each in page.problems if not re.search("ERR_CONN|sendError|afterRequest", each)
    ]

    token = next(each["value"] for each in page.context.cookies() if each["name"] == "csrftoken")
    page.context.request.post("/logout/", form={"csrfmiddlewaretoken": token})
    expect(page.get_by_role("dialog", name="Your login has ended")).to_be_visible()


def test_a_line_that_falls_silent_stops_reading_live(shop, open_page):
    page = open_page(shop, "/tools/")
    page.clock.install()
    page.reload()
    expect(page.locator("#connection")).to_have_text("Live")
    page.route("**/whoami/", lambda route: None)
    page.clock.fast_forward(30_000)
    expect(page.locator("#connection")).to_have_text("Reconnecting")


def test_a_dead_tool_is_forgotten_and_then_its_namespace_is_removed(shop, open_page):
    shop.script("""
        import toolhub
        toolhub.open().tools.register(toolhub.Tool("relic", "", None, dict), namespace="attic")
    """)
    shop.cli("namespace", "disable", "attic")
    assert "still holds 'relic'" in shop.cli("namespace", "remove", "attic", check=False).stderr
    assert "has it loaded" in shop.cli("tool", "forget", "refund", check=False).stderr
    page, bystander = open_page(shop, "/tools/relic/"), open_page(shop, "/tools/relic/")
    button(page, "Forget").click()
    button(page, "Forget the tool").click()
    expect(page.get_by_text("Forgot relic.")).to_be_visible()
    expect(bystander.get_by_text("There is no tool named 'relic'").first).to_be_visible()
    page.goto("/tools/?namespace=attic")
    button(page, "Edit the namespace attic").click()
    page.get_by_label("Its switch goes too").check()
    button(page, "Remove the namespace").click()
    expect(switch(page, "Namespace attic")).to_have_count(0)
