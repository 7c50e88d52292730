"""What a person does in a real browser to connect a client."""

from playwright.sync_api import expect

from tests.support.buttons import button
from tests.support.servers import PASSWORD


def log_in_by_password(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Log in").click()


def allow(page, server):
    button(page, "Allow").click()
    page.wait_for_url(lambda url: not url.startswith(server.url))
    expect(page.locator("body")).to_contain_text("You can close this tab")


def forgive_visits(page):
    """The page went on purpose to a client's or a provider's port."""
    page.problems[:] = [
        each for each in page.problems if not each.startswith(("http://127.0.0.1:", "http://localhost:"))
    ]
