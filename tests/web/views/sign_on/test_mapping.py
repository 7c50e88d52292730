"""Mapping groups to roles, on the People page, through REST and from the command line."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.pages import text_of, warning
from toolhub.store.models import Event
from toolhub.store.queries.people import everyone


def version_on_page(admin, group):
    found = re.search(rf'data-set-group="{group}"[^>]* data-set-version="(\w+)"', admin.get("/people/").text)
    return found[1]


def roles(state):
    return {group["name"]: group["role"] for group in state["groups"] if group["role"]}


def test_when_it_is_off_the_page_says_how_to_turn_it_on(admin):
    words = text_of(admin.get("/people/"), "sign-on")
    assert "http://testserver/login/oidc/callback/" in words
    assert "Then set TOOLHUB_OIDC_ISSUER" in words


def test_an_admin_maps_a_group_that_was_seen_and_it_holds_at_once(admin, sign_on, provider, person):
    sign_on(groups=["/finance/leads", "<b>choir</b>"])
    page = admin.get("/people/")
    assert provider.issuer in text_of(page, "sign-on")
    assert text_of(page, "unmapped-groups") == "/finance/leads ann Give a role <b>choir</b> ann Give a role"

    assert admin.post("/sign-on/map/", {"group": "/finance/leads", "role": "viewer"}).status_code == 200
    ann = sign_on(groups=["/finance/leads"])
    assert text_of(admin.get("/people/"), "mapped-groups") == "/finance/leads ann viewer"
    assert ann.get("/keys/").status_code == 403
    for _ in range(2):
        admin.post("/sign-on/map/", {"group": "/finance/leads", "role": "admin"})
    assert (ann.get("/keys/").status_code, person("ann").role) == (200, "admin")
    admin.post("/sign-on/unmap/", {"group": "/finance/leads"})
    assert (ann.get("/tools/").status_code, person("ann").role) == (403, None)

    trail = Event.objects.filter(name="/finance/leads", actor="admin").order_by("revision")
    assert list(trail.values_list("kind", "before", "after")) == [
        ("person:group_mapped", None, {"role": "viewer"}),
        ("person:group_mapped", {"role": "viewer"}, {"role": "admin"}),
        ("person:group_unmapped", {"role": "admin"}, None),
    ]


def test_a_mapping_gives_a_local_person_nothing(visitor, api, map_groups, person):
    visitor("viewer", "bob")
    assert api("admin").patch("/api/v1/people/bob", json={"groups": ["platform"]}).status_code == 200
    map_groups(platform="admin")
    assert person("bob").role == "viewer"


def test_an_old_page_undoes_nothing(admin, sign_on, map_groups):
    sign_on(groups=["finance"])
    unmapped = {"group": "finance", "version": version_on_page(admin, "finance")}
    map_groups(finance="viewer")
    assert "already has the role viewer" in admin.post("/sign-on/map/", unmapped | {"role": "admin"}).text
    mapped = {"group": "finance", "version": version_on_page(admin, "finance")}
    map_groups(finance="approver")
    assert admin.post("/sign-on/map/", mapped | {"role": "admin"}).status_code == 409
    assert admin.post("/sign-on/unmap/", mapped).status_code == 409
    assert roles(map_groups()) == {"finance": "approver"}


def test_a_change_must_leave_an_admin(sign_on, map_groups, api):
    map_groups(platform="admin")
    ann = sign_on(groups=["platform", "leads"])
    assert "no admin" in ann.post("/sign-on/unmap/", {"group": "platform"}).text
    refused = api("admin").patch("/api/v1/sign-on", json={"roles": {"x": "viewer", "platform": "operator"}})
    assert "no admin" in refused.json()["detail"]
    assert roles(map_groups(platform=None, leads="admin")) == {"leads": "admin"}


def test_an_admin_is_warned_before_giving_up_their_own_role(admin, sign_on, map_groups):
    map_groups(platform="admin")
    ann = sign_on(groups=["platform"])
    assert "lose this page" in warning(ann.post("/sign-on/unmap/", {"group": "platform", "warned": ""}))
    assert admin.post("/sign-on/unmap/", {"group": "platform", "warned": ""}).status_code == 200


@pytest.mark.parametrize(
    ("bad", "cause"),
    [({"b": "boss"}, "viewer"), ({"": "viewer"}, "printable"), ({"b\n": "viewer"}, "printable")],
)
def test_a_bad_mapping_changes_nothing(api, map_groups, bad, cause):
    reply = api("admin").patch("/api/v1/sign-on", json={"roles": {"a": "viewer"} | bad})
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True), reply.text
    assert map_groups()["groups"] == []


def test_it_takes_an_admin_over_the_whole_hub(api):
    limited = api("admin", namespaces=["shop"])
    assert limited.get("/api/v1/sign-on").status_code == 403
    assert limited.patch("/api/v1/sign-on", json={"roles": {"a": "admin"}}).status_code == 403


def test_the_command_line_maps_shows_and_unmaps(cli, provider):
    assert cli("sign-on", "map", "/finance", "approver").exit_code == 0
    assert re.search(r"(?s)is on, through http.*/finance +approver", cli("sign-on", "show").stdout)
    assert roles(json.loads(cli("sign-on", "show", "--json").stdout)) == {"/finance": "approver"}
    assert "'/finance'" in cli("sign-on", "unmap", "finance", catch_exceptions=True).exception.message
    cli("sign-on", "unmap", "/finance")
    assert "No group has a role" in cli("sign-on", "show").stdout


def test_roles_cost_no_query_for_each_person(sign_on, map_groups):
    map_groups(staff="viewer")
    for name in ("ann", "bob", "cy"):
        sign_on(name, groups=["staff"])
    with CaptureQueriesContext(connection) as queries:
        assert [each.role for each in everyone().values()] == ["viewer"] * 3
    assert len(queries) == 2
