import json

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

SLOW_PLUGIN = """
import os, time
from toolhub import Plugin

plugin = Plugin("slow", version="1")

@plugin.tool(timeout=0.1)
def slow() -> str:
    "Outlast the timeout."
    while not os.path.exists("go"):
        time.sleep(0.02)
    return "at last"
"""


def test_a_breaker_opens_admits_one_probe_and_closes_before_ones_eyes(open_page, server, agent):
    row = open_page(server, "/breakers/").locator("#breaker-flaky")
    state = row.locator(".state")
    for failures in (1, 2, 3):
        expect(state).to_have_text("healthy closed")
        assert agent.post("flaky", {"fail": True}).json()["status"] == "failed"
        expect(row).to_contain_text(f"{failures} of 3")
    expect(state).to_have_text("tripped open")
    expect(row).to_contain_text("<b>the line is down</b>")
    countdown = row.locator(".next time")
    expect(countdown).not_to_have_text(countdown.inner_text())
    assert agent.post("flaky", {}).json()["code"] == "breaker_open"

    server.admin.patch("/api/v1/tools/flaky", json={"breaker": {"reset_timeout": 0.1}})
    expect(state).to_have_text("recovering half-open")
    probe = agent.waiting("flaky", {"until": "go"})
    expect(row).to_contain_text("A trial call is running")
    assert agent.post("flaky", {}).json()["code"] == "breaker_open"
    server.write("go", "")
    assert probe.result()["status"] == "succeeded"
    expect(row).to_contain_text("1 of 2 passed")
    agent.post("flaky", {})
    expect(state).to_have_text("healthy closed")

    agent.post("flaky", {"fail": True})
    expect(row).to_contain_text("1 of 3")
    row.get_by_role("button", name="Reset").click()
    expect(row).to_contain_text("0 of 3")


def test_the_tail_follows_calls_until_it_is_paused(open_page, server, agent):
    page = open_page(server, "/calls/")
    tail = page.locator("#tail")
    agent.post("echo", {"say": "<b>first</b>"})
    expect(tail).to_contain_text("<b>first</b>")
    page.get_by_role("button", name="Pause updates").click()
    agent.start("held", {"say": "second"})
    expect(page).to_have_title("(1) Calls · Toolhub")
    expect(tail).not_to_contain_text("second")
    page.keyboard.press("p")
    expect(tail).to_contain_text("second")


def test_a_late_result_reaches_the_page_of_a_call_that_timed_out(open_page, start_server):
    server = start_server({"slow.py": SLOW_PLUGIN})
    call = server.client().post("/api/v1/calls", json={"tool": "slow", "arguments": {}}).json()
    assert call["status"] == "timed_out"
    page = open_page(server, f"/calls/{call['id']}/")
    server.write("go", "")
    expect(page.locator("#note")).to_contain_text("It returned at last")


def test_filters_live_in_the_address_and_reach_the_export(open_page, server, agent):
    wanted = agent.post("echo", {}, run_id="a & b").json()["id"]
    agent.post("echo", {}, run_id="other")
    page = open_page(server, "/calls/", timezone_id="Asia/Tokyo")
    page.get_by_label("From date").fill("2020-01-01")
    page.get_by_label("From time").fill("09:00")
    page.get_by_label("Run", exact=True).fill("a & b")
    expect(page).to_have_url("/calls/?run_id=a+%26+b&since=2020-01-01T00%3A00%3A00Z")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSON Lines").click()
    assert json.loads(download.value.path().read_text())["id"] == wanted
    page.reload()
    expect(page.get_by_label("From time")).to_have_value("09:00")
    expect(page.locator("#tail tbody tr")).to_have_count(1)


def test_a_switch_from_the_command_line_reaches_open_pages(open_page, server, agent):
    agent.start("refund", {"order": "a", "amount": 1})
    audit, inbox = (open_page(server, path) for path in ("/audit/?name=refund", "/approvals/"))
    server.cli("tool", "disable", "refund")
    entry = audit.locator(".trail li").first
    expect(entry).to_contain_text("(command line)")
    expect(entry).to_contain_text("switched off refund")
    entry.get_by_text("Details").click()
    expect(entry.get_by_text('after: {"enabled": false}')).to_be_visible()
    expect(inbox.get_by_role("article")).to_contain_text("It would be blocked if approved now")
