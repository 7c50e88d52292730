"""What is pushed to the open page of a person who is limited to namespaces."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

PLUGIN = """
    from toolhub import Plugin, tool

    plugin = Plugin("farm")
    plugin.add(tool(lambda text: text, name="sell", namespace="shop"))
    plugin.add(tool(lambda text: text, name="zebra_feed", namespace="zoo"))
    plugin.add(tool(lambda text: text, name="zebra_sell", namespace="zoo", requires_approval=True))
"""
# Gives the first frame that holds every region of these tokens.
WATCH = """tokens => new Promise((resolve) => {
    const [socket, regions] = [new WebSocket(`ws://${location.host}/live/`), {}];
    socket.onopen = () => socket.send(JSON.stringify(tokens));
    socket.onmessage = ({ data }) => {
        Object.assign(regions, { ...JSON.parse(data), ...regions });
        if (Object.keys(regions).length === new Set(tokens).size) resolve(Object.values(regions).join(""));
    };
})"""
TOKENS = "[...document.querySelectorAll('[data-live]')].map((each) => each.dataset.live)"


@pytest.fixture
def farm(start_server):
    server = start_server({"farm.py": PLUGIN})
    admin, bot = server.admin, server.client("agent")

    def change(role, **fields):
        admin.patch(f"/api/v1/people/{server.user(role)}", json=fields).raise_for_status()

    def call(tool, text):
        return bot.post("/api/v1/calls", json={"tool": tool, "arguments": {"text": text}, "wait": 0}).json()[
            "id"
        ]

    server.change, server.call = change, call
    return server


def test_pushes_keep_to_the_namespaces_and_follow_a_change_of_them(farm, open_page):
    farm.change("operator", namespaces=["shop", "zoo"])
    farm.change("viewer", namespaces=["shop"])
    operator, viewer = (open_page(farm, "/calls/", role) for role in ("operator", "viewer"))
    farm.call("zebra_feed", "hay")
    farm.call("zebra_sell", "stripes")
    farm.call("sell", "tea")
    expect(operator.locator("#tail tbody tr")).to_have_count(3)
    expect(operator).to_have_title("(1) Calls · Toolhub")
    expect(viewer.locator("#tail")).to_contain_text("tea")
    assert ("zebra" in viewer.content(), viewer.title()) == (False, "Calls · Toolhub")

    farm.change("operator", namespaces=["shop"])
    expect(operator.locator("#scope")).to_have_text("You see only the namespace shop.")
    expect(operator.locator("#connection")).to_have_text("Live")
    farm.call("zebra_feed", "oats")
    farm.call("sell", "coffee")
    expect(operator.locator("#tail")).to_contain_text("coffee")
    assert ("zebra" in operator.content(), operator.title()) == (False, "Calls · Toolhub")

    farm.change("operator", namespaces=None)
    expect(operator.locator("#pause")).to_be_visible()
    expect(operator.locator("#tail")).to_contain_text("oats")


def test_the_tokens_of_an_admins_pages_give_no_more_than_the_watcher_may_see(farm, open_page):
    farm.change("viewer", namespaces=["shop"])
    hidden = farm.call("zebra_feed", "stripes")
    farm.call("sell", "tea")
    admin, viewer, tokens = open_page(farm), open_page(farm, role="viewer"), []
    for path in ("/", "/calls/", f"/calls/{hidden}/", "/tools/", "/audit/", "/plugins/"):
        admin.goto(path)
        tokens += admin.evaluate(TOKENS)
    assert "zebra" in admin.evaluate(WATCH, tokens)
    seen = viewer.evaluate(WATCH, tokens)
    assert ("tea" in seen, "zebra" in seen, "stripes" in seen) == (True, False, False)
