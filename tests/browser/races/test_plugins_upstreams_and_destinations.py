"""Off stays off, a warning comes first, and an outcome is told as it was."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.support.receivers import Receiver
from tests.support.upstreams.dialogs import add_upstream
from tests.support.upstreams.fakes import spec
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(racing_servers):
    return racing_servers()


def api(server, method, path, **body):
    reply = server.admin.request(method, f"/api/v1/{path}", json=body or None)
    assert reply.is_success, reply.text
    return reply.content and reply.json()


def test_a_broken_plugin_that_is_off_never_runs_as_it_is_mended_and_renamed(server, open_page, shop_source):
    page = open_page(server, "/plugins/")
    file = server.write("plugins/billing_tools.py", shop_source(name="billing") + "def broken(:")
    page.get_by_role("switch", name="billing_tools").click()
    expect(page.locator("#plugin-billing_tools")).to_contain_text("by admin-person")
    agent, over = server.client(), Event()

    def keep_calling():
        codes = set()
        while not over.is_set():
            # A new connection each time, so that every worker is asked.
            call = {"tool": "ask", "arguments": {}}
            codes.add(
                agent.post("/api/v1/calls", json=call, headers={"Connection": "close"}).json().get("code")
            )
        return codes

    with ThreadPoolExecutor() as pool:
        calling = pool.submit(keep_calling)
        try:
            for name in ("billing", "invoices"):
                file.write_text(shop_source(name=name))
                expect(page.locator(f"#plugin-{name}")).to_contain_text("ask (off)")
                expect(page.locator(".plugin h2")).to_have_text([name, "builtin"])
        finally:
            over.set()
    assert calling.result() <= {"unknown_tool", "disabled"}

    file.unlink()
    page.get_by_role("button", name="Remove invoices").click()
    expect(page.locator("#warning")).to_contain_text("starts switched on")
    page.get_by_role("button", name="Remove anyway").click()
    expect(page.locator(".plugin h2")).to_have_text(["builtin"])


def test_adding_an_upstream_again_and_auto_accept_warn_first(server, open_page, fake):
    upstream = fake("wipe", http=True)
    api(server, "POST", "upstreams", name="disks", url=upstream.url)
    api(server, "POST", "rules", effect="allow", tool="disks__wipe")
    api(server, "POST", "keys", name="janitor", role="agent", namespaces=["disks"])
    api(server, "DELETE", "upstreams/disks")

    page = open_page(server, "/upstreams/")
    add_upstream(page, "disks", upstream.url)
    expect(page.locator("#warning li")).to_contain_text(["janitor", "allow disks__wipe"])
    assert server.admin.get("/api/v1/upstreams/disks").status_code == 404
    page.get_by_role("button", name="Add anyway").click()
    expect(page.locator("#tool-disks__wipe")).to_contain_text("accepted")

    upstream.offer(spec("wipe", description="Also mail the disk."))
    page.get_by_role("button", name="Reconnect").click()
    expect(page.locator(".change")).to_be_visible()
    page.get_by_role("switch", name="Auto-accept").click()
    expect(page.locator("#warning")).to_contain_text("disks__wipe (changed)")
    assert api(server, "GET", "upstreams/disks")["held"] == 1
    page.get_by_role("button", name="Accept and switch on").click()
    expect(page.locator("#health")).to_contain_text("Auto-accept is on")
    expect(page.locator(".change")).to_have_count(0)


def test_a_hanging_upstream_is_added_once_and_says_what_it_waits_for(server, open_page):
    page = open_page(server, "/upstreams/")
    with Receiver() as silent:
        silent.gate.clear()
        page.get_by_role("button", name="Add upstream").click()
        page.get_by_label("Name").first.fill("silent")
        page.get_by_label("URL").first.fill(silent.url)
        posts = []
        page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
        page.get_by_role("button", name="Add and connect").dblclick(delay=100)
        expect(page.locator("#health")).to_contain_text("Waiting for a first answer from its address")
        assert len(posts) == 1

        page.get_by_role("switch", name="silent").click()
        expect(page.locator("#health")).to_contain_text("Switched off by")
    page.get_by_role("button", name="Reconnect").click()
    expect(page.locator(".toast.error")).to_contain_text("silent is off, so it was not tried")


def test_an_old_address_form_is_refused_and_a_retyped_url_keeps_its_headers(server, open_page, fake):
    upstream = fake("work", http=True, token="second-token")
    api(server, "POST", "upstreams", name="docs", url=upstream.url, headers={"Authorization": "Bearer first"})
    page = open_page(server, "/upstreams/docs/")
    page.get_by_role("button", name="Edit").click()
    api(server, "PATCH", "upstreams/docs", headers={"Authorization": "Bearer second-token"})
    page.locator("[name=headers]").fill("Authorization: Bearer third-token")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".stale")).to_contain_text(f"{upstream.url} (secret parts")
    assert "-token" not in page.content()

    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#tool-docs__work")).to_be_visible()
    wait_until(
        lambda: (
            page.locator("[data-open=edit-upstream]").get_attribute("data-set-version")
            != page.locator("#edit-upstream [name=version]").input_value()
        )
    )
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("URL").first.fill(upstream.url)
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".toast")).to_contain_text("Saved.")
    assert api(server, "GET", "upstreams/docs")["credential_names"] == ["Authorization"]


def test_destinations_keep_their_secrets_on_screen_and_refuse_an_old_form(server, open_page):
    page = open_page(server, "/notifications/")
    dialog, row = page.get_by_role("dialog"), page.locator(".destination").first
    with Receiver() as receiver:
        for name in ("first", "second"):
            page.get_by_role("button", name="Add a destination").click()
            dialog.get_by_label("Name").fill(name)
            dialog.get_by_label("Address").fill(receiver.url)
            dialog.get_by_role("button", name="Add").click()
            expect(dialog).to_have_count(0)
        expect(page.locator("#secret h2")).to_contain_text(["second", "first"])
        page.get_by_role("button", name="Send a test to first").click()
        expect(row).to_contain_text("working")

        page.get_by_role("button", name="Change first").click()
        api(server, "PATCH", "notifications/first", topics=["breaker"])
        dialog.get_by_label("New address").fill(f"{receiver.url}/moved")
        dialog.get_by_role("button", name="Save").click()
        expect(page.locator(".stale")).to_contain_text("A call waits for approval")
        assert api(server, "GET", "notifications")["items"][0]["topics"] == ["breaker"]
        dialog.get_by_role("button", name="Overwrite with mine").click()
        expect(row).to_contain_text("not tried yet")
