import json

import pytest
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support.receivers import Receiver

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers()


def test_a_file_is_previewed_imported_and_undone(server, open_page):
    def choose(enabled):
        text = json.dumps({"enabled": {"file_read": enabled}, "permissions": {"later": {"riskLevel": "low"}}})
        file = {"name": "old.json", "mimeType": "application/json", "buffer": text.encode("utf-8-sig")}
        page.get_by_label("File").first.set_input_files(file)

    def settings():
        return server.admin.get("/api/v1/state").json()["tools"].get("file_read", {})

    page = open_page(server, "/states/import/")
    choose("false")
    expect(page.get_by_role("alert")).to_contain_text("'enabled.file_read' should be a valid boolean")
    choose(False)
    expect(page.get_by_text("no equivalent: riskLevel")).to_be_visible()
    assert settings() == {}
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Made 2 changes.")
    assert settings() == {"enabled": False}

    page.get_by_role("link", name="Restore…").click()
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.locator("#toasts")).to_contain_text("Restored")
    assert settings() == {}


def test_a_webhook_is_added_tested_changed_and_removed(server, open_page):
    page = open_page(server, "/notifications/")
    dialog, row = page.get_by_role("dialog"), page.locator(".destination")
    with Receiver() as receiver:
        page.get_by_role("button", name="Add a destination").click()
        dialog.get_by_label("Name").fill("team")
        dialog.get_by_label("Address").fill(receiver.url)
        dialog.get_by_label("A breaker trips").uncheck()
        dialog.get_by_role("button", name="Add").click()
        secret = page.get_by_role("textbox", name="Signing secret").input_value()
        page.get_by_role("button", name="Send a test to team").click()
        expect(row).to_contain_text("working")
        assert Webhook(secret).verify(receiver.received[0].body, receiver.received[0].headers)

    page.get_by_role("button", name="Change team").click()
    expect(dialog.get_by_label("A breaker trips")).not_to_be_checked()
    dialog.get_by_label("A call waits").uncheck()
    dialog.get_by_role("button", name="Save").click()
    expect(row.locator(".tag")).to_have_text(["tools to review", "lost sign-ins"])
    page.get_by_role("switch", name="team").click()
    expect(row.locator(".badge")).to_have_text("off")
    page.get_by_role("button", name="Remove team").click()
    dialog.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("Nobody is told yet")).to_be_visible()


def test_the_admin_exports_within_the_content_security_policy(server, open_page):
    page = open_page(server, "/states/")
    page.goto("/admin/toolhub/tool/")
    page.locator("#action-toggle").check()
    page.locator("select[name=action]").select_option(label="Export as CSV")
    with page.expect_download() as download:
        page.locator("button[name=index]").click()
    assert "file_read" in download.value.path().read_text("utf-8-sig")
    page.get_by_role("link", name="file_read").click()
    expect(page.locator(".field-provider")).to_contain_text("plugin:")
