"""A plugin that hangs holds up no other. Each waits here until the test lets it go."""

import sys
import threading
from types import SimpleNamespace

import pytest

from tests.support.waiting import wait_until
from toolhub.runtime.plugins import loader as loader_module
from toolhub.runtime.plugins import loading
from toolhub.runtime.plugins.service import loader_of
from toolhub.store.models import Event, Plugin, PluginSync

AT_IMPORT = "import latch; latch.go.wait()"
IN_A_HOOK = "import latch; plugin.on_init(lambda: latch.go.wait())"
either_way = pytest.mark.parametrize("hang", [AT_IMPORT, IN_A_HOOK])


@pytest.fixture
def go(hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "latch", latch := SimpleNamespace(go=threading.Event()))
    monkeypatch.setattr(loading, "PATIENCE_SECONDS", 0.02)
    yield latch.go
    latch.go.set()


@pytest.fixture
def loader(hub):
    loader = loader_of(hub)
    loader.use_defaults()
    loader.sync()
    return loader


@pytest.fixture
def watch(loader):
    """Make passes, as a server does, until something holds."""
    return lambda condition: wait_until(lambda: loader.sync_once() or condition())


@either_way
def test_another_plugin_loads_meanwhile(hub, go, watch, save, shop_source, hang):
    save("plugins/a.py", shop_source(name="a", tool="slow") + hang)
    save("plugins/b.py", shop_source(name="b", tool="quick"))
    watch(lambda: hub.tools.has("quick"))
    assert not hub.tools.has("slow")
    assert not Plugin.objects.filter(name="a").exists()  # it is not called broken
    go.set()
    watch(lambda: hub.tools.has("slow"))


@either_way
def test_the_last_good_version_runs_meanwhile(hub, go, loader, watch, save, shop_source, hang):
    save("plugins/shop.py", shop_source("old"))
    loader.sync()
    save("plugins/shop.py", shop_source("new") + hang)
    loader.sync_once()
    assert hub.tools.execute_sync("ask", {}) == "old"
    go.set()
    watch(lambda: hub.tools.execute_sync("ask", {}) == "new")


def test_a_mended_file_does_not_wait_for_its_hanging_version(hub, go, loader, watch, save, shop_source):
    save("plugins/shop.py", shop_source("hangs") + AT_IMPORT)
    loader.sync_once()
    save("plugins/shop.py", shop_source("mended"))
    watch(lambda: hub.tools.has("ask"))
    go.set()
    loader.sync()
    assert hub.tools.execute_sync("ask", {}) == "mended"


def test_one_that_is_removed_amid_its_hooks_is_cleaned_up(hub, go, loader, watch, save, shop_source, notes):
    file = save("plugins/shop.py", shop_source() + IN_A_HOOK)
    watch(lambda: notes() == ["init one"])
    file.unlink()
    loader.sync()
    go.set()
    wait_until(lambda: notes() == ["init one", "cleanup one"])
    assert not hub.tools.has("ask")


def test_a_request_is_not_answered_before_its_plugin_has_loaded(hub, go, loader, save, shop_source):
    hub.membership.start_serving()
    go.set()
    save("plugins/shop.py", shop_source() + AT_IMPORT)
    loader.sync()
    served = PluginSync.objects.get().revision
    go.clear()
    Plugin.objects.filter(name="shop").update(reloads=1)
    loader.sync_once()
    assert PluginSync.objects.get().revision == served
    go.set()
    loader.sync()
    assert PluginSync.objects.get().revision > served


def test_a_start_waits_only_for_plugins_that_ran_before(hub, go, loader, save, shop_source, monkeypatch):
    monkeypatch.setattr(loader_module, "IDLE_START_SECONDS", 0.02)
    save("plugins/shop.py", shop_source() + AT_IMPORT)
    loader.sync_at_start()
    assert not hub.tools.has("ask")
    go.set()
    loader.sync()

    go.clear()
    save("plugins/shop.py", shop_source("new") + AT_IMPORT)
    threading.Timer(0.2, go.set).start()
    loader.sync_at_start()
    assert hub.tools.execute_sync("ask", {}) == "new"


@either_way
@pytest.mark.parametrize("how", ["sync", "sync_at_start"])
def test_a_slow_plugin_lends_no_name_to_a_later_one(hub, go, loader, save, shop_source, hang, how):
    go.set()
    save("plugins/a.py", shop_source("first", name="a") + hang)
    save("plugins/b.py", shop_source("second", name="b"))
    loader.sync()
    loader.slots = {}  # as in a new process
    go.clear()
    threading.Timer(0.2, go.set).start()
    getattr(loader, how)()
    assert hub.tools.execute_sync("ask", {}) == "first"
    assert not Event.objects.filter(kind="tool:redeclared").exists()
