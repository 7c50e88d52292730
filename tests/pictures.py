"""`make pictures`: the manual's pictures, taken from a new demo."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from tests.browser.conftest import BROWSERS, QUIET
from tests.support.buttons import button
from tests.support.servers import PASSWORD, Servers

IMAGES = Path(__file__).parents[1] / "docs" / "images"


@contextmanager
def demo_page() -> Iterator[Page]:
    """The page of the first admin of a demo that has just started."""
    with tempfile.TemporaryDirectory() as root, Servers(Path(root)) as servers, sync_playwright() as driver:
        server = servers(arguments=["--demo"])
        path = next(filter(None, map(shutil.which, BROWSERS)))
        # Text with no coloured fringes makes smaller files.
        browser = driver.chromium.launch(executable_path=path, args=[*QUIET, "--disable-lcd-text"])
        page = browser.new_page(base_url=server.url)
        page.goto(re.search(r"/setup/\w+/", server.output)[0])
        for name, value in {"username": "admin", "password": PASSWORD, "again": PASSWORD}.items():
            page.fill(f"[name={name}]", value)
        page.keyboard.press("Enter")
        page.wait_for_url("/")
        yield page


def take(page, name, width, height):
    page.set_viewport_size({"width": width, "height": height})
    expect(page.locator("#connection")).to_have_text("Live")
    page.evaluate("scrollTo(0, 0)")
    page.mouse.move(0, 0)
    page.screenshot(path=IMAGES / f"{name}.png")


def main():
    with demo_page() as page:
        expect(page.locator("#top-suggestions li").first).to_be_visible()
        # The live agent is stopped, which shows a switch that is off, and keeps the pictures still.
        expect(page.locator("#waiting")).to_contain_text("product_reprice")
        page.get_by_role("switch", name="Key demo-agent").click()
        button(page, "Switch off").click()
        expect(page.locator("#waiting")).not_to_contain_text("demo-agent")
        page.goto("/")
        take(page, "overview", 1280, 990)
        page.goto("/runs/?caller=support-agent&user=customer-41")
        page.get_by_role("link", name="leak").click()
        take(page, "run", 1280, 900)
        page.goto("/approvals/")
        take(page, "approvals", 1280, 552)
        page.goto("/tools/")
        take(page, "tools", 1440, 840)


if __name__ == "__main__":
    main()
