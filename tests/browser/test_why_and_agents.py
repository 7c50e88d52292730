import sys

import pytest
from playwright.sync_api import expect

from tests.support.models import ScriptedModel

pytestmark = pytest.mark.slow
SCRIPT = '''
    import asyncio, sys
    from toolhub import Agent, tool

    def weather(city: str) -> str:
        """The weather in a city."""
        return "clear"

    @tool(requires_approval=True)
    async def email(text: str) -> str:
        return "sent"

    agent = Agent.create("openai", "scripted", [weather, email], base_url=sys.argv[1])
    agent.tools.on("tool:disabled", lambda event: print(event.name, "was switched off"))
    print(asyncio.run(agent.run("Check the weather and email me")))
'''


def test_the_why_page_follows_the_form_and_the_hub(till, open_page):
    page = open_page(till, "/why/", role="viewer")
    page.locator("#preview").get_by_role("link", name="select").click()
    expect(page.locator("#verdict header")).to_contain_text("blocked")

    page.get_by_label("Mode").fill("executing")
    expect(page.locator("#verdict header")).to_contain_text("runs")
    assert page.url.endswith("/why/?tool=select&mode=executing")

    till.admin.patch("/api/v1/tools/select", json={"enabled": False})
    expect(page.locator("#candidate-select")).to_contain_text("switched off")
    till.admin.patch("/api/v1/tools/select", json={"enabled": True})


def test_an_operator_governs_a_scripts_agent_from_the_browser(till, open_page):
    with ScriptedModel("openai") as model:
        model.says(
            [("weather", {"city": "Paris"}), ("email", {"text": "clear"})],
            [("weather", {"city": "Oslo"})],
            "Done.",
        )
        with till.started([sys.executable, till.write("concierge.py", SCRIPT), model.url]) as script:
            inbox = open_page(till, "/approvals/", role="operator")
            expect(inbox.locator("article")).to_contain_text("concierge.py", timeout=60_000)
            listed = till.admin.get("/api/v1/tools").json()["items"]
            assert "weather" not in [each["name"] for each in listed]

            switch = open_page(till, "/tools/", role="operator").get_by_role("switch", name="weather")
            switch.click()
            expect(switch).to_have_attribute("aria-checked", "false")
            inbox.get_by_role("button", name="Approve", exact=True).click()

            assert script.communicate() == ("weather was switched off\nDone.\n", "")

    assert [list(seen.tools) for seen in model.seen] == [["weather", "email"], ["email"], ["email"]]
    assert model.seen[1].results == ["clear", "sent"]
    assert model.seen[2].results[0].startswith("Error (disabled)")
    calls = open_page(till, "/calls/?caller=concierge.py", role="operator").locator("tbody")
    expect(calls.locator(".badge")).to_have_text(["blocked", "succeeded", "succeeded"])
