import asyncio
import csv
import io
import json
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.support.servers import PASSWORD
from toolhub import Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import keys, rules, states, tools
from toolhub.runtime.notifications import controls as notifications
from toolhub.store import models
from toolhub.web.admin.records import TABLES

PEOPLE = "/admin/auth/user/"


def address(model, view="changelist", *arguments):
    return reverse(f"admin:toolhub_{model._meta.model_name}_{view}", args=arguments)


def exported(client, model, action):
    chosen = {"action": action, "select_across": "1", "_selected_action": "0", "index": "0"}
    reply = client.post(address(model), chosen)

    async def gather():
        return b"".join([piece async for piece in reply]).decode("utf-8-sig")

    return asyncio.run(gather())


def audited():
    events = models.Event.objects.filter(kind__startswith="person:", actor="admin").order_by("revision")
    return [(event.kind, event.name, event.after) for event in events]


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
    assert admin.user.password not in admin.get(f"{PEOPLE}{admin.user.pk}/change/").text

    [namespace] = csv.DictReader(io.StringIO(exported(admin, models.Namespace, "export_csv")))
    assert namespace["name"] == "'=shop"
    for path in (f"{address(models.ApiKey)}?hash__startswith=a", f"{PEOPLE}?password__startswith=p"):
        assert admin.get(path).status_code == 400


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
    own = f"{PEOPLE}{operator.user.pk}"
    for path in (address(models.ApiKey), PEOPLE, f"{PEOPLE}add/", f"{own}/change/", f"{own}/delete/"):
        assert operator.get(path).status_code == 403
        assert operator.post(path, {"role": "admin", "active": "on"}).status_code == 403


def test_an_admin_adds_changes_and_removes_a_person_and_each_step_is_audited(visitor):
    admin = visitor("admin")
    weak = admin.post(f"{PEOPLE}add/", {"username": "night", "role": "viewer", "password": "short"})
    assert "too short" in weak.text
    admin.post(f"{PEOPLE}add/", {"username": "night", "role": "viewer", "password": PASSWORD})
    person = f"{PEOPLE}{User.objects.get(username='night').pk}"
    admin.post(f"{person}/change/", {"role": "approver", "active": "on", "password": "another long one"})
    assert User.objects.get(username="night").check_password("another long one")
    admin.post(f"{person}/change/", {"role": "approver"})
    admin.get(f"{person}/delete/")
    assert User.objects.filter(username="night").exists()
    admin.post(f"{person}/delete/")

    assert admin.get(f"{person}/change/").status_code == 404
    assert audited() == [
        ("person:created", "night", {"role": "viewer"}),
        ("person:changed", "night", {"role": "approver"}),
        ("person:password_changed", "night", None),
        ("person:changed", "night", {"active": False}),
        ("person:removed", "night", None),
    ]


def test_a_suspension_ends_every_login_of_that_person_and_no_other(visitor):
    admin, night, late = visitor("admin"), visitor("viewer"), Client()
    change = f"{PEOPLE}{night.user.pk}/change/"
    admin.post(change, {"role": "viewer"})
    late.force_login(night.user, "django.contrib.auth.backends.ModelBackend")  # it was under way
    admin.post(change, {"role": "viewer", "active": "on"})
    assert [each.get("/whoami/").status_code for each in (admin, night, late)] == [200, 302, 302]


def test_an_old_form_sets_nothing_over_a_suspension_not_even_its_password(visitor):
    admin, night = visitor("admin"), visitor("viewer")
    change = f"{PEOPLE}{night.user.pk}/change/"
    old = admin.get(change).context["form"].initial
    visitor("admin", "second").post(change, {"role": "viewer"})
    reply = admin.post(change, old | {"password": "another long one"})
    assert "second changed this after you opened it" in reply.text
    night.user.refresh_from_db()
    assert (night.user.is_active, night.user.check_password(PASSWORD)) == (False, True)


def test_every_time_names_its_zone(visitor, secrets):
    admin = visitor("admin")
    for path in (PEOPLE, address(models.Call), address(models.Event, "change", 1)):
        assert re.search(r"\d\d:\d\d:\d\d UTC<", admin.get(path).text), path
    assert admin.get(address(models.Call), {"o": "7"}).status_code == 200


def test_the_last_admin_stays_one(visitor):
    admin = visitor("admin")
    own = f"{PEOPLE}{admin.user.pk}"
    for view, form in [
        ("change", {"role": "viewer", "active": "on"}),
        ("change", {"role": "admin"}),
        ("delete", {}),
    ]:
        assert "is the only admin" in admin.post(f"{own}/{view}/", form).text
    visitor("admin", "second")
    assert admin.post(f"{own}/change/", {"role": "viewer", "active": "on"}).url == "/"
    assert admin.get(PEOPLE).status_code == 403


def test_anyone_changes_their_own_password_and_stays_logged_in(visitor):
    viewer, new = visitor("viewer"), dict.fromkeys(["new_password1", "new_password2"], "another long one")
    assert viewer.post("/admin/password_change/", {"old_password": "wrong"} | new).status_code == 200
    assert viewer.post("/admin/password_change/", {"old_password": PASSWORD} | new).status_code == 302
    assert viewer.get("/admin/").status_code == 200
    assert User.objects.get().check_password("another long one")
    assert models.Event.objects.latest("revision").kind == "person:password_changed"
