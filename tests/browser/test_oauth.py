"""An admin turns OAuth on, and a person connects a client and disconnects it, on a hub of two nodes."""

from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from playwright.sync_api import expect

from tests.oauth.people import log_in_by_password
from tests.support.buttons import button
from tests.support.fixtures.oauth import VERIFIER, OAuthClient
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

PLUGIN = """
    from toolhub import Plugin

    plugin = Plugin("shop")

    @plugin.tool(namespace="shop")
    def sell() -> str:
        return "sold"

    @plugin.tool(namespace="shop", requires_approval=True)
    def refund() -> str:
        return "refunded"
"""


def call(node, token, tool="sell"):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
    return node.client_for(token).post("/mcp", json=message, headers={"MCP-Protocol-Version": "2025-11-25"})


def test_a_grant_is_made_on_pages_and_ends_at_once_on_every_node(start_server, open_page):
    first = start_server(plugins={"shop.py": PLUGIN})
    second = start_server(beside=first)
    assert first.admin.patch("/api/v1/people/viewer-person", json={"groups": ["staff"]}).is_success

    admin = open_page(first, "/keys/oauth/")
    admin.get_by_label("Group", exact=True).fill("staff")
    admin.get_by_label("shop").check()
    button(admin, "Save").click()
    expect(admin.get_by_label("Groups that may connect")).to_contain_text("viewer-person")
    admin.get_by_role("switch", name="Connecting with OAuth").click()
    expect(admin.get_by_role("switch")).to_be_checked()

    back = f"{first.url}/healthz"
    given = {"client_name": "Desk", "redirect_uris": [back], "token_endpoint_auth_method": "none"}
    client_id = httpx2.post(f"{second.url}/oauth/register", json=given, trust_env=False).json()["client_id"]
    asking = OAuthClient(client_id).address(redirect_uri=back, resource=f"{first.url}/mcp")
    person = open_page(first, asking, role=None, viewport={"width": 390, "height": 844})
    log_in_by_password(person, "viewer-person")
    expect(person.get_by_role("heading")).to_have_text("Desk asks to call tools as you")
    button(person, "Allow").click()
    person.wait_for_url(f"{back}?*")
    form = {"grant_type": "authorization_code", "code": httpx2.URL(person.url).params["code"]}
    form |= {"client_id": client_id, "redirect_uri": back, "code_verifier": VERIFIER}
    token = httpx2.post(f"{second.url}/oauth/token", data=form, trust_env=False).json()["access_token"]
    expect(admin.get_by_role("link", name="1 client")).to_be_visible()

    # Nothing waits between a change on one node and a call on the other.
    for active in [False, True] * 5:
        first.admin.patch("/api/v1/people/viewer-person", json={"active": active})
        assert ("sold" in call(second, token).text) == active
    person.goto("/login/?next=/account/")
    log_in_by_password(person, "viewer-person")

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(call, second, token, "refund")
        [held] = wait_until(lambda: first.admin.get("/api/v1/calls?status=pending").json()["items"])
        button(person, "Disconnect Desk").click()
        expect(person.locator("#toasts")).to_contain_text("Desk can no longer call tools for you")
        assert "has been revoked" in waiting.result().text
    assert [call(node, token).status_code for node in (first, second)] == [401, 401]
    first.admin.post(f"/api/v1/calls/{held['id']}/approve", json={})
    assert first.admin.get(f"/api/v1/calls/{held['id']}?wait=5").json()["status"] in ("refused", "cancelled")
