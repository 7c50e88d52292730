import asyncio
import os
import sys

import pytest

import toolhub
from tests.support.waiting import eventually
from toolhub.runtime.controls import groups
from toolhub.runtime.plugins import controls
from toolhub.store.models import Call

WAITS = """
import asyncio

@plugin.tool
async def slow() -> str:
    note("started")
    while not Path("go").exists():
        await asyncio.sleep(0.01)
    from .late import WORD
    return WORD
"""


def test_hooks_run_once_for_each_load_and_at_shutdown(hub, save, shop_source, scan, notes):
    for answer in ("one", "one", "two"):
        save("plugins/shop.py", shop_source(answer))
        scan()
    hub.close()
    assert notes() == ["init one", "init two", "cleanup one", "cleanup two"]


def test_an_edit_of_the_same_size_and_time_is_loaded(hub, save, shop_source, scan):
    file = save("plugins/shop.py", shop_source("one"))
    scan()
    before = file.stat()
    save("plugins/shop.py", shop_source("two"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    scan()
    assert hub.tools.execute_sync("ask", {}) == "two"


@pytest.mark.parametrize("fault", ["def broken(:", "plugin.on_init(lambda: 1 / 0)"])
def test_a_broken_save_keeps_the_last_good_version_and_says_so(hub, save, shop_source, scan, notes, fault):
    save("plugins/shop.py", shop_source("one"))
    scan()
    save("plugins/shop.py", shop_source("two") + fault)
    found = scan()["shop"]
    assert (found["status"], found["tools"]) == ("stale", ["ask"])
    assert "shop.py, line" in found["error"]
    assert hub.tools.execute_sync("ask", {}) == "one"
    assert "cleanup one" not in notes()
    save("plugins/shop.py", shop_source("three"))
    assert scan()["shop"]["error"] is None
    assert hub.tools.execute_sync("ask", {}) == "three"


async def test_a_running_call_finishes_on_the_old_code_before_that_is_cleaned_up(
    hub, save, shop_source, scan, notes
):
    def release(word):
        save("plugins/shop/__init__.py", shop_source(word) + WAITS)
        save("plugins/shop/late.py", f"WORD = {word!r}")
        scan()

    release("one")
    running = asyncio.create_task(hub.tools.execute("slow", {}))
    await eventually(lambda: "started one" in notes())
    release("two")
    assert await hub.tools.execute("ask", {}) == "two"
    assert "cleanup one" not in notes()
    save("go", "")
    assert await running == "one"
    await eventually(lambda: "cleanup one" in notes())


@pytest.mark.parametrize(("answer", "runs"), [("one", ["run one"]), ("two", [])])
async def test_an_approval_outlasts_a_reload_only_of_the_same_code(
    hub, operator, save, shop_source, scan, notes, answer, runs
):
    save("plugins/shop.py", shop_source("one", approval=True))
    scan()
    waiting = asyncio.create_task(hub.tools.execute("ask", {}))
    card = await eventually(Call.objects.filter(status="pending").first)
    save("plugins/shop.py", shop_source(answer, approval=True))
    controls.reload_plugin(hub, operator, "shop")
    hub.approvals.approve(operator, card.id)
    await asyncio.wait([waiting])
    assert isinstance(waiting.exception(), toolhub.DefinitionChangedError) == (not runs)
    assert [line for line in notes() if line.startswith("run")] == runs


def test_operators_settings_outlast_a_reload_and_a_removal(hub, operator, save, shop_source, scan):
    file = save("plugins/shop.py", shop_source())
    scan()
    hub.tools.set_priority("ask", 7)
    groups.switch_provider(hub.database, operator, "plugin:shop", False)
    file.unlink()
    assert scan()["shop"]["status"] == "missing"
    save("plugins/renamed.py", shop_source("two"))
    assert scan()["shop"]["enabled"] is False
    with pytest.raises(toolhub.DisabledError):
        hub.tools.execute_sync("ask", {})
    assert hub.tools.get("ask").priority == 7


def test_a_removed_file_is_cleaned_up_and_leaves_no_module(hub, save, shop_source, scan, notes):
    modules = {name for name in sys.modules if name.startswith("_toolhub_plugin")}
    file = save("plugins/shop.py", shop_source())
    scan()
    file.unlink()
    assert "shop" not in scan()
    assert notes() == ["init one", "cleanup one"]
    assert {name for name in sys.modules if name.startswith("_toolhub_plugin")} <= modules
    with pytest.raises(toolhub.UnknownToolError):
        hub.tools.execute_sync("ask", {})


def test_a_save_may_rename_the_plugin_and_its_tools(hub, save, shop_source, scan):
    save("plugins/shop.py", shop_source())
    scan()
    save("plugins/shop.py", shop_source(name="store", tool="tell"))
    assert list(scan()) == ["builtin", "store"]
    assert hub.tools.get_by_category("plugin") == ["tell"]


def test_a_failing_clean_up_stops_neither_the_others_nor_the_reload(
    hub, save, shop_source, scan, notes, caplog
):
    save("plugins/shop.py", shop_source("one") + "plugin.on_cleanup(lambda: 1 / 0)")
    scan()
    save("plugins/shop.py", shop_source("two"))
    assert scan()["shop"]["status"] == "loaded"
    assert "cleanup one" in notes()
    assert "on_cleanup raised ZeroDivisionError" in caplog.text


def test_an_unloaded_plugin_stays_out_through_saves_and_restarts(
    hub, operator, save, shop_source, scan, notes
):
    save("plugins/shop.py", shop_source("one"))
    assert controls.unload_plugin(hub, operator, "shop")["status"] == "unloaded"
    save("plugins/shop.py", shop_source("two"))
    hub.close()
    hub = toolhub.open()
    controls.current_plugins(hub)
    assert not hub.tools.get_by_namespace("shop")
    assert notes() == ["init one", "cleanup one"]
    assert controls.reload_plugin(hub, operator, "shop")["status"] == "loaded"
    assert hub.tools.execute_sync("ask", {}) == "two"


def test_a_reload_tries_an_unchanged_broken_plugin_again(hub, operator, save, shop_source, scan):
    save("plugins/shop.py", shop_source() + "Path('needed').read_text()")
    assert scan()["shop"]["status"] == "broken"
    save("needed", "")
    assert controls.reload_plugin(hub, operator, "shop")["status"] == "loaded"


def test_a_forgotten_path_unloads_its_plugins(hub, operator, save, shop_source, scan):
    save("elsewhere/shop.py", shop_source())
    assert [each["name"] for each in controls.load_path(hub, operator, "elsewhere")] == ["shop"]
    controls.forget_path(hub, operator, "elsewhere/")
    assert list(scan()) == ["builtin"]


def test_an_unknown_plugin_suggests_the_nearest(hub, operator):
    with pytest.raises(toolhub.NotFoundError, match="Did you mean 'builtin'"):
        controls.reload_plugin(hub, operator, "builtins")
