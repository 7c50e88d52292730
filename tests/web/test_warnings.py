import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.support.pages import warning
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import rules
from toolhub.runtime.controls.keys import create_key, revoke_key
from toolhub.store.models import Rule
from toolhub.store.writes import rules as writes

ASKABLE = {"warned": ""}


@pytest.fixture(autouse=True)
def _hub_with_keys(hub, register):
    register(namespace="shop", rate_limit="2/minute")
    register("hire", namespace="hr")
    create_key(hub.database, SYSTEM, {"name": "clerk", "role": "agent", "namespaces": ["hr"]})
    create_key(hub.database, SYSTEM, {"name": "old", "role": "agent"})
    revoke_key(hub.database, SYSTEM, "old")


@pytest.mark.parametrize(
    ("scope", "words"),
    [
        ({}, "It blocks every call of every tool"),
        ({"caller": "clerc"}, "Did you mean 'clerk'?"),
        ({"caller": "old"}, "No active key or person is called 'old'"),
        ({"tool": "work", "namespace": "hr"}, "work is in the namespace shop, not hr"),
        ({"tool": "work", "caller": "key:clerk"}, "clerk cannot reach the namespace shop"),
    ],
)
def test_a_rule_for_no_call_or_for_every_call_is_saved_only_once_its_warning_is_read(admin, scope, words):
    form = {"effect": "deny"} | scope
    asked = warning(admin.post("/rules/new/save/", form | ASKABLE))
    assert words in asked
    assert not Rule.objects.exists()
    admin.post("/rules/new/save/", form | {"warned": re.search(r'data-warned="(\w+)"', asked)[1]})
    assert Rule.objects.exists()


@pytest.mark.parametrize("scope", [{"tool": "hire", "caller": "clerk"}, {"caller": "agent:night"}])
def test_a_rule_that_can_match_is_saved_at_once(admin, scope):
    assert admin.post("/rules/new/save/", {"effect": "deny"} | scope | ASKABLE).status_code == 200


def test_saving_an_expired_rule_warns(hub, admin):
    rule = rules.add_rule(hub.database, SYSTEM, {"effect": "deny", "tool": "work"})
    ended = {"expires_at": timezone.now() - timedelta(minutes=1)}
    hub.database.commit(SYSTEM, lambda tx: writes.change(tx, rule.pk, ended))
    form = {"effect": "deny", "tool": "work", "seconds": "keep"} | ASKABLE
    assert "It has expired" in warning(admin.post(f"/rules/{rule.pk}/save/", form))


def test_reading_one_warning_does_not_answer_another(admin):
    token = re.search(
        r'data-warned="(\w+)"', admin.post("/rules/new/save/", {"effect": "ask"} | ASKABLE).text
    )
    assert "It blocks" in warning(admin.post("/rules/new/save/", {"effect": "deny", "warned": token[1]}))


def test_setting_a_limit_over_an_existing_one_warns(admin):
    form = {"subject": "tool:work", "calls": "50", "period": "minute"} | ASKABLE
    assert "work is limited to 2/minute already" in warning(admin.post("/limits/rate/", form))


@pytest.mark.parametrize(("name", "words"), [("shop, hr", "in one namespace"), ("shopp", "mean 'shop'?")])
def test_a_list_or_a_slip_as_a_tools_namespace_warns(admin, name, words):
    form = {"setting": "namespace", "value": name} | ASKABLE
    assert words in warning(admin.post("/tools/work/settings/", form))
    assert words in warning(admin.post(reverse("namespace-create"), {"name": name} | ASKABLE))


def test_a_list_of_tags_is_read_as_a_list(hub, admin):
    admin.post("/tools/-tag/", {"tool": "work", "tag": "money, risky"})
    assert hub.catalog.tools["work"].settings.tags == ["money", "risky"]
