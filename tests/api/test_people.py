import pytest

from tests.support.servers import PASSWORD
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.people import create_person
from toolhub.store.models import Event

NAME = "ann.b+c-d@example.com"
ANN = f"/api/v1/people/{NAME}"


@pytest.fixture(autouse=True)
def ann(hub):
    create_person(hub.database, SYSTEM, NAME, "approver", PASSWORD, groups=["finance"], namespaces=["shop"])


def test_a_change_touches_only_the_fields_that_it_names(api):
    admin = api("admin")
    [before] = admin.get("/api/v1/people").json()["items"]
    assert before.items() >= {"name": NAME, "groups": ["finance"], "login": "password"}.items()
    for changes in ({}, {"role": "viewer"}, {"namespaces": None}, {"groups": [], "active": False}):
        before |= changes
        assert admin.patch(ANN, json=changes).json() == before | {"warnings": []}
    assert Event.objects.filter(kind="person:changed").count() == 3


@pytest.mark.parametrize(
    "bad",
    [{"role": None}, {"role": "boss"}, {"groups": "a"}, {"groups": [""]}, {"active": "no"}, {"name": "b"}],
)
def test_a_bad_change_names_its_field_and_applies_nothing(api, bad):
    reply = api("admin").patch(ANN, json={"namespaces": None} | bad)
    assert (reply.status_code, next(iter(bad)) in reply.json()["detail"]) == (422, True)
    assert not Event.objects.filter(kind="person:changed")


def test_an_unknown_name_gets_the_nearest_but_a_limited_admin_learns_nothing(api):
    assert NAME in api("admin").patch(f"{ANN}x", json={}).json()["detail"]
    limited = api("admin", namespaces=["shop"])
    replies = [limited.get("/api/v1/people"), limited.patch(ANN, json={}), limited.patch(f"{ANN}x", json={})]
    assert [reply.status_code for reply in replies] == [403] * 3


def test_the_answer_warns_of_a_group_in_another_case(api):
    [warning] = api("admin").patch(ANN, json={"groups": ["finance", "Finance"]}).json()["warnings"]
    assert "'Finance' is not 'finance'" in warning
