"""From a client's first 401 to a person's answer."""

from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from tests.support.fixtures.oauth import BACK, HOST, ORIGIN, OAuthClient, answer_of, register
from tests.support.servers import PASSWORD
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.accounts import change_person
from toolhub.store.models import Call, Consent


def test_until_an_admin_turns_it_on_nothing_speaks_of_oauth(hub, mcp, admin):
    assert mcp(None).headers["WWW-Authenticate"] == 'Bearer realm="toolhub"'
    for path in ("/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-authorization-server"):
        assert admin.get(path).status_code == 404
    for reply in (register(), OAuthClient("x").redeem("x"), OAuthClient("x").ask(admin)):
        assert (reply.status_code, "has not turned on" in reply.text) == (404, True)


def test_a_client_with_no_key_finds_the_way_from_the_401(oauth, mcp, client):
    address = f"{ORIGIN}/.well-known/oauth-protected-resource/mcp"
    assert mcp(None).headers["WWW-Authenticate"] == f'Bearer realm="toolhub", resource_metadata="{address}"'
    assert f'error="invalid_token", resource_metadata="{address}"' in mcp("x").headers["WWW-Authenticate"]
    resource = client.get(address, headers=HOST).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{ORIGIN}/mcp", [ORIGIN])
    server = client.get("/.well-known/oauth-authorization-server", headers=HOST)
    assert (server.json()["issuer"], server.json()["code_challenge_methods_supported"]) == (ORIGIN, ["S256"])
    for reply in (server, client.options("/oauth/token"), client.options("/oauth/register")):
        assert (reply.status_code < 300, reply["Access-Control-Allow-Origin"]) == (True, "*")


def test_a_person_logs_in_sees_who_asks_and_for_what_and_their_calls_are_verified(member, mcp, reach):
    member("ann", "viewer")
    desk, browser = OAuthClient(client_name="<b>Desk</b>\u202e"), Client(enforce_csrf_checks=False)
    to_login = desk.ask(browser).url
    assert "A client asks to connect" in browser.get(to_login).text
    assert browser.post(to_login, {"username": "ann", "password": PASSWORD}).url == desk.address()
    page = desk.ask(browser).text
    assert "&lt;b&gt;Desk&lt; b&gt;</bdi> asks to call tools as you" in page
    assert all(
        words in page for words in ("127.0.0.1", "nobody has checked", '"mail" checked', '"shop" checked')
    )
    assert "bank" not in page

    told = answer_of(desk.answer(browser))
    assert (told["state"], told["iss"]) == ("s t", ORIGIN)
    assert desk.redeem(told["code"])["Cache-Control"].count("no-store")
    assert reach(desk) == ["sell"]
    token = desk.tokens["access_token"]
    assert not mcp(token, "tools/call", name="sell", _meta={"toolhub/user": "bob"}).json()["result"][
        "isError"
    ]
    mcp(token, "tools/call", name="send")
    calls = Call.objects.order_by("id").values_list("status", "caller", "user", "user_id")
    who = ("ann via <b>Desk< b>", "ann", f"user:{browser.session['_auth_user_id']}")
    assert list(calls) == [("succeeded", *who), ("refused", *who)]


def test_deny_tells_the_client_and_leaves_nothing(member):
    told = answer_of(OAuthClient().answer(member(), {"answer": "deny"}))
    assert (told["error"], told["state"], told["iss"]) == ("access_denied", "s t", ORIGIN)
    assert ("code" in told, Consent.objects.count()) == (False, 0)


def test_another_site_can_neither_post_the_answer_nor_frame_the_page(member):
    ann, desk, forger = member(), OAuthClient(), Client(enforce_csrf_checks=True)
    forger.cookies = ann.cookies
    assert (desk.answer(forger).status_code, Consent.objects.count()) == (403, 0)
    assert "frame-ancestors 'none'" in desk.ask(ann)["Content-Security-Policy"]


def test_someone_who_may_not_connect_is_told_why_whatever_their_role(hub, member):
    desk, boss, ann = OAuthClient(), member("boss", "admin", groups=[]), member()
    change_person(hub.database, SYSTEM, ann.user.pk, namespaces=["bank"])
    for person, cause in ((boss, "is in no group that may connect"), (ann, "is limited to namespaces that")):
        for reply in (desk.ask(person), desk.answer(person)):
            assert (reply.status_code, cause in reply.text, "shop" in reply.text) == (403, True, False)
    assert not Consent.objects.exists()


def test_nobody_grants_more_than_their_groups_give_now(member, oauth, reach):
    ann, desk = member(), OAuthClient()
    for form in ({"namespace": ["shop", "bank"]}, {"reach": "all"}):
        assert "may connect to have changed" in desk.answer(ann, form).text
    assert "Choose at least one" in desk.answer(ann, {"namespace": []}).text
    code = desk.code(ann)
    oauth(groups={"staff": ["mail"]})
    assert desk.redeem(code).json()["error"] == "invalid_grant"
    oauth(groups={"*": None})
    assert reach(desk.connect(ann, {"reach": "all"})) == ["pay", "sell", "send"]


def test_a_faulty_request_sends_nobody_anywhere_by_itself(member):
    ann, desk = member(), OAuthClient()
    for changes, cause, error in [
        ({"client_id": "unknown"}, "does not know the client", None),
        ({"client_id": None}, "does not know the client", None),
        ({"redirect_uri": "http://127.0.0.1:4000/other"}, "Redirect URI is not supported", None),
        (
            {"redirect_uri": "http://127.0.0.1:4000@elsewhere.test/back"},
            "Redirect URI is not supported",
            None,
        ),
        ({"redirect_uri": [BACK, "https://elsewhere.test/"]}, "Multiple", None),
        ({"code_challenge": None, "code_challenge_method": None}, "code_challenge", "invalid_request"),
        ({"code_challenge_method": "plain"}, "code_challenge_method", "invalid_request"),
        ({"code_challenge_method": None}, "code_challenge_method", "invalid_request"),
        ({"response_type": "token"}, "response_type", "unsupported_response_type"),
        ({"resource": "https://elsewhere.test/mcp"}, f"only for {ORIGIN}/mcp", "invalid_target"),
        ({"resource": f"{ORIGIN}/api/v1"}, f"only for {ORIGIN}/mcp", "invalid_target"),
        ({"scope": "x" * 2000}, "scope", "invalid_scope"),
    ]:
        for reply in (desk.ask(ann, **changes), desk.answer(ann, **changes)):
            assert (reply.status_code, cause in reply.text) == (400, True), changes
            assert parse_qs(urlsplit(reply.context["back"]).query).get("error") == (error and [error])
    assert not Consent.objects.exists()


def test_requests_as_real_clients_send_them_work(member, reach):
    ann, desk = member(), OAuthClient()
    for changes in [
        {"resource": None},
        {"resource": "HTTP://LOCALHOST:80/mcp/"},
        {"resource": ORIGIN},
        {"scope": "offline_access anything", "prompt": "consent", "state": None},
    ]:
        assert reach(desk.connect(ann, **changes)) == ["sell"]
    assert desk.refresh(scope="anything", resource=f"{ORIGIN}/mcp").status_code == 200
    for back in (None, "http://127.0.0.1:51234/back"):
        assert desk.redeem(desk.code(ann, redirect_uri=back), redirect_uri=back).status_code == 200


@pytest.mark.parametrize(
    "back", ["cursor://anysphere.cursor-mcp/oauth/callback", "https://app.test/cb?tenant=1"]
)
def test_the_answer_goes_to_an_editor_or_a_site(member, back):
    reply = OAuthClient(redirect_uris=[back]).answer(member(), redirect_uri=back)
    assert (reply["Location"].startswith(back), "code" in answer_of(reply)) == (True, True)


def test_someone_with_no_role_signs_on_connects_and_sees_only_their_account(hub, oauth, sign_on, mcp, api):
    desk = OAuthClient()
    assert "None of your groups may connect a client" in sign_on("bob", groups=["choir"]).reply.text
    ann = sign_on("ann", groups=["staff"])
    assert ann.reply.url == "/account/"
    desk.connect(ann)
    assert "Desk" in ann.get("/account/").text
    assert [ann.get(path).status_code for path in ("/", "/tools/", "/keys/", "/calls/")] == [403] * 4

    rule = {"effect": "deny", "tool": "sell", "test": '"staff" in groups', "reason": "Not staff"}
    assert api().post("/api/v1/rules", json=rule).status_code == 201
    assert "Not staff" in mcp(desk.tokens["access_token"], "tools/call", name="sell").text
