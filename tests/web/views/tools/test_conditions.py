"""What the condition form warns of, and two people on one condition."""

import re

import pytest

from toolhub import Tool
from toolhub.store.models import Condition

PATH = "/tools/refund/conditions/"


@pytest.fixture
def person(hub, visitor):
    hub.provide("plugin:shop", [Tool("refund", "Pays back.", None, dict)])
    return visitor("operator")


def simple(operator, value):
    return {"style": "simple", "field": "custom", "attribute": "teams", "operator": operator, "value": value}


@pytest.mark.parametrize(
    ("form", "said"),
    [
        (simple("contains", "hr"), "notice good"),
        (simple("contains", "sales"), "No key passes"),
        (simple("is", "hr"), "It blocks the key bot"),
        ({"type": "custom", "expression": 'custom.mode == "input"'}, "No key passes"),
        ({"type": "custom", "expression": 'mode == "a" && caller == "bot"'}, "notice good"),
    ],
)
def test_a_condition_on_keys_is_tried_on_them(person, key, form, said):
    key(attributes={"teams": ["hr", "it"]})
    assert said in person.post("/tools/-check-condition/", form).text


def test_saving_one_that_refuses_every_key_warns_first(person, key):
    key(attributes={"teams": ["hr"]})
    assert person.post(PATH, simple("is", "hr") | {"warned": ""}).status_code == 409
    assert not Condition.objects.exists()


def test_removing_twice_is_no_error_and_offers_no_second_undo(person):
    person.post(PATH, {"type": "mode", "expression": "true"})
    which = {"condition": Condition.objects.get().pk}
    person.post(f"{PATH}remove/", which)
    again = person.post(f"{PATH}remove/", which).json()
    assert (again["message"], again["undo"]) == ("That condition had been removed already.", None)


def test_an_edit_of_a_condition_that_was_removed_says_who_did_it(person, admin):
    person.post(PATH, {"type": "mode", "expression": "true"})
    which = {"condition": Condition.objects.get().pk}
    version = re.search(r'data-set-version="(\w+)" data-set-style="cel"', person.get("/tools/refund/").text)[
        1
    ]
    admin.post(f"{PATH}remove/", which)
    reply = person.post(PATH, which | {"version": version, "type": "mode", "expression": "false"})
    assert (reply.status_code, "admin removed this" in reply.text) == (409, True)
