"""An operator follows a real agent, which runs in a process of its own, and stops it."""

from concurrent.futures import ThreadPoolExecutor
from queue import Queue

import pytest
from playwright.sync_api import expect

from tests.support.buttons import button
from tests.support.models import ScriptedModel

pytestmark = pytest.mark.slow

AGENT = """
    import asyncio

    from toolhub import Agent, tool

    def find_order(order: str) -> dict:
        return {{"order": order, "paid": 20}}

    def refund(order: str, amount: int) -> str:
        print("It must not run.")

    tools = [find_order, tool(refund, requires_approval=True)]
    agent = Agent.create("openai", "scripted", tools, base_url={url!r}, api_key="unused", name={name!r})
    print(asyncio.run(agent.run("Refund order A-39", user="customer-41")))
"""


@pytest.fixture(scope="module")
def server(module_servers):
    return module_servers()


@pytest.mark.parametrize("width", [1440, 390])
def test_a_run_is_followed_live_and_stopped(server, open_page, width):
    name, turns = f"support-{width}", Queue()
    page = open_page(server, f"/runs/?caller={name}", "operator", viewport={"width": width, "height": 844})
    with ScriptedModel("openai") as model, ThreadPoolExecutor() as pool:
        model.says(*[lambda seen: turns.get(timeout=60)] * 5)
        agent = pool.submit(server.script, AGENT.format(url=model.url, name=name))
        look_up = [("find_order", {"order": "A-39"})]

        turns.put(look_up)
        page.get_by_role("link", name="Refund order A-39").click()
        expect(page.locator("#connection")).to_have_text("Live")
        calls = page.locator(".story [id^=call-]")
        expect(calls).to_contain_text(["paid: 20"])
        expect(page.locator("#summary")).to_contain_text("customer-41")

        turns.put([("refund", {"order": "A-39", "amount": 20})])
        expect(calls.nth(1)).to_contain_text("Waits for a person")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        button(page, "Stop this run").click()
        page.get_by_label("Reason").fill("Wrong order")
        button(page, "Stop the run").dblclick()
        expect(calls.nth(1)).to_contain_text("cancelled")
        expect(page.locator("#stopped")).to_contain_text("Wrong order")

        turns.put(look_up)
        expect(calls.nth(2)).to_contain_text("Blocked by")
        button(page, "Let it go on").click()
        expect(page.locator("#stopped")).to_have_count(0)
        turns.put(look_up)
        expect(calls.nth(3)).to_contain_text("paid: 20")
        expect(page.locator(".story .stop")).to_contain_text(["stopped this run", "let it go on"])
        turns.put("Done.")
        assert agent.result().stdout == "Done.\n"

    assert ["Wrong order" in seen.results[0] for seen in model.seen[1:]] == [False, True, True, False]
