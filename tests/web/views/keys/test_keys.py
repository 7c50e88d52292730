import html
import json
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from toolhub import Tool
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls.keys import create_key, revoke_key
from toolhub.store.models import ApiKey
from toolhub.store.queries.keys import PAGE_SIZE

FORM = {"name": "support", "role": "agent", "reach": "all", "hold_seconds": "25", "expires": "never"}


def made(hub, name="support", **settings):
    return create_key(hub.database, SYSTEM, {"name": name, "role": "agent", **settings})[0]


def preformatted(reply, element):
    return html.unescape(re.search(rf'<pre id="{element}"[^>]*>(.*?)</pre>', reply.text, re.DOTALL)[1])


def test_a_new_key_gets_the_forms_settings(hub, admin):
    settings = {"reach": "some", "namespace": ["shop", " a, b ", ""], "attributes": '{"level": 3}'}
    settings |= {"trusted": "on", "hold_seconds": "1.5", "rate_limit": " 5 / minutes", "expires": "7"}
    admin.post("/keys/create/", FORM | settings)
    (caller,) = hub.catalog.keys.values()
    assert (caller.namespaces, caller.attributes, caller.trusted) == ({"shop", "a, b"}, {"level": 3}, True)
    assert (caller.name, caller.hold_seconds, caller.rate_limit) == ("support", 1.5, "5/minute")
    assert timedelta(days=6) < caller.expires_at - timezone.now() <= timedelta(days=7)


@pytest.mark.parametrize(("reach", "ticked", "stored"), [("some", [], []), ("all", ["shop"], None)])
def test_choosing_no_namespace_is_not_choosing_all(admin, reach, ticked, stored):
    admin.post("/keys/create/", FORM | {"reach": reach, "namespace": ticked})
    assert ApiKey.objects.get().namespaces == stored


def test_a_key_is_shown_once_in_snippets_that_outwait_its_hold(admin, settings):
    settings.TOOLHUB_URL = "https://tools.example.com"
    created = admin.post("/keys/create/", FORM | {"hold_seconds": "120"})
    secret = preformatted(created, "secret")
    assert "no-store" in created["Cache-Control"]
    assert json.loads(preformatted(created, "snippet-cursor"))["mcpServers"]["toolhub"] == {
        "url": "https://tools.example.com/mcp",
        "headers": {"Authorization": f"Bearer {secret}", "Toolhub-Longest-Name": "52"},
    }
    assert "client_session_timeout_seconds=155" in preformatted(created, "snippet-openai-agents")
    for path in ("/keys/", f"/keys/{ApiKey.objects.get().pk}/"):
        later = admin.get(path).text
        assert (secret[:10] in later, secret in later) == (True, False)


def test_a_faulty_form_names_the_fault_and_makes_no_key(hub, admin):
    made(hub, "taken")
    for fault, cause in [
        ({"name": "taken"}, "already a key named 'taken'"),
        ({"name": " "}, "'name'"),
        ({"role": "king"}, "'role'"),
        ({"attributes": "team=ops"}, "must be JSON"),
        ({"attributes": '{"a": NaN}'}, "must be JSON"),
        ({"attributes": "[1]"}, "'attributes'"),
        ({"hold_seconds": "601"}, "600"),
        ({"hold_seconds": "nan"}, "'hold_seconds'"),
        ({"rate_limit": "fast"}, "10/minute"),
        ({"budget": "missing"}, "no budget named 'missing'"),
        ({"expires": "soon"}, "expiry"),
    ]:
        reply = admin.post("/keys/create/", FORM | fault)
        assert (reply.status_code in (400, 404), cause in reply.text) == (True, True), reply.text
    assert ApiKey.objects.count() == 1


def test_a_change_holds_at_once_and_may_leave_the_expiry_alone(hub, admin):
    key = made(hub, expires_at=timezone.now() + timedelta(hours=1), attributes={"api_token": "old"})
    changes = {"expires": "unchanged", "attributes": '{"api_token": "new"}'}
    admin.post(f"/keys/{key.pk}/change/", FORM | changes)
    (caller,) = hub.catalog.keys.values()
    assert (caller.attributes, caller.expires_at) == ({"api_token": "new"}, key.expires_at)


def test_a_stale_page_cannot_touch_a_newer_key_of_the_same_name(hub, admin):
    old = made(hub)
    admin.post(f"/keys/{old.pk}/revoke/")
    assert hub.catalog.keys == {}
    made(hub)
    for verb in ("revoke", "change"):
        assert "revoked already" in admin.post(f"/keys/{old.pk}/{verb}/", FORM | {"role": "admin"}).text
    assert [caller.role for caller in hub.catalog.keys.values()] == ["agent"]


def test_a_keys_page_shows_the_tools_that_it_is_offered(hub, admin):
    hub.provide("plugin:shop", [Tool(name, execute=dict, namespace=name) for name in ("refund", "purge")])
    page = admin.get(f"/keys/{made(hub, namespaces=['refund']).pk}/").text
    assert ("/tools/refund/" in page, "/tools/purge/" in page) == (True, False)
    assert admin.get(f"/keys/{10**30}/").status_code == 404


def test_the_list_is_searched_and_paged_and_keeps_names_as_text(hub, admin):
    def listed(query=""):
        page = admin.get(f"/keys/{query}").text
        return re.findall(r'class="name clip" href="[^"]+">(.*?)</a>', page), page

    assert "No keys yet" in listed()[1]
    for name in ("<b>first", "gone", *(f"agent-{number}" for number in range(PAGE_SIZE))):
        made(hub, name)
    revoke_key(hub.database, SYSTEM, "gone")
    newest, page = listed()
    assert (len(newest), newest[-1]) == (PAGE_SIZE, "agent-0")
    assert listed("?" + re.search(r"before=\d+", page)[0])[0] == ["&lt;b&gt;first"]
    assert (listed("?q=AGENT-49")[0], listed("?show=revoked")[0]) == (["agent-49"], ["gone"])
    assert admin.get("/keys/?before=last").status_code == 400


def test_only_an_admin_sees_or_makes_keys(visitor):
    operator = visitor("operator")
    assert (operator.get("/keys/").status_code, operator.post("/keys/create/", FORM).status_code) == (
        403,
        403,
    )
    assert not ApiKey.objects.exists()


def test_a_keys_app_is_set_in_its_form_and_a_scope_that_leaves_it_out_is_queried(admin, read):
    queried = admin.post("/keys/create/", FORM | {"app": "crm", "reach": "some", "warned": ""})
    assert ("own tools will be refused" in queried.text, ApiKey.objects.exists()) == (True, False)
    admin.post(
        "/keys/create/", FORM | {"app": " crm ", "reach": "some", "more_namespaces": "crm", "warned": ""}
    )
    assert "App crm , whose own tools" in read(f"/keys/{ApiKey.objects.get(app='crm').pk}/")
