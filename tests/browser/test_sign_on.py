"""People sign on through a certified provider, in real browsers."""

import pytest
from playwright.sync_api import expect

from tests.support import desk
from tests.support.buttons import button
from tests.support.identity_providers import certified_provider
from tests.support.servers import PASSWORD, free_port

pytestmark = pytest.mark.slow

PEOPLE = {
    "s-1": {"preferred_username": "ann", "groups": ["finance", "/staff/all"]},
    "s-2": {"name": "Bob de Vries", "groups": ["finance"]},
}


@pytest.fixture
def server(start_server):
    server = start_server({"desk.py": desk.SOURCE}, beside=start_server.copy_of_template(), start=False)
    with certified_provider(server.url, PEOPLE) as env:
        server.env |= env
        yield server.start()


def sign_on(page, server, login=None):
    """Without `login`, the provider remembers the browser."""
    page.get_by_role("link", name="Log in with single sign-on").click()
    if login:
        page.get_by_label("Company login").fill(login)
        page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: url.startswith(server.url) and "/login/?" not in url)


def test_two_people_sign_on_and_complete_a_sign_off(open_page, server):
    admin = open_page(server, "/people/")
    ann, bob = (open_page(server, "/approvals/", role=None) for _ in range(2))

    sign_on(ann, server, "s-1")
    expect(ann.get_by_role("alert")).to_contain_text("has a role in Toolhub: /staff/all, finance")
    button(admin, "Give a role to finance").click()
    admin.locator("#remap-group").get_by_label("Role").select_option("approver")
    button(admin.locator("#remap-group"), "Save").click()
    expect(admin.locator("#mapped-groups")).to_contain_text("approver")

    sign_on(ann, server)
    sign_on(bob, server, "s-2")
    for page in (ann, bob):
        expect(page).to_have_url(f"{server.url}/approvals/")
        expect(page.locator("#connection")).to_have_text("Live")

    sign_off = {"approvers": ["finance"], "approvals": 2}
    server.admin.patch("/api/v1/tools/held", json=sign_off).raise_for_status()
    agent = server.client()
    call = agent.post("/api/v1/calls", json={"tool": "held", "arguments": {"n": 1}, "wait": 0}).json()
    address = f"/api/v1/calls/{call['id']}"
    button(ann.get_by_role("article"), "Approve").click()
    expect(bob.get_by_role("article").get_by_text("ann", exact=False).first).to_be_visible()
    assert agent.get(address).json()["status"] == "pending"
    button(bob.get_by_role("article"), "Approve").click()
    ended = agent.get(address, params={"wait": 30}).json()
    assert (ended["status"], ended["approvals"]["given"]) == ("succeeded", ["ann", "Bob-de-Vries"])

    # From another process, and with no reload by hand.
    server.cli("sign-on", "unmap", "finance")
    expect(bob.get_by_role("dialog", name="Your login has ended")).to_be_visible()

    assert server.env["TOOLHUB_OIDC_CLIENT_SECRET"] not in server.output
    issuer = server.env["TOOLHUB_OIDC_ISSUER"]
    for page in (ann, bob):
        page.problems[:] = [each for each in page.problems if not each.startswith(issuer)]


def test_the_hub_starts_and_takes_passwords_while_the_provider_is_down(open_page, start_server):
    env = {"ISSUER": f"http://127.0.0.1:{free_port()}", "CLIENT_ID": "toolhub", "CLIENT_SECRET": "hush"}
    server = start_server(env={f"TOOLHUB_OIDC_{name}": value for name, value in env.items()})
    page = open_page(server, "/login/oidc/", role=None)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.get_by_label("Username").fill(server.user("viewer"))
    page.get_by_label("Password").fill(PASSWORD)
    button(page, "Log in").click()
    expect(page.locator("#connection")).to_have_text("Live")
    page.problems[:] = [each for each in page.problems if "status of 503" not in each]
