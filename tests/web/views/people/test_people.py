import pytest
from django.contrib.auth.models import User
from django.test import Client

from tests.support.pages import text_of, warning
from toolhub import Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import accounts, keys, rules
from toolhub.store.models import Event, GroupRole, Person
from toolhub.store.queries.accounts import account_named

FORM = {"role": "approver", "reach": "all"}


def at(client, verb=""):
    return f"/people/{client.user.pk}/{verb}{'/' * bool(verb)}"


def change(hub, client, **changes):
    accounts.change_person(hub.database, SYSTEM, client.user.pk, **changes)


@pytest.fixture
def from_provider(hub):
    GroupRole.objects.create(group="staff", role="approver")
    user = User.objects.create_user("sso@example.com")
    Person.objects.create(user=user, issuer="https://id.example.com", subject="1", provider_groups=["staff"])
    return user


def test_an_admin_adds_changes_and_removes_a_person_and_each_step_is_audited(admin):
    admin.post("/people/create/", FORM | {"name": "night", "more_groups": "b, a,"})
    person = f"/people/{account_named('night').pk}/"
    admin.post(f"{person}change/", {"role": "viewer", "group": "a", "more_namespaces": "shop"})
    for verb in ("suspend", "suspend", "restore", "remove"):
        assert admin.post(f"{person}{verb}/").status_code == 200
    assert admin.get(person).status_code == admin.post(f"{person}remove/").status_code == 404

    events = Event.objects.filter(name="night", actor="admin").exclude(kind="person:link_made")
    narrowed = {"role": "viewer", "groups": ["a"], "namespaces": ["shop"]}
    assert [(each.kind, each.before, each.after) for each in events.order_by("revision")] == [
        ("person:created", None, {"role": "approver", "groups": ["a", "b"]}),
        ("person:changed", {"role": "approver", "groups": ["a", "b"], "namespaces": None}, narrowed),
        ("person:changed", {"active": True}, {"active": False}),
        ("person:changed", {"active": False}, {"active": True}),
        ("person:removed", narrowed | {"active": True}, None),
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"name": "ADMIN"}, "already a person named 'admin'"),
        ({"name": "two words"}, "only letters, numbers"),
        ({"name": ""}, "cannot be blank"),
        ({"name": ".."}, "only dots"),
        ({"role": "boss"}, "'role'"),
        ({"more_groups": "a\tb"}, "printable"),
        ({"reach": "some", "more_namespaces": "a/b"}, "must not hold '/'"),
    ],
)
def test_a_bad_form_names_the_cause_and_adds_nobody(admin, fields, cause):
    reply = admin.post("/people/create/", FORM | {"name": "ann"} | fields)
    assert (reply.status_code, cause in reply.text) == (400, True), reply.text
    assert User.objects.count() == 1


def test_the_list_is_searched_by_all_that_it_shows(hub, admin, visitor, from_provider):
    ann = visitor("approver", "ann")
    change(hub, ann, groups=["<b>Finance"], namespaces=["shop"], active=False)
    keys.create_key(hub.database, SYSTEM, {"name": "laptop", "role": "viewer", "owner": "ann"})

    def found(**query):
        return [person.name for person, _ in admin.get("/people/", query).context["people"]]

    for words in ("finance", "SHOP approver", "laptop", "suspended"):
        assert found(q=words) == ["ann"]
    assert found(q="sign-on") == found(group="staff") == ["sso@example.com"]
    assert found(show="active") == ["admin", "sso@example.com"]
    assert "<b>Finance ann (suspended)" in text_of(admin.get("/people/"))
    assert admin.get("/people/", {"start": "x"}).status_code == 400


def test_a_long_list_has_pages(admin, read):
    User.objects.bulk_create(User(username=f"p{number:02}") for number in range(60))
    assert "p49" not in read("/people/")
    assert "p49 no role" in read("/people/?start=50")


def test_a_suspension_ends_every_login_of_that_person_and_no_other(admin, visitor):
    night, late = visitor("viewer"), Client()
    admin.post(at(night, "suspend"))
    late.force_login(night.user, "django.contrib.auth.backends.ModelBackend")  # it was under way
    admin.post(at(night, "restore"))
    assert [each.get("/whoami/").status_code for each in (admin, night, late)] == [200, 302, 302]


def test_an_old_form_undoes_nothing(hub, admin, visitor):
    night = visitor("viewer")
    old = {"version": admin.get(at(night)).context["version"]}
    visitor("admin", "second").post(at(night, "change"), {"role": "viewer", "more_namespaces": "shop"})
    assert "second changed this after you opened it" in admin.post(at(night, "change"), FORM | old).text
    assert account_named("viewer").namespaces == ["shop"]


def test_the_last_admin_over_the_whole_hub_stays_one(hub, admin, visitor):
    change(hub, visitor("admin", "limited"), namespaces=["shop"])
    change(hub, visitor("admin", "away"), active=False)
    limit = {"role": "admin", "reach": "some"}
    for verb, form in [("change", FORM), ("change", limit), ("suspend", {}), ("remove", {})]:
        assert "only admin over the whole hub" in admin.post(at(admin, verb), form).text
    assert admin.get("/people/").status_code == 200
    visitor("admin", "second")
    assert "only another admin can undo" in warning(admin.post(at(admin, "change"), FORM | {"warned": ""}))
    assert admin.post(at(admin, "change"), FORM)["HX-Redirect"] == "/"
    assert admin.get("/people/").status_code == 403


def test_an_admin_with_a_password_stays_for_the_day_the_provider_is_down(admin, from_provider):
    GroupRole.objects.update(role="admin")
    admin.post("/people/create/", {"name": "invited", "role": "admin", "reach": "all"})
    for verb, form in [("change", FORM), ("suspend", {}), ("remove", {}), ("link", {"end_password": "on"})]:
        assert "day the identity provider is down" in admin.post(at(admin, verb), form).text
    assert account_named("admin").link_expires_at is None


def test_a_limited_admin_manages_nobody(hub, admin, visitor):
    limited = visitor("admin", "limited")
    change(hub, limited, namespaces=["shop"])
    assert limited.get("/people/").status_code == 403
    for path in (at(limited, "change"), at(admin, "link"), "/people/create/"):
        assert limited.post(path, FORM | {"name": "wide"}).status_code == 403


def test_someone_from_the_provider_takes_groups_and_limits_but_no_role_or_link(admin, read, from_provider):
    person = f"/people/{from_provider.pk}/"
    assert "role comes from their groups" in admin.post(f"{person}change/", FORM).text
    assert "no password here" in admin.post(f"{person}link/").text
    admin.post(f"{person}change/", {"more_groups": "finance", "more_namespaces": "shop"})
    admin.post(f"{person}suspend/")
    page = read(person)
    assert "approver from their groups Groups finance From sign-on staff" in page
    assert "suspended" in page
    assert "Make a link" not in page


def test_known_groups_are_offered_and_another_case_is_caught(hub, admin, visitor, from_provider):
    hub.provide("plugin:shop", [Tool("refund", "", None, dict, approvers=["finance"])])
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "approvers": ["cn=legal,dc=example"]})
    assert admin.get("/people/new/").context["groups"] == ["cn=legal,dc=example", "finance", "staff"]
    ann, form = visitor("approver", "ann"), FORM | {"warned": ""}
    assert "is not 'finance'" in warning(admin.post(at(ann, "change"), form | {"more_groups": "Finance"}))
    admin.post(at(ann, "change"), form | {"more_groups": "cn=legal,dc=example"})
    assert account_named("ann").groups == ["cn=legal,dc=example"]


def test_a_change_that_leaves_a_sign_off_short_is_warned_of(hub, admin, visitor, read):
    ann, bob, cat = (visitor("approver", name) for name in ("ann", "bob", "cat"))
    for each in (ann, bob, cat):
        change(hub, each, groups=["finance"])
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask", "approvers": ["finance"], "approvals": 2})
    assert admin.post(at(cat, "suspend"), {"warned": ""}).status_code == 200
    for verb in ("suspend", "remove", "change"):
        reply = admin.post(at(bob, verb), FORM | {"warned": ""})
        assert "2 people from finance, and only ann would be left" in warning(reply)
    assert "too few people" not in read("/people/")
    admin.post(at(bob, "suspend"))
    assert "too few people" in read("/people/")


def test_a_superuser_from_djangos_own_command_can_be_changed(admin):
    root = User.objects.create_superuser("root")
    assert admin.post(f"/people/{root.pk}/suspend/", {"warned": ""}).status_code == 200
    assert (account_named("root").role, account_named("root").active) == ("admin", False)


def test_the_key_pages_set_an_owner_and_say_how_they_narrow_it(hub, admin, visitor, read):
    ann = visitor("approver", "ann")
    form = {"name": "bot", "role": "operator", "reach": "all", "hold_seconds": "5", "expires": "never"}
    assert 'value="ann" selected' in admin.get("/keys/new/?owner=ann").text
    reply = admin.post("/keys/create/", form | {"owner": "ann"})
    assert "acts as approver, not operator" in reply.text
    key = f"/keys/{reply.context['key'].pk}/"
    assert "narrowed operator (acts as approver) ann" in read("/keys/?q=ann")
    assert "bot will stop working" in warning(admin.post(at(ann, "suspend"), {"warned": ""}))
    admin.post(at(ann, "suspend"))
    assert "its owner 'ann' is suspended" in read(key)
    assert "bot stopped" in read(at(ann))
    admin.post(f"{key}change/", form | {"owner": ""})
    assert "State in use" in read(key)


def test_the_old_addresses_lead_here(admin):
    moved = {
        "/admin/auth/user/": "/people/",
        "/admin/auth/user/add/": "/people/new/",
        "/admin/auth/user/7/change/": "/people/7/",
        "/admin/password_change/": "/password/",
    }
    assert {old: admin.get(old).url for old in moved} == moved
