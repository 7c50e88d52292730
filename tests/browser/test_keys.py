import subprocess

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_a_key_is_made_copied_used_and_revoked(server, open_page):
    page = open_page(server, "/keys/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="New key").click()
    page.get_by_label("Name", exact=True).fill("support")
    page.get_by_label("Rate limit").fill("fast")
    page.get_by_role("button", name="Create key").click()
    expect(page.get_by_role("alert")).to_contain_text("10/minute")
    page.get_by_label("Rate limit").fill("")
    page.get_by_role("button", name="Create key").click()

    page.locator("label", has_text="curl").click()
    page.get_by_role("button", name="Copy for curl").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")

    def run_command():
        return subprocess.run(command, shell=True, capture_output=True, text=True, timeout=30).stdout

    page.get_by_role("link", name="Done").click()
    last_use = page.locator("dt:text('Last used') + dd")
    expect(last_use).to_have_text("Never")
    assert '"items"' in run_command()
    expect(last_use.locator("time")).to_be_visible()

    page.get_by_role("button", name="Revoke", exact=True).click()
    page.get_by_role("button", name="Revoke key").click()
    expect(page.get_by_text("Revoked the key support.")).to_be_visible()
    assert "revoked" in run_command()
