"""Who may connect, through REST, the command line and the page."""

import json
import re

from tests.support.pages import warning

SCRIPT = {"HX-Request": "true"}


def test_rest_changes_only_what_it_names_and_warns_of_typos(api, member, read):
    member()
    admin = api()

    def patch(**changes):
        return admin.patch("/api/v1/oauth", json=changes)

    changed = patch(groups={"*": None, "Staff": ["shpo"]}, days=7).json()
    assert (changed["enabled"], changed["days"]) == (True, 7)
    assert changed["groups"] == {"*": None, "Staff": ["shpo"], "staff": ["mail", "shop"]}
    assert [each.split("Did you mean ")[1] for each in changed["warnings"]] == ["'staff'?", "'shop'?"]
    for wrong in (
        {"days": 0},
        {"enabled": "yes"},
        {"groups": {"": None}},
        {"groups": {"a": "shop"}},
        {"group": {}},
    ):
        assert patch(**{"groups": {"*": []}} | wrong).status_code == 422, wrong
    patch(enabled=False, groups={"Staff": [], "unknown": []})
    assert admin.get("/api/v1/oauth").json()["groups"] == {"*": None, "staff": ["mail", "shop"]}
    assert api(namespaces=["shop"]).get("/api/v1/oauth").status_code == 403
    trail = read("/audit/?kind=oauth")
    for sentence in (
        "turned off connecting with OAuth",
        "let everyone connect with OAuth to every namespace",
        "let the group staff connect with OAuth to mail, shop",
        "took away the right to connect with OAuth that was given to the group Staff",
        "made new grants last 7 days (was 30)",
    ):
        assert sentence in trail
    assert "unknown" not in trail


def test_it_cannot_be_turned_on_over_plain_http(api, settings):
    settings.TOOLHUB_URL = "http://tools.test"
    assert "OAuth needs https" in api().patch("/api/v1/oauth", json={"enabled": True}).text


def test_everyone_is_warned_of_only_where_a_provider_lets_strangers_in(api, settings):
    for settings.TOOLHUB_OIDC_ISSUER, count in (("", 0), ("https://login.test", 1)):
        assert len(api().patch("/api/v1/oauth", json={"groups": {"*": None}}).json()["warnings"]) == count


def test_the_commands(cli):
    assert "OAuth is off" in cli("oauth", "show").stdout
    assert "Nobody is in the group 'staff'" in cli("oauth", "allow", "staff", "--namespace", "shop").stderr
    for words in (["allow", "*", "--all-namespaces"], ["enable"], ["days", "7"], ["disallow", "staff"]):
        assert cli("oauth", *words).exit_code == 0
    state = json.loads(cli("oauth", "show", "--json").stdout)
    assert (state["enabled"], state["groups"], state["days"]) == (True, {"*": None}, 7)
    assert "is off" in cli("oauth", "disable").stdout
    for words, cause in ((["allow", "staff"], "Give either"), (["disallow", "staff"], "not on the list")):
        assert cause in str(cli("oauth", *words, catch_exceptions=True).exception)


def test_the_page_saves_warns_and_refuses_an_old_form(hub, member, admin, oauth, read):
    def version(path):
        return re.search(r'name="version" value="(\w+)"', admin.get(path).text)[1]

    def save(**form):
        return admin.post("/keys/oauth/allow/", form | {"warned": ""}, headers=SCRIPT)

    member()
    new, old = version("/keys/oauth/"), version("/keys/oauth/?group=staff")
    assert "staff ann mail shop" in read("/keys/oauth/")
    assert "Did you mean 'staff'" in warning(save(group="stafff", namespace="shop", version=new))
    assert "at least one namespace" in save(group="staff", version=old).text
    assert "Name a group" in save(namespace="shop", version=new).text
    oauth(groups={"staff": ["mail"]})
    assert "changed this after you opened it" in save(group="staff", namespace="bank", version=old).text
    assert save(who="everyone", group="left over", reach="all", version=new).status_code == 200
    admin.post("/keys/oauth/disallow/", {"group": "staff"})
    admin.post("/keys/oauth/days/", {"days": "9"})
    policy = hub.refresh().oauth
    assert (policy.groups, policy.days) == ({"*": None}, 9)
