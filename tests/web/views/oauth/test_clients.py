"""Clients that register, and those whose id is the address of a document."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.fixtures.oauth import BACK, OAuthClient, register
from tests.support.tls import trusted_tls
from toolhub.builtin import fetching
from toolhub.core import limits
from toolhub.store.models import OAuthClient as ClientRow


def test_registration_takes_what_real_clients_send_and_says_what_it_gave(oauth):
    grants = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"]
    reply = register(grant_types=grants, application_type="native", logo_uri="", scope=None, client_name=None)
    given = reply.json()
    assert (reply.status_code, given["grant_types"], given["client_name"]) == (
        201,
        grants[:2],
        "Unnamed client",
    )
    assert "client_secret" not in given
    assert len(register(client_name="long\n" * 500).json()["client_name"]) <= 40


def test_registration_names_what_it_refuses(oauth, mcp):
    for address in [
        "http://app.test/cb",
        "javascript:alert(1)",
        "data:text/html,x",
        "https://app.test/cb#part",
        "https://app.test\\@elsewhere.test/",
        "https://good.test@elsewhere.test/",
        "https://аpp.test/",  # noqa: RUF001 - a Cyrillic letter
        "https://[/",
        "/back",
        "https://app.test/" + "x" * 1000,
    ]:
        assert register(redirect_uris=[address]).json()["error"] == "invalid_redirect_uri", address
    for changes, cause in [
        ({"redirect_uris": []}, "redirect_uris"),
        ({"redirect_uris": [BACK] * 11}, "redirect_uris"),
        ({"grant_types": ["client_credentials"]}, "a person must agree"),
        ({"token_endpoint_auth_method": "private_key_jwt"}, "client_secret_basic"),
        ({"client_name": 7}, "client_name"),
    ]:
        reply = register(**changes)
        assert (reply.status_code, cause in reply.json()["error_description"]) == (400, True), changes
    for body in (b"{", b"[]", b"\xff", b"[" * 10_000):
        assert mcp.client.post("/oauth/register", content=body).json()["error"] == "invalid_client_metadata"
    for body in (b" " * 20_000, iter([b" " * 10_000] * 2)):
        assert mcp.client.post("/oauth/register", content=body).status_code == 413
    assert not ClientRow.objects.exists()


def test_registration_is_limited_for_each_address_and_for_the_hub(member, monkeypatch, advance):
    used = OAuthClient().connect(member())
    advance(61)
    for name, most in (("REGISTRATIONS_PER_ADDRESS", 2), ("REGISTRATIONS", 3), ("UNUSED_CLIENTS", 3)):
        monkeypatch.setattr(limits, name, most)
    replies = [register(f"192.0.2.{number}") for number in (1, 1, 1, 2, 3)]
    assert [each.status_code for each in replies] == [201, 201, 429, 201, 429]
    assert ("from this address" in replies[2].text, 50 < int(replies[2]["Retry-After"]) <= 60) == (True, True)
    advance(61)
    assert register("192.0.2.1").status_code == 201
    kept = set(ClientRow.objects.values_list("id", flat=True))
    assert (len(kept), used.id in kept, replies[0].json()["client_id"] in kept) == (4, True, False)


class _Document(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.fetches += 1
        body = site.body if isinstance(site.body, bytes) else json.dumps(site.usual | site.body).encode()
        self.send_response(site.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(body)} | site.headers
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Where a client publishes its document. The fence lets the hub through to it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Document) as site:
        site.socket = trusted_tls(tmp_path, monkeypatch).wrap_socket(site.socket, server_side=True)
        site.client = OAuthClient(f"https://127.0.0.1:{site.server_port}/client.json")
        site.usual = {
            "client_id": site.client.id,
            "client_name": "Desk",
            "redirect_uris": ["http://127.0.0.1/back"],
        }
        site.fetches, site.status, site.body, site.headers = 0, 200, {}, {}
        monkeypatch.setenv("TOOLHUB_API_ALLOW", f"127.0.0.1:{site.server_port}")
        fetching._trust.cache_clear()
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        yield site
        site.shutdown()
    fetching._trust.cache_clear()


def test_a_document_is_fetched_for_someone_who_may_connect_and_kept_as_its_site_says(
    site, member, client, reach, advance
):
    ann, desk = member(), site.client
    site.headers = {"Cache-Control": "public, max-age=100", "Content-Type": "text/plain"}
    site.body = {
        "token_endpoint_auth_method": "private_key_jwt",
        "token_endpoint_auth_methods_supported": ["none"],
    }
    desk.ask(client), desk.ask(member("bob", groups=[])), desk.redeem("x")
    assert site.fetches == 0
    assert "is published by <strong>127.0.0.1" in desk.ask(ann).text
    assert (reach(desk.connect(ann)), site.fetches) == (["sell"], 1)
    advance(101)
    site.body, site.headers = {"redirect_uris": ["https://app.test/new"]}, {"Cache-Control": "no-store"}
    assert ["Redirect URI is not supported" in desk.ask(ann).text for _ in range(2)] == [True, True]
    assert (desk.refresh().status_code, site.fetches) == (200, 3)


def test_a_document_that_cannot_be_used_is_refused_with_the_cause(site, member, monkeypatch):
    ann = member()
    for site.status, site.body, site.headers, cause in [
        (200, {"client_id": "https://app.test/other.json"}, {}, "that same address"),
        (200, {"client_name": ""}, {}, "has no"),
        (200, {"redirect_uris": ["javascript:x"]}, {}, "must be an https address"),
        (200, {"token_endpoint_auth_method": "client_secret_post"}, {}, "must allow"),
        (200, {"more": "x" * 20_000}, {}, "larger than 16 KiB"),
        (200, b"<html>", {}, "is not JSON"),
        (200, {}, {"Content-Type": "image/png"}, "neither JSON nor text"),
        (404, {}, {}, "answered 404"),
        (302, {}, {"Location": "/client.json"}, "answered 302"),
    ]:
        site.fetches = 0
        reply = site.client.ask(ann)
        assert (reply.status_code, cause in reply.text, site.fetches) == (400, True, 1), cause
    monkeypatch.delenv("TOOLHUB_API_ALLOW")
    assert "is not a public address" in site.client.ask(ann).text
    assert "does not know the client" in OAuthClient(site.client.id.replace("https", "http")).ask(ann).text
    assert (site.fetches, ClientRow.objects.count()) == (1, 0)
