"""A plugin's switch and name stay with it, whatever happens to its file."""

import pytest

import toolhub
from toolhub.core.errors import InUseError
from toolhub.runtime.controls import groups
from toolhub.runtime.plugins import controls, loader
from toolhub.store.models import Event

BROKEN = "def broken(:"


class Bench:
    """A hub that can be restarted."""

    def __init__(self, hub, admin):
        self.hub = hub
        self.admin = admin

    def rows(self):
        return {
            each["name"]: each for each in controls.current_plugins(self.hub) if each["name"] != "builtin"
        }

    def states(self):
        return {name: (each["status"], each["enabled"]) for name, each in self.rows().items()}

    def switch(self, name, on, seconds=None):
        self.rows()
        groups.switch_provider(self.hub.database, self.admin, f"plugin:{name}", on, seconds)

    def restart(self):
        self.hub.close()
        self.hub = toolhub.open()


@pytest.fixture
def bench(hub, operator):
    return Bench(hub, operator)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("mended", ["billing_tools.py", "moved.py"])
def test_a_broken_file_that_was_switched_off_stays_off_once_mended(bench, save, shop_source, mended, restart):
    file = save("plugins/billing_tools.py", shop_source(name="billing") + BROKEN)
    bench.switch("billing_tools", False)
    if restart:
        bench.restart()
    file.unlink()
    save(f"plugins/{mended}", shop_source(name="billing"))
    assert bench.states() == {"billing": ("loaded", False)}
    assert bench.rows()["billing"]["switched_by"] == bench.admin.name
    with pytest.raises(toolhub.DisabledError):
        bench.hub.tools.execute_sync("ask", {})


def test_it_is_off_before_its_tools_are_offered(bench, save, shop_source, monkeypatch):
    save("plugins/billing_tools.py", shop_source(name="billing") + BROKEN)
    bench.switch("billing_tools", False)
    save("plugins/billing_tools.py", shop_source(name="billing"))
    offer, seen = loader.offer_tools, []

    def offer_and_look(*arguments):
        offer(*arguments)
        seen.append(bench.hub.tools.is_enabled("ask"))

    monkeypatch.setattr(loader, "offer_tools", offer_and_look)
    bench.rows()
    assert seen == [False]


def test_a_broken_file_keeps_its_row_when_it_is_renamed(bench, save):
    file = save("plugins/first.py", BROKEN)
    bench.switch("first", False)
    file.rename(file.with_name("second.py"))
    assert bench.states() == {"first": ("broken", False)}
    assert bench.rows()["first"]["file"].endswith("second.py")


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("renamed", ["shop.py", "store.py"])
def test_a_renamed_plugin_keeps_its_switch_and_timer(bench, save, shop_source, renamed, restart):
    file = save("plugins/shop.py", shop_source())
    bench.switch("shop", False, 600)
    until = bench.rows()["shop"]["until"]
    if restart:
        bench.restart()
    file.unlink()
    save(f"plugins/{renamed}", shop_source(name="store"))
    assert bench.states() == {"store": ("loaded", False)}
    assert bench.rows()["store"]["until"] == until
    [event] = Event.objects.filter(kind="plugin:renamed")
    assert (event.before, event.after) == ({"name": "shop"}, {"name": "store"})


def test_the_old_name_stays_off_for_a_plugin_that_comes_back_under_it(bench, save, shop_source):
    save("plugins/a.py", shop_source())
    bench.switch("shop", False)
    save("plugins/a.py", shop_source(name="blog", tool="post"))
    bench.switch("blog", True)
    save("plugins/b.py", shop_source())
    assert bench.states() == {"blog": ("loaded", True), "shop": ("loaded", False)}


def test_a_rename_that_is_taken_back_keeps_the_latest_switch(bench, save, shop_source):
    save("plugins/shop.py", shop_source())
    bench.switch("shop", False)
    save("plugins/shop.py", shop_source(name="store"))
    bench.switch("store", True)
    save("plugins/shop.py", shop_source())
    assert bench.states() == {"shop": ("loaded", True)}


def test_taking_the_name_of_a_plugin_that_is_off_does_not_switch_it_on(bench, save, shop_source):
    old = save("plugins/old.py", shop_source(name="store", tool="tell"))
    save("plugins/shop.py", shop_source())
    for name, on in (("store", False), ("shop", False), ("shop", True)):
        bench.switch(name, on)
    old.unlink()
    save("plugins/shop.py", shop_source(name="store"))
    assert bench.states() == {"store": ("loaded", False)}


def test_a_broken_file_stays_off_when_a_plugin_takes_its_rows_name(bench, save, shop_source):
    save("plugins/shop.py", BROKEN)
    bench.switch("shop", False)
    save("plugins/other.py", shop_source())
    bench.rows()
    save("plugins/shop.py", shop_source(name="mended", tool="tell"))
    assert bench.states()["mended"] == ("loaded", False)


def test_deleting_a_copy_that_is_off_leaves_the_original_on(bench, save, shop_source):
    save("plugins/shop.py", shop_source())
    copy = save("plugins/shop2.py", shop_source())
    bench.switch("shop2", False)
    copy.unlink()
    assert bench.states() == {"shop": ("loaded", True), "shop2": ("missing", False)}


@pytest.mark.parametrize("fault", ["", BROKEN])
def test_an_unloaded_file_stays_out_when_it_is_renamed(bench, save, shop_source, notes, fault):
    file = save("plugins/first.py", shop_source() + fault)
    [name] = bench.rows()
    controls.unload_plugin(bench.hub, bench.admin, name)
    before = notes()
    file.unlink()
    save("plugins/second.py", shop_source())
    assert bench.states() == {name: ("unloaded", True)}
    assert notes() == before
    assert controls.reload_plugin(bench.hub, bench.admin, name)["status"] == "loaded"


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize(
    ("original", "copy"),
    [("shop", "Copy of shop"), ("shop", "backup"), ("store_tools", "Copy of store_tools")],
)
def test_a_copy_that_sorts_first_takes_no_name(bench, save, shop_source, original, copy, known):
    file = save(f"plugins/{original}.py", shop_source())
    if known:
        bench.rows()
    save(f"plugins/{copy}.py", shop_source("copied"))
    assert bench.rows()["shop"]["file"] == str(file)
    assert bench.hub.tools.execute_sync("ask", {}) == "one"


def test_a_file_keeps_its_name_through_a_restart_even_while_it_is_broken(bench, save, shop_source):
    file = save("plugins/store.py", shop_source())
    bench.rows()
    save("plugins/backup.py", shop_source("copied"))
    for source, status in ((shop_source(), "loaded"), (BROKEN, "broken")):
        bench.restart()
        file.write_text(source)
        rows = bench.rows()
        assert (rows["shop"]["file"], rows["shop"]["status"]) == (str(file), status)
        assert f"is taken by {file}" in rows["backup"]["error"]


def test_the_original_gets_its_name_back_from_a_copy(bench, save, shop_source):
    save("plugins/Copy of shop.py", shop_source("copied"))
    bench.rows()
    save("plugins/shop.py", shop_source())
    bench.rows()
    assert bench.hub.tools.execute_sync("ask", {}) == "one"


def test_only_a_plugin_whose_file_is_gone_can_be_removed(bench, save, shop_source):
    file = save("plugins/shop.py", shop_source())
    bench.switch("shop", False)
    with pytest.raises(InUseError, match="still there"):
        controls.remove_plugin(bench.hub, bench.admin, "shop")
    save("plugins/shop.py", shop_source(name="store"))
    bench.rows()
    file.unlink()
    controls.remove_plugin(bench.hub, bench.admin, "store")
    assert bench.rows() == {}
    event = Event.objects.get(kind="plugin:forgotten")
    assert (event.name, event.actor, event.before["enabled"]) == ("store", bench.admin.name, False)
    save("plugins/shop.py", shop_source())
    assert bench.states() == {"shop": ("loaded", True)}
