"""The People pages, while someone else is at work too."""

import pytest
from playwright.sync_api import expect

from tests.support.servers import PASSWORD

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(racing_servers):
    return racing_servers()


def form_of(open_page, server, name):
    page = open_page(server)
    page.goto("/people/")
    page.get_by_role("link", name=name, exact=True).click()
    return page


def save(page):
    page.get_by_role("button", name="Save").click()


def test_an_old_form_does_not_undo_a_suspension_and_restoring_revives_no_login(open_page, server):
    theirs = open_page(server, "/login/", role=None)
    theirs.get_by_label("Username").fill("Viewer-Person")
    theirs.get_by_label("Password").fill(PASSWORD)
    theirs.keyboard.press("Enter")
    expect(theirs.locator("#connection")).to_have_text("Live")

    old, other = (form_of(open_page, server, "viewer-person") for _ in range(2))
    other.get_by_role("button", name="Suspend").click()
    expect(theirs.locator("#logged-out")).to_be_visible()
    other.get_by_label("Another group").fill("finance")
    save(other)
    expect(other.get_by_text("Saved viewer-person.")).to_be_visible()
    old.get_by_label("Role").select_option("approver")
    save(old)
    expect(old.get_by_role("row", name="Groups")).to_contain_text("finance")
    old.get_by_role("button", name="Overwrite with mine").click()
    expect(old.get_by_text("Saved viewer-person.")).to_be_visible()
    old.get_by_role("button", name="Restore").click()
    expect(other.get_by_role("button", name="Suspend")).to_be_visible()

    theirs.reload()
    expect(theirs).to_have_url("/login/?next=/")


def test_someone_is_added_and_sets_a_password_through_their_link(open_page, server):
    page = open_page(server, "/people/new/")
    page.get_by_label("Name", exact=False).first.fill("ann+new@example.com")
    page.get_by_role("button", name="Add person").dblclick()
    link = page.locator("#link").inner_text()
    watcher = open_page(server, "/people/?q=ann")
    expect(watcher.get_by_role("row", name="ann+new")).to_contain_text("invited")

    first, second = (open_page(server, link, role=None) for _ in range(2))
    for each in (first, second):
        each.get_by_label("New password").fill(PASSWORD)
        each.get_by_label("Repeat it").fill(PASSWORD)
    first.keyboard.press("Enter")
    expect(first.locator("#connection")).to_have_text("Live")
    second.keyboard.press("Enter")
    expect(second.get_by_role("heading")).to_have_text("This link no longer works")
    second.problems.clear()
    expect(watcher.get_by_role("row", name="ann+new")).to_contain_text("Password")


def test_the_admin_shows_a_pause(open_page, server):
    page = open_page(server)
    server.admin.post("/api/v1/pause", json={"reason": "Refunds are looping"})
    page.goto("/admin/")
    expect(page.get_by_role("alert")).to_contain_text("UTC: Refunds are looping")
