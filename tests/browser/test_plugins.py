import pytest
from playwright.sync_api import expect

from toolhub import create_plugin_template

pytestmark = pytest.mark.slow


def test_the_page_follows_a_file_and_its_controls_work(server, open_page):
    page = open_page(server, "/plugins/")
    row = page.locator("#plugin-shop")
    server.write("plugins/shop.py", create_plugin_template("shop"))
    expect(row.get_by_role("link", name="shop_hello")).to_be_visible()

    row.get_by_role("switch", name="shop").click()
    expect(row).to_contain_text("shop_hello (off)")

    server.write("plugins/shop.py", "def broken(:")
    expect(row).to_contain_text("shop.py, line 1: SyntaxError")
    row.get_by_role("button", name="Reload").click()
    expect(page.locator(".toast.error")).to_contain_text("shop did not load")

    row.get_by_role("button", name="Unload").click()
    expect(row).to_contain_text("saves are ignored")
