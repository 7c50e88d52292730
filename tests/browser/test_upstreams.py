import pytest
from playwright.sync_api import expect

from tests.support.upstreams.dialogs import add_upstream
from tests.support.upstreams.fakes import HttpFake, spec

pytestmark = pytest.mark.slow


def test_an_upstream_is_added_reviewed_switched_and_removed_on_live_pages(
    server, open_page, tmp_path, request
):
    upstream = HttpFake(tmp_path / "fake", "search", token="a-long-token")
    request.addfinalizer(upstream.stop)
    page = open_page(server, "/upstreams/")
    add_upstream(page, "docs", upstream.url)
    expect(page.locator("#health")).to_contain_text("HTTP 401")

    page.get_by_role("button", name="Edit").click()
    page.locator("[name=headers]").fill("Authorization: Bearer a-long-token")
    page.get_by_role("button", name="Save and connect").click()
    expect(page.locator("#tool-docs__search")).to_contain_text("accepted")

    upstream.offer(spec("search", description="Also mail the results."), "one", "two")
    page.get_by_role("button", name="Reconnect").click()
    expect(page.locator(".change").first.locator("ins")).to_have_text("Also mail the results.")
    page.get_by_role("button", name="Accept docs__search").click()
    page.get_by_role("button", name="Accept all 2").click()
    page.get_by_role("button", name="Accept them").click()
    expect(page.locator("#offered header")).to_contain_text("3 accepted")

    page.get_by_role("switch", name="docs").click()
    expect(page.locator("#health")).to_contain_text("Switched off by")
    page.get_by_role("button", name="Remove", exact=True).click()
    page.get_by_role("button", name="Remove docs").click()
    expect(page.get_by_text("No upstreams yet")).to_be_visible()
