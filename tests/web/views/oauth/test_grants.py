"""A grant is a key that its person owns."""

import pytest

from tests.support.fixtures.oauth import OAuthClient
from tests.support.pages import text_of, warning
from toolhub.core import limits
from toolhub.core.policy.callers import SYSTEM
from toolhub.store.models import ApiKey, Consent, Person
from toolhub.store.models import OAuthClient as ClientRow
from toolhub.store.writes.retention import delete_old

GRANT = "/api/v1/keys/ann via Desk"


def test_it_is_listed_limited_switched_and_revoked_as_any_key(member, api, mcp, reach, cli, read):
    desk, admin = OAuthClient().connect(member()), api()
    token, key = desk.tokens["access_token"], admin.patch(GRANT, json={"rate_limit": "1/minute"}).json()
    assert (key["role"], key["owner"], key["client_id"], key["namespaces"]) == (
        "agent",
        "ann",
        desk.id,
        ["shop"],
    )
    assert ["rate_limited" in mcp(token, "tools/call", name="sell").text for _ in range(2)] == [False, True]
    assert "ann via Desk" in cli("key", "list").stdout
    assert ("ann via Desk" in (listed := read("/keys/?show=grants")), "admin-" in listed) == (True, False)
    assert "ann connected the client “Desk”, as the key ann via Desk" in read("/audit/")
    for change in ({"role": "admin"}, {"owner": None}, {"app": "crm"}):
        assert "its role, owner and app cannot be changed" in admin.patch(GRANT, json=change).text
    admin.patch(GRANT, json={"enabled": False})
    assert ("switched off" in mcp(token, "tools/call", name="sell").text, desk.refresh().status_code) == (
        True,
        200,
    )
    admin.delete(GRANT)
    assert ("revoked" in reach(desk), desk.refresh().status_code) == (True, 400)


def test_its_page_saves_what_an_admin_may_set(member, admin):
    OAuthClient().connect(member())
    path = f"/keys/{ApiKey.objects.get().pk}/"
    page = admin.get(path).text
    assert ('name="owner"' in page, "Bearer" in page) == (False, False)
    form = {"role": "agent", "expires": "unchanged", "namespace": "shop", "hold_seconds": "5"}
    assert admin.post(f"{path}change/", form).status_code == 200
    assert ApiKey.objects.values_list("hold_seconds", "owner").get() == (5, "ann")


def test_it_follows_its_person_their_groups_and_the_switch_at_once(member, api, oauth, reach):
    desk, admin = OAuthClient().connect(member(), {"namespace": ["shop", "mail"]}), api()
    for change, expected, back in [
        ({"active": False}, "'ann' is suspended", {"active": True}),
        ({"groups": []}, "'ann' is in no group that may connect", {"groups": ["staff"]}),
        ({"namespaces": ["bank"]}, "'ann' is limited to namespaces", {"namespaces": None}),
    ]:
        assert "Their key ann via Desk will" in str(
            admin.patch("/api/v1/people/ann", json=change).json()["warnings"]
        )
        assert (expected in reach(desk), desk.refresh().status_code) == (True, 400)
        admin.patch("/api/v1/people/ann", json=back)
    assert admin.patch("/api/v1/people/ann", json={"role": "approver"}).json()["warnings"] == []
    oauth(enabled=False)
    assert "OAuth is turned off" in reach(desk)
    oauth(enabled=True, groups={"staff": ["bank"]})
    assert "may no longer connect to any of its namespaces" in reach(desk)
    oauth(groups={"staff": ["mail", "bank"]})
    assert reach(desk) == ["send"]
    oauth(groups={"staff": None})
    assert (desk.refresh().status_code, reach(desk)) == (200, ["sell", "send"])  # no more than was agreed


def test_removing_a_person_or_ending_their_password_ends_their_grants(member, cli, reach):
    for name, command in (("ann", ["remove", "ann"]), ("bob", ["link", "bob", "--end-password"])):
        person, desk = member(name), OAuthClient()
        waiting = desk.connect(person).code(person)
        assert cli("user", *command).exit_code == 0
        assert ("revoked" in reach(desk), desk.redeem(waiting).status_code) == (True, 400)


def test_agreeing_again_renews_the_same_key_and_keeps_what_an_admin_set(member, api, reach, advance):
    ann, laptop, admin = member(), OAuthClient(), api()
    laptop.connect(ann)
    admin.patch(GRANT, json={"rate_limit": "5/minute"})
    desktop = OAuthClient(laptop.id).connect(ann, {"namespace": ["mail"]})
    assert (laptop.refresh().status_code, reach(laptop), reach(desktop)) == (200, ["send"], ["send"])
    advance(31 * 86_400)
    admin.patch(GRANT, json={"enabled": False})
    ann.force_login(ann.user, "django.contrib.auth.backends.ModelBackend")
    assert "expired" in text_of(ann.get("/account/"), "grants")
    assert "does not switch it on" in desktop.ask(ann).text
    desktop.connect(ann)
    assert ApiKey.objects.filter(owner="ann").values_list("rate_limit", "disabled_by").get() == (
        "5/minute",
        "admin-1",
    )
    assert laptop.refresh().status_code == 400


def test_disconnecting_sheds_no_restraint(member, api):
    ann, desk, admin = member(), OAuthClient(), api()
    desk.connect(ann)
    admin.put("/api/v1/budgets/small", json={"max_calls": 5, "period": "day"}).raise_for_status()
    restraints = {"enabled": False, "rate_limit": "5/minute", "budget": "small"}
    admin.patch(GRANT, json=restraints | {"trusted": True}).raise_for_status()

    def again():
        assert "does not switch it on" in desk.ask(ann).text
        desk.connect(ann)
        return {field: admin.patch(GRANT, json={}).json()[field] for field in (*restraints, "trusted")}

    desk.post("/oauth/revoke", token=desk.tokens["access_token"])
    assert again() == restraints | {"trusted": False}
    admin.delete(GRANT)
    admin.delete("/api/v1/budgets/small").raise_for_status()
    assert again() == restraints | {"trusted": False, "budget": ""}


@pytest.mark.parametrize("caller", ["ann via Desk", "key:ann via Desk"])
def test_a_waiver_does_not_pass_to_another_client_of_the_same_name(member, api, caller):
    ann, desk, admin = member(), OAuthClient(), api()
    desk.connect(ann)
    admin.post("/api/v1/rules", json={"effect": "allow", "tool": "sell", "caller": caller}).raise_for_status()
    admin.delete(GRANT)
    other = OAuthClient().connect(ann)
    desk.connect(ann)
    live = ApiKey.objects.filter(owner="ann", revoked_at=None)
    assert dict(live.values_list("name", "client_id")) == {
        "ann via Desk": desk.id,
        "ann via Desk 2": other.id,
    }


def test_a_rule_or_a_question_about_a_person_points_to_their_clients(member, admin, api):
    ann = member()
    OAuthClient().connect(ann)
    reply = admin.post("/rules/new/save/", {"effect": "deny", "caller": "ann", "warned": ""})
    assert "does not cover the keys and connected clients of ann" in warning(reply)
    Person.objects.filter(user=ann.user).update(role="", issuer="https://idp.test", subject="ann")
    client = api()
    client.patch("/api/v1/people/ann", json={"groups": ["staff", "night"]}).raise_for_status()
    assert "such as 'ann via Desk'" in client.post("/api/v1/tools/sell/why", json={"caller": "ann"}).text


def test_a_person_sees_and_ends_only_their_own(member, reach):
    ann, bob = member(role="agent"), member("bob", "admin")
    first, second = OAuthClient().connect(ann), OAuthClient().connect(ann)
    mine, other = ApiKey.objects.order_by("id")
    assert (mine.name, other.name) == ("ann via Desk", "ann via Desk 2")
    assert [text_of(each.get("/account/"), "grants").count("Desk shop") for each in (ann, bob)] == [2, 0]
    path = f"/account/grants/{mine.pk}/end/"
    assert [each.post(path).status_code for each in (bob, ann, ann)] == [404, 200, 404]
    assert ("revoked" in reach(first), reach(second)) == (True, ["sell"])


def test_one_person_cannot_pile_up_grants_or_consents(member, monkeypatch):
    monkeypatch.setattr(limits, "GRANTS_PER_PERSON", 2)
    monkeypatch.setattr(limits, "CONSENTS", 2)
    ann, desk = member(), OAuthClient()
    OAuthClient().connect(ann)
    for _ in range(4):
        desk.connect(ann).code(ann)
    assert "Disconnect one on your account page" in OAuthClient().answer(ann).text
    assert Consent.objects.filter(client_id=desk.id).count() <= 4
    assert desk.refresh().status_code == 200


def test_unused_clients_and_lapsed_grants_are_cleared_away(hub, member, advance):
    def after(days):
        advance(days * 86_400)
        while hub.database.commit(SYSTEM, lambda tx: delete_old(tx, 0)):
            pass
        return (
            ClientRow.objects.count(),
            Consent.objects.count(),
            ApiKey.objects.filter(revoked_at=None).count(),
        )

    ann, unused = member(), OAuthClient()
    OAuthClient().connect(ann)
    assert after(0.9) == (2, 1, 1)
    advance(0.2 * 86_400)
    assert "may have expired" in unused.ask(ann).text
    assert [after(0), after(30), after(90)] == [(1, 1, 1), (1, 0, 1), (0, 0, 0)]


def test_turning_it_off_on_the_page_warns_of_the_connected_clients(member, admin, reach):
    desk = OAuthClient().connect(member())
    reply = admin.post(
        "/keys/oauth/switch/", {"enabled": "false", "warned": ""}, headers={"HX-Request": "true"}
    )
    assert ("1 connected client will stop" in warning(reply), reach(desk)) == (True, ["sell"])
