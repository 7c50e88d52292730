"""The Overview of a new hub: its steps are run as they stand, and its figures are those of the calls."""

import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow
NAP = """
    import asyncio
    from toolhub import Plugin

    plugin = Plugin("naps")

    @plugin.tool()
    async def nap() -> None:
        await asyncio.sleep(1.1)
"""


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers(plugins={"naps.py": NAP})


def test_the_three_steps_work_when_pasted_in_order(server, open_page):
    server.client(name="my-agent")
    steps = open_page(server).locator("#first-steps pre").all_inner_texts()
    server.env |= {"PATH": f"{Path(sys.executable).parent}:{server.env['PATH']}", "no_proxy": "127.0.0.1"}

    def waiting():
        return server.admin.get("/api/v1/calls?status=pending").json()["items"]

    with server.started(["sh", "-ec", "\n".join(steps)]) as shell:
        wait_until(lambda: shell.poll() is not None or waiting(), 60)
        assert waiting(), shell.communicate()
        server.admin.post(f"/api/v1/calls/{waiting()[0]['id']}/approve")
        assert '"succeeded"' in shell.communicate()[0]
    assert (server.workspace / "hello.txt").read_text() == "Hello"


def test_latency_is_that_of_the_calls_and_a_pause_needs_attention(server, open_page):
    page = open_page(server)
    # From the answers, which give microseconds. A list gives milliseconds, and 1.1504 would round otherwise.
    with ThreadPoolExecutor() as pool:
        calls = pool.map(lambda _: server.admin.post("/api/v1/calls", json={"tool": "nap"}).json(), range(3))
    spans = [
        datetime.fromisoformat(call["ended_at"]) - datetime.fromisoformat(call["started_at"])
        for call in calls
    ]
    slowest = f"{round(max(spans).total_seconds(), 1):g} s"
    expect(page.locator("figcaption").last).to_contain_text(f"95% within {slowest} · 99% within {slowest}")
    expect(page.locator("#troubles")).to_have_count(0)
    assert server.admin.post("/api/v1/pause", json={}).is_success
    expect(page.locator("#troubles")).to_contain_text("Every new call is refused")
