"""Logging in through a real provider."""

import base64
import hashlib
import logging
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone
from werkzeug import Response

from tests.support.identity_providers import DISCOVERY, TOKEN, USERINFO
from tests.support.pages import text_of
from tests.support.servers import PASSWORD, free_port
from toolhub.core import limits
from toolhub.store.models import Event
from toolhub.web.live.logins import ended, login_of
from toolhub.web.setup import setup_path


@pytest.fixture(autouse=True)
def _mapping(map_groups):
    map_groups(staff="viewer", finance="approver", platform="admin")


def is_in(client):
    return client.get("/tools/").status_code == 200


def refusal(client):
    assert client.reply.status_code in (400, 403, 503)
    assert client.get("/tools/").url.startswith("/login/")
    return text_of(client.reply, "refusal")


def asked(client):
    return dict(parse_qsl(urlsplit(client.get("/login/oidc/").url).query))


def events(name):
    return list(Event.objects.filter(name=name).order_by("revision").values_list("kind", "before", "after"))


def test_when_it_is_off_nothing_offers_it(client):
    assert "single sign-on" not in client.get("/login/").text
    assert [client.get(path).status_code for path in ("/login/oidc/", "/login/oidc/callback/")] == [404, 404]


def test_the_login_page_links_to_it_at_the_public_address_and_asks_the_provider_nothing(
    client, provider, settings
):
    provider.requests.clear()
    assert 'href="/login/oidc/?next=%2Fcalls%2F%3Fa%3D1"' in client.get("/login/?next=/calls/?a=1").text
    settings.TOOLHUB_URL = "https://tools.example.com"
    assert 'href="https://tools.example.com/login/oidc/"' in client.get("/login/").text
    assert provider.requests == []
    assert asked(client)["redirect_uri"] == "https://tools.example.com/login/oidc/callback/"


def test_a_person_gets_the_highest_role_of_their_groups(sign_on, person):
    ann = sign_on(groups=["staff", "finance", "choir"])
    assert (ann.reply.url, is_in(ann)) == ("/", True)
    assert (person("ann").role, person("ann").groups) == ("approver", {"staff", "finance", "choir"})
    assert not User.objects.get().has_usable_password()


def test_the_code_is_bound_to_the_browser_by_pkce(provider, client):
    provider.set_person("ann", groups="staff")
    address = client.get("/login/oidc/").url
    client.get(provider.answer(address, sub="ann"))
    sent = dict(parse_qsl(urlsplit(address).query))
    digest = hashlib.sha256(dict(provider.requests)[TOKEN]["code_verifier"].encode()).digest()
    assert sent["code_challenge"] == base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert (sent["code_challenge_method"], sent["response_type"], is_in(client)) == ("S256", "code", True)


@pytest.mark.parametrize(
    ("offered", "scope"),
    [
        (None, "openid profile email"),
        (["openid", "email", "phone"], "openid email"),
        (["openid", "profile", "email", "groups"], "openid profile email groups"),
    ],
)
def test_it_asks_only_for_scopes_that_the_provider_lists(provider, client, offered, scope):
    provider.changes[DISCOVERY] = {"scopes_supported": offered}
    assert asked(client)["scope"] == scope


def test_a_provider_may_want_the_secret_in_the_form(provider, settings, sign_on):
    for name, value in provider.register("http://testserver", "client_secret_post").items():
        setattr(settings, name, value)
    provider.changes[DISCOVERY] = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    assert is_in(sign_on(groups=["staff"]))


def test_only_a_safe_next_is_followed(sign_on):
    def arrives_at(onward):
        return sign_on(start=f"/login/oidc/?next={onward}", groups=["staff"]).reply.url

    assert arrives_at("/calls/%3Fstatus%3Dfailed") == "/calls/?status=failed"
    for unsafe in ("https://elsewhere.example/", "//elsewhere.example", "/a%0d%0ab", "/" + "x" * 3000):
        assert arrives_at(unsafe) == "/"


def test_a_person_is_their_subject_and_keeps_their_first_name(sign_on, provider, settings):
    sign_on("s-1", preferred_username="Ann O'Neil (Finance)", groups=["staff"])
    settings.TOOLHUB_OIDC_ISSUER += "/"
    assert is_in(sign_on("s-1", preferred_username="ann.smith", groups=["staff"]))
    assert [(user.username, user.person.issuer) for user in User.objects.all()] == [
        ("Ann-ONeil-Finance", provider.issuer)
    ]


def test_a_name_that_someone_has_lets_nobody_in(sign_on, visitor):
    visitor("admin", "Zoë")
    sign_on("s-1", preferred_username="ann", groups=["staff"])
    local = refusal(sign_on("s-2", preferred_username="ZOË", groups=["platform"]))
    assert "'Zoë' already belongs to a person who logs in with a password" in local
    other = refusal(sign_on("s-3", preferred_username="Ann", groups=["platform"]))
    assert "'ann' already belongs to another single sign-on account" in other
    assert User.objects.count() == 2


def test_groups_are_replaced_at_each_login_and_only_a_change_is_recorded(sign_on, person):
    for groups in (["finance", "staff"], ["staff", "finance", "staff"], "staff"):
        assert is_in(sign_on(groups=groups))
    assert person("ann").role == "viewer"
    assert events("ann")[1:] == [
        (
            "person:changed",
            {"role": "approver", "provider_groups": ["finance", "staff"]},
            {"role": "viewer", "provider_groups": ["staff"]},
        )
    ]


def test_someone_in_no_mapped_group_is_recorded_and_told_what_to_ask_for(sign_on, map_groups):
    told = refusal(sign_on(groups=["<b>choir</b>", *(f"team-{n:03}" for n in range(500))]))
    assert "none of your groups has a role in Toolhub: <b>choir</b>, team-000" in told
    assert "and 481 more. Ask an admin to give one of them a role" in told
    assert {"name": "team-499", "role": None, "people": ["ann"]} in map_groups()["groups"]
    assert "you are in no group" in refusal(sign_on(groups=[]))


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({}, "sent no claim 'groups'"),
        ({"_claim_names": {"groups": "src1"}}, "too many groups"),
        ({"groups": {"platform": True}}, "not a list of group names"),
    ],
)
def test_groups_that_cannot_be_read_let_nobody_in_and_end_the_old_ones(sign_on, person, claims, cause):
    earlier = sign_on(groups=["platform"])
    assert cause in refusal(sign_on(**claims))
    assert (is_in(earlier), person("ann").role) == (False, None)
    assert cause in refusal(sign_on("stranger", **claims))
    assert person("stranger") is None


def test_groups_that_an_admin_gave_count_but_do_not_make_up_for_the_claim(sign_on, api, person):
    sign_on(groups=["choir"])
    assert api("admin").patch("/api/v1/people/ann", json={"groups": ["finance"]}).status_code == 200
    assert (is_in(sign_on(groups=[])), person("ann").role) == (True, "approver")
    assert "sent no claim" in refusal(sign_on())


def test_a_suspended_person_stays_out(sign_on, api):
    earlier = sign_on(groups=["staff"])
    assert api("admin").patch("/api/v1/people/ann", json={"active": False}).status_code == 200
    assert "'ann' has been suspended" in refusal(sign_on(groups=["platform"]))
    assert not is_in(earlier)


def test_userinfo_supplies_what_the_id_token_lacks_if_it_is_about_the_same_person(sign_on, provider, person):
    provider.id_token = {"groups": None, "preferred_username": None}
    assert is_in(sign_on("s-1", preferred_username="ann", groups=["finance"]))
    provider.changes[USERINFO] = {"sub": "s-2"}
    assert "userinfo is about someone else" in refusal(sign_on("s-1", groups=["platform"]))
    provider.changes[USERINFO] = lambda: Response(status=502)
    assert "HTTP 502" in refusal(sign_on("s-1", groups=["platform"]))
    assert person("ann").groups == {"finance"}


def test_another_claim_can_name_the_groups(sign_on, settings, map_groups):
    settings.TOOLHUB_OIDC_GROUPS_CLAIM = "realm_access.roles"
    map_groups(**{"/finance/leads": "operator"})
    assert is_in(sign_on(realm_access={"roles": ["/finance/leads"]}))
    assert "no claim 'realm_access.roles'" in refusal(sign_on(groups=["staff"]))


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"iss": "https://elsewhere.example"}, "wrong issuer"),
        ({"aud": "another-program"}, "wrong audience"),
        ({"nonce": "of another login"}, "wrong nonce"),
        ({"nonce": None}, "wrong nonce"),
        ({"exp": 1000}, "has expired"),
        ({"sub": None}, "'sub'"),
    ],
)
def test_an_id_token_that_is_not_for_this_login_is_refused(sign_on, provider, claims, cause):
    provider.id_token = claims
    assert cause in refusal(sign_on(groups=["staff"]))
    assert not User.objects.exists()


def test_a_new_signing_key_works_once_it_is_published(sign_on, provider):
    assert is_in(sign_on(groups=["staff"]))
    provider.key = provider.new_key()
    assert "not signed with a key that it publishes" in refusal(sign_on(groups=["staff"]))
    provider.published_key = provider.key
    assert is_in(sign_on(groups=["staff"]))


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        (DISCOVERY, {"issuer": "https://other.example"}, "calls itself 'https://other.example'. Ask"),
        (DISCOVERY, lambda: Response(status=404), "check TOOLHUB_OIDC_ISSUER"),
        (DISCOVERY, lambda: Response("<h1>Welcome</h1>"), "no OpenID Connect answer"),
        (DISCOVERY, lambda: Response("[]"), "no OpenID Connect answer"),
        (DISCOVERY, {"jwks_uri": None}, "no https jwks_uri"),
        (TOKEN, lambda: Response(status=503), "HTTP 503 when asking for a token. Try again later"),
        (TOKEN, lambda: Response('{"error": "invalid_scope"}', 400), "(invalid_scope)"),
        (TOKEN, {"id_token": None}, "sent no ID token"),
        ("/jwks", lambda: Response("{}"), "no OpenID Connect answer when checking the ID token"),
    ],
)
def test_a_provider_that_answers_badly_is_named(sign_on, provider, path, change, cause):
    provider.changes[path] = change
    assert cause in refusal(sign_on(groups=["staff"]))


def test_a_provider_that_is_down_is_named_and_passwords_still_work(sign_on, settings, visitor):
    settings.TOOLHUB_OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    client = sign_on(start="/login/oidc/?next=/calls/")
    assert f"{settings.TOOLHUB_OIDC_ISSUER} cannot be reached" in refusal(client)
    assert 'action="/login/"' in client.reply.text
    assert 'name="next" value="/calls/"' in client.reply.text
    client.post("/login/", {"username": visitor().user.username, "password": PASSWORD})
    assert is_in(client)


def test_a_provider_that_hangs_is_given_up_on(sign_on, provider, monkeypatch):
    monkeypatch.setattr(limits, "PROVIDER_SECONDS", 0.1)
    released = threading.Event()
    provider.changes[DISCOVERY] = lambda: released.wait(60) and Response()
    try:
        assert "did not answer in time" in refusal(sign_on())
    finally:
        released.set()


def test_a_wrong_secret_is_named(sign_on, settings):
    settings.TOOLHUB_OIDC_CLIENT_SECRET = "not the one"
    assert "refused Toolhub's client id or secret" in refusal(sign_on(groups=["staff"]))


def test_a_refusal_at_the_provider_is_passed_on(provider, client):
    state = asked(client)["state"]
    words = {"error": "access_denied", "error_description": "<i>Not assigned</i>"}
    client.reply = client.get("/login/oidc/callback/", words | {"state": state})
    assert "refused the login (access_denied: <i>Not assigned</i>)" in refusal(client)
    client.reply = client.get("/login/oidc/callback/", words | {"state": "unknown"})
    assert "assigned" not in refusal(client)
    client.reply = client.get("/login/oidc/callback/", {"state": asked(client)["state"]})
    assert "without a code" in refusal(client)


def test_a_callback_works_once_and_only_in_the_browser_that_began(provider, client):
    provider.set_person("ann", groups=["staff"])
    back, other = provider.answer(client.get("/login/oidc/").url, sub="ann"), Client()
    other.reply = other.get(back)
    assert "began in another browser" in refusal(other)
    other.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
    assert client.get(back).status_code == 302
    assert "used already" in text_of(client.get(back), "refusal")
    assert is_in(client)
    other.reply = other.get(back)
    assert "has expired, or was used" in refusal(other)


def test_a_login_left_at_the_provider_goes_stale(provider, client, monkeypatch):
    provider.set_person("ann", groups=["staff"])
    back, later = provider.answer(client.get("/login/oidc/").url, sub="ann"), time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    client.reply = client.get(back)
    assert "took too long" in refusal(client)


def test_several_tabs_can_be_at_the_provider_and_abandoned_ones_do_not_pile_up(provider, client):
    provider.set_person("ann", groups=["staff"])
    for _ in range(6):
        client.get("/login/oidc/")
    assert sum(bool(cookie.value) for cookie in client.cookies.values()) <= 4
    client.cookies.clear()
    tabs = [client.get(f"/login/oidc/?next=/{tab}/").url for tab in range(2)]
    assert [client.get(provider.answer(tab, sub="ann")).url for tab in tabs] == ["/0/", "/1/"]


def test_first_logins_at_once_make_one_person(provider):
    provider.set_person("ann", groups=["staff"])
    clients = [Client() for _ in range(4)]
    backs = [provider.answer(client.get("/login/oidc/").url, sub="ann") for client in clients]

    def come_back(client, back):
        try:
            return client.get(back).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(come_back, clients, backs)) == [302] * 4
    assert (User.objects.count(), len(events("ann"))) == (1, 1)


def test_a_login_ends_after_twelve_hours_however_the_session_is_used(sign_on, monkeypatch):
    ann = sign_on(groups=["platform"])
    began, socket = timezone.now(), login_of(ann.session.session_key, User.objects.get())
    monkeypatch.setattr(timezone, "now", lambda: began + timedelta(hours=11, minutes=59))
    ann.session.save()
    assert (is_in(ann), ann.get("/admin/").status_code, ended([socket])) == (True, 200, set())
    monkeypatch.setattr(timezone, "now", lambda: began + timedelta(hours=12))
    assert (is_in(ann), ann.get("/admin/").status_code, ended([socket])) == (False, 302, {socket})


def test_logging_in_again_does_not_renew_a_copy_of_the_old_cookie(sign_on, client):
    ann = sign_on(groups=["staff"])
    client.cookies["sessionid"] = ann.cookies["sessionid"].value
    assert (is_in(sign_on(client=ann, groups=["staff"])), is_in(client)) == (True, False)


def test_the_set_up_link_works_until_there_is_an_admin_of_either_kind(sign_on, client):
    link = setup_path()
    sign_on(groups=["finance"])
    assert client.get(link).status_code == 200
    sign_on(groups=["platform"])
    assert client.get(link).status_code == 404
    sign_on(groups=["finance"])
    assert [client.get(each).status_code for each in (link, setup_path())] == [404, 200]


def test_a_password_from_djangos_own_command_is_no_way_around_the_provider(sign_on, client):
    sign_on(groups=["staff"])
    user = User.objects.get(username="ann")
    user.set_password(PASSWORD)
    user.save()
    reply = client.post("/login/", {"username": "ann", "password": PASSWORD})
    assert (is_in(client), "do not match" in reply.text) == (False, True)


@pytest.mark.parametrize("unmapped", [True, False])
def test_a_link_ends_when_its_makers_groups_make_them_an_admin_no_more(sign_on, admin, client, unmapped):
    made = sign_on(groups=["platform"]).post(f"/people/{admin.user.pk}/link/")
    link = re.search(r"/welcome/\w+/", made.text)[0]
    if unmapped:
        admin.post("/sign-on/unmap/", {"group": "platform"})
    else:
        sign_on(groups=["finance"])
    assert client.get(link).status_code == 404


def test_no_secret_reaches_a_page_a_log_or_the_audit_trail(sign_on, provider, settings, caplog):
    caplog.set_level(logging.WARNING, "httpcore2")  # the test's own requests
    caplog.set_level(logging.DEBUG)
    secret = settings.TOOLHUB_OIDC_CLIENT_SECRET
    clients = [sign_on(groups=["platform"]), sign_on("bob", groups=["choir"])]
    provider.id_token = {"aud": "another"}
    clients.append(sign_on(groups=["staff"]))
    provider.changes[TOKEN] = lambda: Response(
        f'{{"error": "bad {secret}", "error_description": "{secret}"}}'
    )
    clients.append(sign_on(groups=["staff"]))
    pages = [client.reply.text for client in clients] + [clients[0].get("/people/").text]
    seen = repr([pages, caplog.text, list(Event.objects.values()), dict(clients[0].session)])
    forms = [form for path, form in provider.requests if path == TOKEN]
    secrets = [
        secret,
        *provider.tokens,
        *(form[name] for form in forms for name in ("code", "code_verifier")),
    ]
    assert len(secrets) > 12
    assert [each for each in secrets if each in seen] == []
    assert "wrong audience" in caplog.text
