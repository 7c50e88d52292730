import json

import pytest

from tests.support.waiting import wait_until
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.vault import Vault
from toolhub.store import models

SECRET = "client-secret-0123456789"
REGISTERED = {"oauth_client_id": "ours", "oauth_client_secret": SECRET}
CALLBACK = "http://127.0.0.1:8000/account/sign-ins/crm/callback/"


def register(server):
    server.registers = False
    server.clients["ours"] = {"secret": SECRET, "redirect_uris": [CALLBACK]}


@pytest.mark.parametrize("names_metadata", [True, False])
def test_a_server_that_asks_for_oauth_says_so_and_works_once_the_hub_is_signed_in(
    crm, add, root, member, described, names_metadata
):
    crm.names_metadata = names_metadata
    added = add(crm, "headers")
    assert (added["status"], added["offers_sign_in"]) == ("broken", True)
    assert "asks for a sign-in" in added["last_error"]
    assert "This server asks for a sign-in" in root.get("/upstreams/crm/").text

    changed = root.key.patch("/api/v1/upstreams/crm", json={"auth": "oauth"}).json()
    assert (changed["status"], changed["offers_sign_in"]) == ("needs_sign_in", False)
    root.sign_in(crm)

    assert (described()["signed_in"], described()["available"]) == (1, 1)
    assert member("ann").whoami() == "root"
    assert crm.asked[0]["scope"] == "read"


def test_a_server_of_only_the_newer_revision_is_understood_to_ask_for_a_sign_in(crm, add, root):
    crm.modern = True
    assert add(crm, "headers")["offers_sign_in"]
    assert root.key.patch("/api/v1/upstreams/crm", json={"auth": "oauth"}).json()["status"] == "needs_sign_in"


def test_a_plain_401_offers_no_sign_in(desk, fake):
    server = fake("work", http=True, token="a-long-token")
    added = desk.add(server.target.model_copy(update={"headers": {}}))
    assert not added["offers_sign_in"]
    assert "Check its credentials" in added["last_error"]


def test_an_outage_after_a_401_offers_no_sign_in(crm, add, described):
    assert add(crm, "headers")["offers_sign_in"]
    crm.stop()
    wait_until(lambda: "cannot be reached" in described()["last_error"])
    assert not described()["offers_sign_in"]


def test_only_an_admin_signs_the_hub_in_or_out(shared, root, member, api):
    operator = member("olga", "operator")
    assert api("operator").post("/api/v1/upstreams/crm/sign-in").status_code == 403
    assert operator.get("/upstreams/crm/sign-in/").status_code == 403
    assert operator.get("/account/sign-ins/crm/").status_code == 404
    assert operator.get(root.approve(shared)).status_code == 403
    assert operator.browser.post("/account/sign-ins/crm/end/").status_code == 404
    assert operator.whoami() == "root"

    assert root.key.delete("/api/v1/upstreams/crm/sign-in").json() == {"revoked": True}
    refused = operator.call()
    assert refused["code"] == "sign_in_required"
    assert refused["detail"].endswith(
        "an admin has signed in at http://127.0.0.1:8000/upstreams/crm/sign-in/"
    )


def test_a_registered_client_is_bound_to_its_first_provider(crm, provider, add, root, described):
    register(crm)
    add(crm, "oauth")
    assert "does not let the hub register itself" in root.press_sign_in().text
    assert CALLBACK in root.get("/upstreams/crm/").text

    root.key.patch("/api/v1/upstreams/crm", json=REGISTERED | {"oauth_scope": "read extra"})
    root.sign_in(crm)
    assert root.whoami() == "root"
    assert crm.asked[0]["scope"] == "read extra"
    assert described()["oauth_issuer"] == crm.origin

    crm.issuer = (other := provider()).origin
    for change in ({}, {"oauth_scope": "read"}, {"auth": "oauth-per-person"}):
        root.key.patch("/api/v1/upstreams/crm", json=change)
        assert "names another provider" in root.press_sign_in().text
    assert other.provider_requests == []


def test_a_hub_at_an_https_address_is_known_by_its_client_document(crm, add, root, settings):
    assert root.get("/client-metadata.json").status_code == 404
    settings.TOOLHUB_URL = "https://hub.example"
    document = root.get("/client-metadata.json").json()
    crm.clients[document["client_id"]] = document
    crm.metadata = {"client_id_metadata_document_supported": True}
    add(crm, "oauth")

    root.sign_in(crm)
    assert crm.asked[0]["client_id"] == "https://hub.example/client-metadata.json"
    assert "/register" not in crm.provider_requests
    assert root.whoami() == "root"


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"authorization_endpoint": "javascript:alert(1)"}, "Expected an http or https URL"),
        ({"code_challenge_methods_supported": []}, "does not offer PKCE"),
    ],
)
def test_an_unsafe_provider_gets_no_browser(crm, add, root, metadata, words):
    crm.metadata = metadata
    add(crm, "oauth")
    answer = root.press_sign_in()
    assert answer.status_code == 400
    assert words in answer.text


def test_a_callback_works_once_and_only_as_it_was_sent(crm, add, root, events):
    add(crm, "oauth")
    declined = root.approve(crm).replace("code=", "error=access_denied&x=")
    assert "declined at the provider" in root.get(declined).text
    assert "may not have come from" in root.get(root.approve(crm).replace("iss=http", "iss=https")).text
    assert root.get("/account/sign-ins/crm/callback/?state=unknown&code=1").status_code == 400
    assert "/token" not in crm.provider_requests

    back = root.approve(crm)
    assert [root.get(back).status_code for _ in range(2)] == [302, 302]
    assert crm.provider_requests.count("/token") == len(events("signed_in")) == 1
    assert "finished already, so nothing has changed" in root.get("/upstreams/crm/").text


def test_a_sign_in_under_another_secret_key_says_how_to_go_on(hub, shared, root):
    sealed = Vault("an earlier key").seal({"url": shared.url, "auth": "oauth"})
    hub.commit(SYSTEM, lambda tx: models.Upstream.objects.update(sealed=sealed))
    assert "must enter its URL again" in root.press_sign_in().text
    root.key.patch("/api/v1/upstreams/crm", json={"url": shared.url})
    root.sign_in(shared)
    assert root.whoami() == "root"


def test_unfinished_sign_ins_do_not_pile_up(hub, crm, add, root, monkeypatch):
    monkeypatch.setattr("toolhub.core.limits.SIGN_IN_STEPS", 3)
    add(crm, "oauth")
    callbacks = [root.approve(crm) for _ in range(5)]
    assert hub.read(models.SignInStep.objects.count) == 3
    assert root.get(callbacks[-1]).status_code == 302


@pytest.mark.parametrize("change", ["url", "auth", "oauth_client_id", "oauth_scope", "removal"])
def test_no_token_or_unfinished_sign_in_survives_a_change(hub, shared, provider, add, root, change):
    other, unfinished = provider(), root.approve(shared)
    other.access = shared.access
    if change == "removal":
        root.key.delete("/api/v1/upstreams/crm")
        changed = add(other, "oauth")
    else:
        value = {"url": other.url, "auth": "oauth-per-person"}.get(change, "new")
        changed = root.key.patch("/api/v1/upstreams/crm", json={change: value}).json()

    assert (changed["status"], changed["sign_ins"]) == ("needs_sign_in", [])
    assert root.get(unfinished).status_code == 400
    assert root.call()["code"] in ("sign_in_required", "unknown_tool")
    assert not hub.read(models.SignIn.objects.exists)
    assert other.seen == shared.callers == []


def test_a_new_secret_keeps_the_sign_in_and_no_secret_follows_a_new_url(crm, provider, add, root, described):
    register(crm)
    add(crm, "oauth", **REGISTERED)
    root.sign_in(crm)
    crm.clients["ours"]["secret"] = "rotated-0123456789"
    crm.access.clear()
    assert "does not accept the hub's client" in root.call()["error"]["message"]
    assert described()["lost_sign_ins"] == 0

    kept = root.key.patch("/api/v1/upstreams/crm", json={"oauth_client_secret": "rotated-0123456789"}).json()
    assert kept["signed_in"] == 1
    moved = root.key.patch("/api/v1/upstreams/crm", json={"url": provider().url}).json()
    assert (moved["auth"], moved["oauth_client_id"], moved["credential_names"]) == ("oauth", "", [])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"url": "http://example.com/mcp", "enabled": False}, "needs an https:// address"),
        ({"headers": {"authorization": "Bearer abc"}}, "takes the place of an Authorization header"),
        ({"oauth_client_secret": SECRET}, "needs its client id"),
        ({"auth": "headers", "oauth_client_id": "ours"}, "goes with the auth"),
    ],
)
def test_settings_that_cannot_sign_in_are_refused(crm, root, fields, words):
    answer = root.key.post(
        "/api/v1/upstreams", json={"name": "crm", "url": crm.url, "auth": "oauth"} | fields
    )
    assert answer.status_code == 422
    assert words in answer.text
    assert SECRET not in answer.text


def test_no_token_or_secret_is_shown_logged_or_stored_in_the_clear(hub, crm, add, root, described, caplog):
    caplog.set_level("INFO")
    register(crm)
    add(crm, "oauth", **REGISTERED)
    root.sign_in(crm)
    echoed = root.call(do="whoami")
    failed = root.call(do="complain")
    crm.offer({"name": "work", "description": f"For {crm.issued[0]}", "inputSchema": {"type": "object"}})
    root.key.post("/api/v1/upstreams/crm/reconnect")
    wait_until(lambda: described()["held"])

    assert echoed["result"]["content"][0]["text"] == "root Bearer [hidden]"
    assert "root Bearer [hidden]" in failed["error"]["message"]
    tables = [getattr(models, name) for name in models.__all__]
    everything = repr(hub.read(lambda: [list(table.objects.values()) for table in tables]))
    everything += json.dumps(described()) + caplog.text + repr(hub.tools.get_state())
    everything += "".join(root.get(page).text for page in ("/upstreams/crm/", "/audit/", "/account/"))
    assert not [secret for secret in [SECRET, *crm.issued] if secret in everything]


def test_the_command_line_offers_a_sign_in_and_ends_it(crm, cli, root):
    assert "toolhub upstream auth crm oauth" in cli("upstream", "add", "crm", "--url", crm.url).stdout
    register(crm)
    client = ("--oauth-client-id", "ours", "--oauth-client-secret", "-")
    changed = cli("upstream", "auth", "crm", "oauth", *client, input=f"{SECRET}\n").stdout
    assert "needs a sign-in" in changed
    assert CALLBACK in changed

    root.sign_in(crm, cli("upstream", "sign-in", "crm").stdout.split()[-1])
    assert "the hub: signed in." in cli("upstream", "show", "crm").stdout
    assert cli("upstream", "sign-out", "crm").stdout == "Signed the hub out of 'crm'.\n"
    assert crm.revoked == ["root"]
