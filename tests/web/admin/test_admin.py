import csv
import io
import json
import re

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.pages import body
from toolhub import Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import keys, rules, states, tools
from toolhub.runtime.notifications import controls as notifications
from toolhub.store import models
from toolhub.web.admin.records import TABLES


def address(model, view="changelist", *arguments):
    return reverse(f"admin:toolhub_{model._meta.model_name}_{view}", args=arguments)


def exported(client, model, action):
    chosen = {"action": action, "select_across": "1", "_selected_action": "0", "index": "0"}
    return body(client.post(address(model), chosen))


@pytest.fixture
def secrets(hub):
    """Fill the tables, and give everything in them that must never be shown."""
    now = timezone.now()
    hub.tools.register(Tool("refund", execute=lambda arguments: "done"))
    hub.tools.execute_sync("refund", {"password": "argument-secret"}, idempotency_key="once")
    hub.tools.disable_namespace("=shop")
    tools.add_condition(hub.database, SYSTEM, "refund", "mode", "true")
    rules.add_rule(hub.database, SYSTEM, {"effect": "ask"})
    states.save_state(hub.database, SYSTEM, "calm")
    row, key = keys.create_key(
        hub.database, SYSTEM, {"name": "bot", "role": "agent", "attributes": {"token": "attr-secret"}}
    )
    hook = {"name": "team", "url": "http://127.0.0.1/path-token", "kind": "webhook"}
    destination, signing = notifications.add_destination(hub.database, SYSTEM, hook)
    call, process = models.Call.objects.get(), models.Process.objects.get()
    upstream = models.Upstream.objects.create(name="git", sealed="sealed-target")
    models.UpstreamTool.objects.create(upstream=upstream, name="git__push", changed_at=now)
    models.Decision.objects.create(call=call, approved=True, at=now)
    models.Budget.objects.create(name="day", period="day", max_cost="1.5")
    models.Breaker.objects.create(tool="refund")
    models.Plugin.objects.create(name="shop")
    stored = [row.hash, destination.sealed, call.key_hash, call.fingerprint, process.secret_digest]
    return [key, signing, "argument-secret", "attr-secret", "path-token", "sealed-target", *stored]


def test_every_table_lists_opens_and_exports_without_a_secret(visitor, secrets):
    admin = visitor("admin")
    for model in TABLES:
        row = model.objects.first()
        pages = [admin.get(address(model), {"q": q}) for q in ("", "x")]
        pages.append(admin.get(address(model, "change", row.pk)))
        assert [page.status_code for page in pages] == [200] * 3, model
        lines = exported(admin, model, "export_json")
        assert len([json.loads(line) for line in lines.splitlines()]) == model.objects.count()
        everything = "".join(page.text for page in pages) + lines
        assert [secret for secret in secrets if secret in everything] == [], model

    [namespace] = csv.DictReader(io.StringIO(exported(admin, models.Namespace, "export_csv")))
    assert namespace["name"] == "'=shop"
    assert admin.get(f"{address(models.ApiKey)}?hash__startswith=a").status_code == 400


def test_an_export_runs_past_one_piece(visitor):
    models.Namespace.objects.bulk_create(models.Namespace(name=f"n{number}") for number in range(120))
    lines = exported(visitor("viewer"), models.Namespace, "export_json").splitlines()
    assert [json.loads(line)["name"] for line in lines] == [f"n{number}" for number in range(120)]


def test_not_even_an_admin_changes_a_record_here(hub, visitor):
    hub.tools.disable_namespace("shop")
    admin, row = visitor("admin"), models.Namespace.objects.get()
    for view in (["add"], ["change", row.pk], ["delete", row.pk]):
        assert admin.post(address(models.Namespace, *view), {"name": "x", "post": "yes"}).status_code == 403
    assert list(models.Namespace.objects.values_list("name", "enabled")) == [("shop", False)]


def test_the_admin_follows_the_dashboards_login_and_roles(visitor):
    assert Client().get("/admin/", follow=True).redirect_chain[-1][0] == "/login/?next=/admin/"
    assert visitor("agent").get("/admin/", follow=True).status_code == 403
    operator = visitor("operator")
    assert operator.get(address(models.Tool)).status_code == 200
    assert operator.get(address(models.ApiKey)).status_code == 403


def test_every_time_names_its_zone(visitor, secrets):
    admin = visitor("admin")
    for path in (address(models.Call), address(models.Event, "change", 1)):
        assert re.search(r"\d\d:\d\d:\d\d UTC<", admin.get(path).text), path
    assert admin.get(address(models.Call), {"o": "7"}).status_code == 200
