from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from django.contrib.auth.models import User

from tests.support.servers import PASSWORD
from tests.support.waiting import wait_until
from toolhub import Tool
from toolhub.core.errors import ForbiddenError
from toolhub.core.policy.callers import SYSTEM, Permission, Role
from toolhub.runtime.controls import accounts, keys
from toolhub.runtime.controls.people import create_person
from toolhub.store.models import ApiKey, Call


@pytest.fixture
def ann(hub):
    """`ann(**changes)` changes her. She starts as an admin, and not the only one."""
    create_person(hub.database, SYSTEM, "root", "admin", PASSWORD)
    user = create_person(hub.database, SYSTEM, "ann", "admin", PASSWORD)
    return lambda **changes: accounts.change_person(hub.database, SYSTEM, user.pk, **changes)


@pytest.fixture
def ran(hub):
    ran = []
    tools = [
        Tool("refund", "", None, ran.append, namespace="shop", requires_approval=True),
        Tool("look", "", None, dict, namespace="shop"),
        Tool("query", "", None, dict, namespace="data"),
    ]
    hub.provide("plugin:shop", tools)
    return ran


def problem(reply):
    return reply.status_code, reply.json()["detail"]


def test_a_key_has_exactly_the_permissions_that_it_shares_with_its_owner(hub, ann):
    for role in Role:
        keys.create_key(hub.database, SYSTEM, {"name": role, "role": role, "owner": "ann"})
    for role in Role:
        ann(role=role)
        for key, permission in product(hub.catalog.keys.values(), Permission):
            assert key.may(permission) == (Role(key.name).may(permission) and role.may(permission))


def test_a_key_left_with_no_rights_is_told_why(api, ann):
    key = api("agent", owner="ann")
    ann(role="approver")
    for reply in (key.get("/api/v1/tools"), key.post("/api/v1/calls", json={"tool": "look"})):
        status, detail = problem(reply)
        assert (status, "owner 'ann' has the role approver, which may not call" in detail) == (403, True)


def test_a_key_reaches_only_the_namespaces_that_both_do(api, ann, ran):
    wide, other = api("agent", owner="ann"), api("agent", owner="ann", namespaces=["data"])
    ann(namespaces=["shop"])
    assert [each["name"] for each in wide.get("/api/v1/tools").json()["items"]] == ["refund", "look"]
    assert other.get("/api/v1/tools").json()["items"] == []
    assert wide.post("/api/v1/calls", json={"tool": "query"}).status_code in (403, 404)
    listed = api("admin").get("/api/v1/keys").json()["items"][0]
    assert (listed["owner"], listed["namespaces"], listed["effective_namespaces"]) == ("ann", None, ["shop"])
    assert "its owner 'ann' is limited" in listed["owner_note"]


def test_a_suspension_ends_the_keys_wait_and_its_pending_call_until_a_restore(api, ann, ran):
    key, admin = api("agent", owner="ann"), api("admin")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(key.post, "/api/v1/calls", json={"tool": "refund", "wait": 60})
        wait_until(lambda: Call.objects.filter(status="pending").exists())
        ann(active=False)
        for reply in (waiting.result(), key.get("/api/v1/tools")):
            assert problem(reply) == (
                401,
                "The key 'agent-1' does not work, because its owner 'ann' is suspended.",
            )
    call = f"/api/v1/calls/{Call.objects.get().id}"
    admin.post(f"{call}/approve", json={})
    wait_until(lambda: admin.get(call).json()["status"] == "refused")
    assert (ran, "'ann' is suspended" in admin.get(call).json()["error"]["message"]) == ([], True)
    assert "'ann' is suspended" in admin.post("/api/v1/tools/look/why", json={"caller": "agent-1"}).text
    ann(active=True)
    assert key.post("/api/v1/calls", json={"tool": "look"}).json()["status"] == "succeeded"


def test_removing_someone_revokes_their_keys_and_a_namesake_gets_none(hub, api, ann):
    key = api("viewer", owner="ann")
    accounts.remove_person(hub.database, SYSTEM, ann().pk)
    create_person(hub.database, SYSTEM, "ann", "admin", PASSWORD)
    assert problem(key.get("/api/v1/tools")) == (401, "This key is unknown, or has been revoked.")


def test_a_key_stops_when_its_owner_is_deleted_behind_the_hubs_back(hub, api, ann):
    key = api("viewer", owner="ann")
    User.objects.filter(username="ann").delete()
    hub.feed.reread_people()
    assert "its owner 'ann' has been removed" in key.get("/api/v1/tools").json()["detail"]


def test_an_owner_is_set_changed_and_taken_away(api, ann):
    admin = api("admin")
    reply = admin.post("/api/v1/keys", json={"name": "bot", "role": "agent", "owner": "anne"})
    assert problem(reply) == (404, "There is nobody named 'anne'. Did you mean 'ann'?")
    admin.post("/api/v1/keys", json={"name": "bot", "role": "agent", "owner": "ann"})
    changes = [{"trusted": True}, {"owner": "root"}, {"owner": None}]
    owners = [admin.patch("/api/v1/keys/bot", json=each).json()["owner"] for each in changes]
    assert owners == ["ann", "root", None]


@pytest.mark.parametrize(("old", "new"), [("ann", "root"), ("ann", None), (None, "ann")])
def test_a_new_owner_cancels_the_keys_waiting_calls(api, ann, ran, old, new):
    key, other, admin = api("agent", name="bot", owner=old), api("agent"), api("admin")
    for each in (key, other):
        each.post("/api/v1/calls", json={"tool": "refund", "wait": 0})
    calls = Call.objects.order_by("id").values_list("status", flat=True)
    admin.patch("/api/v1/keys/bot", json={"owner": old, "trusted": True})
    assert list(calls.all()) == ["pending", "pending"]
    admin.patch("/api/v1/keys/bot", json={"owner": new})
    assert list(calls.all()) == ["cancelled", "pending"]


def test_the_keys_form_warns_before_a_new_owner_cancels_calls(api, admin, ann, ran):
    api("agent", owner="ann").post("/api/v1/calls", json={"tool": "refund", "wait": 0})
    path = f"/keys/{ApiKey.objects.get().pk}/change/"
    form = {"role": "agent", "reach": "all", "hold_seconds": "5", "expires": "never", "warned": ""}
    assert admin.post(path, form | {"owner": "ann"}).status_code == 200
    assert "cancels its calls" in admin.post(path, form | {"owner": "root"}).text


def test_an_owned_admin_key_cannot_get_past_its_owner(api, ann):
    key = api("admin", name="hers", owner="ann")
    api("admin", name="free")
    refused = [
        key.post("/api/v1/keys", json={"name": "new", "role": "admin"}),
        key.post("/api/v1/keys", json={"name": "new", "role": "approver", "owner": "root"}),
        key.patch("/api/v1/keys/hers", json={"owner": None}),
        key.patch("/api/v1/keys/free", json={"owner": "ann"}),
        key.patch("/api/v1/people/ann", json={"groups": ["finance"]}),
    ]
    assert key.post("/api/v1/keys", json={"name": "new", "role": "admin", "owner": "ann"}).status_code == 201
    for changes in ({"role": "operator"}, {"role": "admin", "namespaces": ["shop"]}):
        ann(**changes)
        refused.append(key.patch("/api/v1/people/ann", json={"role": "admin", "namespaces": None}))
        refused.append(key.post("/api/v1/keys", json={"name": "more", "role": "admin", "owner": "ann"}))
    assert [reply.status_code for reply in refused] == [403] * 9


def test_a_request_that_was_under_way_cannot_undo_its_senders_suspension(hub, api, ann):
    api("admin", owner="ann")
    let_in = [*hub.catalog.keys.values(), hub.catalog.people[ann().id]]
    user_id = ann(active=False).pk
    for actor in let_in:
        with pytest.raises(ForbiddenError, match="suspended"):
            accounts.change_person(hub.database, actor, user_id, active=True)
