import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

import toolhub
from toolhub.core.policy.callers import SYSTEM
from toolhub.runtime.controls import groups
from toolhub.runtime.plugins.public import load_default_plugins


@pytest.fixture
def add(hub, tmp_path):
    def add(name, extra=""):
        (tmp_path / "plugins").mkdir(exist_ok=True)
        (tmp_path / f"plugins/{name}.py").write_text(toolhub.create_plugin_template(name) + extra)
        load_default_plugins(hub)

    return add


def test_a_viewer_sees_each_plugin_and_its_trouble_as_text_with_no_controls(visitor, add):
    add("shop", "plugin.tool(name='file_read')(lambda: 1)")
    add("broken", "raise ValueError('<b>no</b>')")
    page = visitor("viewer").get("/plugins/").text
    for expected in (
        "plugins/shop.py",
        "0.1.0",
        "/tools/shop_hello/",
        "&lt;b&gt;no",
        "is taken by",
        "needs set-up",
    ):
        assert expected in page
    assert "/plugins/shop/" not in page


def test_undo_brings_back_a_switchs_timer_and_author_unless_it_was_switched_since(hub, admin, add):
    add("shop")
    groups.switch_provider(hub.database, SYSTEM, "plugin:shop", False, 900)
    before = hub.catalog.providers["plugin:shop"]
    undo = admin.post("/plugins/shop/switch/", {"enabled": "true"}).json()["undo"]
    admin.post(undo["path"], undo["values"])
    assert hub.catalog.providers["plugin:shop"] == before
    assert "Nothing was undone" in admin.post(undo["path"], undo["values"]).json()["message"]


def test_an_admin_switches_unloads_and_reloads(hub, visitor, add):
    add("shop")
    admin = visitor()
    admin.post("/plugins/shop/switch/", {"enabled": "false"})
    assert not hub.tools.is_enabled("shop_hello")
    undo = admin.post("/plugins/shop/unload/").json()["undo"]
    assert "saves are ignored" in admin.get("/plugins/").text
    assert admin.post(undo["path"]).json()["message"] == "shop 0.1.0 is loaded."
    assert "by admin" in admin.get("/plugins/").text


def test_a_reload_that_fails_says_why(visitor, add):
    add("shop")
    add("shop", "1 / 0")
    admin = visitor()
    reply = admin.post("/plugins/shop/reload/")
    assert (reply.status_code, "ZeroDivisionError" in reply.text) == (400, True)
    assert "The last good version still runs" in admin.get("/plugins/").text


def test_more_plugins_take_no_more_queries(visitor, add):
    admin, counts = visitor(), []
    for name in "abc":
        add(name)
        with CaptureQueriesContext(connection) as queries:
            admin.get("/plugins/")
        counts.append(len(queries))
    assert len(set(counts)) == 1


def test_the_link_to_more_tools_finds_them_in_any_namespace(admin, add):
    add("shop", "for n in range(34): plugin.tool(name=f'extra_{n}', namespace='elsewhere')(lambda: 1)")
    link = re.search(r'href="([^"]+)">and 5 more', admin.get("/plugins/").text)[1]
    assert "extra_33" in admin.get(link).text
