"""Codes and tokens: spent once, bound to this hub, and never stored."""

import base64
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from tests.support.fixtures.oauth import OAuthClient
from toolhub.core.redaction.keys import keys
from toolhub.store import models


def error(reply):
    return reply.status_code, reply.json().get("error")


def test_a_code_needs_its_client_verifier_address_and_resource_and_is_not_spent_by_a_miss(member, advance):
    ann, desk = member(), OAuthClient()
    code = desk.code(ann)
    for changes, expected in [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"code_verifier": None}, "invalid_request"),
        ({"redirect_uri": "http://127.0.0.1:4001/back"}, "invalid_grant"),
        ({"client_id": OAuthClient().id}, "invalid_grant"),
        ({"client_id": "unknown\0"}, "invalid_client"),
        ({"resource": "https://elsewhere.test/mcp"}, "invalid_target"),
        ({"resource": "http://xn--a/mcp"}, "invalid_target"),
        ({"grant_type": "pässword"}, "unsupported_grant_type"),
        ({"grant_type": None}, "invalid_request"),
    ]:
        assert error(desk.redeem(code, **changes))[1] == expected, changes
    assert error(desk.refresh(code.replace("thc_", "thr_"))) == (400, "invalid_grant")
    assert (desk.redeem(code).status_code, error(desk.redeem(code))) == (200, (400, "invalid_grant"))
    late = desk.code(ann)
    advance(301)
    assert error(desk.redeem(late)) == (400, "invalid_grant")


def test_a_client_with_a_secret_must_show_it_in_either_place(member):
    ann, desk = member(), OAuthClient(token_endpoint_auth_method=None)
    code, secret = desk.code(ann), desk.given["client_secret"]
    for wrong in (None, "wrong"):
        assert error(desk.redeem(code, client_secret=wrong)) == (401, "invalid_client")
    basic = {"Authorization": "Basic " + base64.b64encode(f"{desk.id}:{secret}".encode()).decode()}
    assert desk.redeem(code, client_id=None, client_secret=None, headers=basic).status_code == 200
    assert desk.refresh().status_code == 200


def test_a_token_ends_after_an_hour_and_a_refresh_goes_on_until_the_grant_ends(hub, member, reach, advance):
    desk = OAuthClient().connect(member())
    first, revision = desk.tokens, hub.refresh().revision
    advance(3601)
    assert reach(desk) == "This token has expired."
    assert desk.refresh().json()["refresh_token"] != first["refresh_token"]
    assert (reach(desk), hub.refresh().revision) == (["sell"], revision)  # no process reads anything again
    advance(30 * 86_400 - 3601 - 600)
    assert 500 < desk.refresh().json()["expires_in"] <= 600
    advance(601)
    assert (reach(desk), error(desk.refresh())) == ("This token has expired.", (400, "invalid_grant"))


def test_a_refresh_may_name_any_scope(member):
    assert OAuthClient().connect(member()).refresh(scope="offline_access").status_code == 200


def test_of_refreshes_at_once_one_wins_and_the_grant_lives(member, reach):
    desk = OAuthClient().connect(member())
    old = desk.tokens["refresh_token"]

    def refresh(_):
        try:
            return desk.refresh(old).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(refresh, range(4))) == [200, 400, 400, 400]
    assert (reach(desk), desk.refresh().status_code) == (["sell"], 200)


def test_a_spent_code_or_refresh_token_that_comes_later_ends_the_grant(member, reach, advance, read):
    ann, desk, other = member(), OAuthClient(), OAuthClient()
    other.redeem(code := other.code(ann))
    stolen = desk.connect(ann).tokens["refresh_token"]
    desk.refresh()
    advance(61)
    assert error(other.refresh(stolen)) == (400, "invalid_grant")  # not its own, so it ends nothing
    assert reach(desk) == ["sell"]
    for client, replay in ((desk, desk.refresh(stolen)), (other, other.redeem(code))):
        assert error(replay) == error(client.refresh()) == (400, "invalid_grant")
        assert "revoked" in reach(client)
    assert "was used twice, so it may have been stolen" in read("/audit/")


def test_a_token_is_good_only_at_this_hubs_mcp(member, mcp, api, settings, reach):
    desk, key = OAuthClient().connect(member()), api("agent").headers["Authorization"].split()[1]
    token = desk.tokens["access_token"]
    rest = mcp.client.get("/api/v1/tools", headers={"Authorization": f"Bearer {token}"})
    assert (rest.status_code, "good only at /mcp" in rest.text) == (401, True)
    key_hash, expiry, signature = token.removeprefix("tha_").split(".", 2)
    refresh = desk.tokens["refresh_token"]
    for wrong in (
        f"tha_{key_hash}.{int(expiry) + 1}.{signature}",
        key_hash,
        refresh,
        "tha_" + refresh[4:],
        "tha_",
    ):
        assert mcp(wrong).status_code == 401, wrong
    settings.TOOLHUB_URL = "https://copy.test"
    assert reach(desk) == "This token was not issued for this hub."
    assert (error(desk.refresh()), mcp(key).status_code) == ((400, "invalid_grant"), 200)


def test_a_client_revokes_only_its_own_grant_with_either_token(member, reach):
    ann, stranger = member(), OAuthClient()
    for kind in ("access_token", "refresh_token"):
        desk = OAuthClient().connect(ann)
        stranger.post("/oauth/revoke", token=desk.tokens[kind])
        assert (desk.post("/oauth/revoke", token="unknown").status_code, reach(desk)) == (200, ["sell"])
        for _ in range(2):
            assert desk.post("/oauth/revoke", token=desk.tokens[kind]).status_code == 200
        assert ("revoked" in reach(desk), error(desk.refresh())) == (True, (400, "invalid_grant"))


def test_no_secret_is_stored_and_redaction_knows_the_tokens(member):
    desk = OAuthClient(token_endpoint_auth_method="client_secret_post")
    desk.redeem(code := desk.code(member()))
    tokens = [code, desk.tokens["access_token"], desk.tokens["refresh_token"]]
    tables = (models.ApiKey, models.Consent, models.OAuthClient, models.Event)
    stored = str([list(table.objects.values()) for table in tables])
    assert [each for each in (*tokens, desk.given["client_secret"]) if each[-40:] in stored] == []
    assert [list(keys(token)) for token in tokens] == [[(0, len(token))] for token in tokens]
