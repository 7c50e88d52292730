"""From and To on Calls and Audit, and the links that download."""

import json
import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support import desk
from tests.support.clock import STOP_THE_CLOCK

pytestmark = pytest.mark.slow

ZONE = "Asia/Kathmandu"


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers({"desk.py": desk.SOURCE})


@pytest.fixture(scope="module")
def made_at(server):
    """When the one call was made, and the one switch."""
    call = server.client().post("/api/v1/calls", json={"tool": "echo", "arguments": {}}).json()
    server.admin.patch("/api/v1/tools/flaky", json={"enabled": False})
    [change] = server.admin.get("/api/v1/audit?kind=tool:disabled").json()["items"]
    return {"/calls/": call["created_at"], "/audit/?kind=tool:disabled": change["at"]}


def export(page):
    page.get_by_role("link", name="Export as JSON Lines").click()


def exported(page):
    with page.expect_download() as download:
        export(page)
    return [json.loads(line) for line in download.value.path().read_text().splitlines()]


@pytest.mark.parametrize("path", ["/calls/", "/audit/?kind=tool:disabled"])
def test_to_takes_in_its_whole_day_or_its_whole_minute(open_page, server, made_at, path):
    moment = datetime.fromisoformat(made_at[path]).astimezone(ZoneInfo(ZONE))
    page = open_page(server, path, timezone_id=ZONE)
    page.get_by_label("To date").fill(f"{moment - timedelta(days=1):%F}")
    assert exported(page) == []
    page.get_by_label("To date").fill(f"{moment:%F}")
    assert len(exported(page)) == 1

    page.get_by_label("From date").fill(f"{moment:%F}")
    for end in ("From", "To"):
        page.get_by_label(f"{end} time").fill(f"{moment:%H:%M}")
    assert len(exported(page)) == 1
    page.reload()
    expect(page.get_by_label("To date")).to_have_value(f"{moment:%F}")
    expect(page.get_by_label("To time")).to_have_value("" if f"{moment:%R}" == "23:59" else f"{moment:%R}")


def test_an_export_under_the_pointer_takes_a_click_as_soon_as_the_filter_changes(open_page, server, made_at):
    page = open_page(server, "/calls/")
    link = page.get_by_role("link", name="Export as JSON Lines")
    link.hover()
    page.evaluate(STOP_THE_CLOCK)
    page.get_by_label("From date").fill("2020-01-01")
    expect(link).to_have_attribute("href", re.compile("since="))
    with page.expect_download() as download:
        page.mouse.down()
        page.mouse.up()
    assert json.loads(download.value.path().read_text())["tool"] == "echo"


def test_a_half_typed_or_backward_span_is_named_and_exports_nothing(open_page, server):
    page = open_page(server, "/calls/")
    fault = page.get_by_role("search").get_by_role("alert")
    page.get_by_label("To date").press_sequentially("12")
    expect(fault).to_contain_text("Finish or clear the To date.")
    export(page)
    expect(page.locator("#toasts")).to_contain_text("Nothing was exported.")

    page.get_by_label("To date").fill("2020-01-01")
    expect(fault).to_have_count(0)
    page.get_by_label("From time").fill("09:00")
    expect(fault).to_contain_text("The From time needs a date.")
    page.get_by_label("From date").fill("2020-01-02")
    expect(fault).to_contain_text("not before From")


@pytest.mark.parametrize("path", ["/calls/", "/tools/"])
def test_a_download_after_the_login_has_ended_asks_for_a_login(open_page, server, path):
    page, downloads = open_page(server, path), []
    page.on("download", lambda download: downloads.append(download))
    page.context.clear_cookies()
    page.locator("a[download]").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Your login has ended")
    assert downloads == []
