"""A manager on a phone, far from UTC, watches an agent and stops it."""

import pytest
from playwright.sync_api import expect

from tests.support.buttons import button

pytestmark = pytest.mark.slow


def test_an_agent_is_followed_and_switched_off_and_on(server, open_page):
    bot = server.client(name="support-bot")
    page = open_page(
        server, role="operator", viewport={"width": 390, "height": 800}, timezone_id="Asia/Tokyo"
    )
    expect(page.locator("#top-suggestions")).to_contain_text("Nothing to suggest")
    assert {"toolhub_offset": "540"}.items() <= {
        c["name"]: c["value"] for c in page.context.cookies()
    }.items()

    def write():
        asked = {"tool": "file_write", "arguments": {"path": "a.txt", "content": "x" * 500}, "wait": 0}
        return bot.post("/api/v1/calls", json=asked).status_code

    assert write() == 202
    expect(page.locator("#waiting")).to_contain_text("support-bot wants to run file_write")
    countdowns = """async () => {
        const { styles } = await import("/static/toolhub/shell/times.js");
        return [86400, 86399, 3660].map((seconds) => styles.countdown(seconds * 1000, 0));
    }"""
    assert page.evaluate(countdowns) == ["24 h", "23 h 59 min", "1 h 1 min"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    switch = page.get_by_role("switch", name="Key support-bot")
    switch.click()
    button(page, "Switch off").click()
    expect(switch).not_to_be_checked()
    assert write() == 403
    expect(page.locator("#waiting")).to_contain_text("Nothing waits for you")
    expect(page.locator("#blocked")).to_contain_text("1 call blocked by a key's switch")
    switch.click()
    expect(switch).to_be_checked()
    assert write() == 202
