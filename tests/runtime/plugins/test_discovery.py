import json
import sys

import pytest

import toolhub
from toolhub.runtime.plugins import controls, guarded

BUILT_INS = ["web_search", "file_read", "file_write", "code_exec", "api_call", "send_email", "db_query"]


@pytest.fixture
def install(save, tmp_path, monkeypatch):
    """Lay a package out as an installer would, with one entry point."""

    def install(source, target="acme_tools:plugin"):
        save("site/acme_tools.py", source)
        save("site/acme-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: acme\nVersion: 1.0\n")
        save("site/acme-1.0.dist-info/entry_points.txt", f"[toolhub.plugins]\nacme = {target}\n")
        monkeypatch.syspath_prepend(tmp_path / "site")

    yield install
    sys.modules.pop("acme_tools", None)


def test_with_no_plugins_folder_the_built_ins_load(hub, scan):
    assert {name: each["tools"] for name, each in scan().items()} == {"builtin": BUILT_INS}


def test_a_dropped_file_offers_its_tools_in_its_own_namespace(hub, save, shop_source, scan):
    file = save("plugins/my-tools.py", shop_source())
    found = scan()["shop"]
    assert (found["file"], found["version"], found["status"]) == (str(file), "1.0", "loaded")
    assert hub.tools.get_by_namespace("shop") == hub.tools.get_by_category("plugin") == ["ask"]
    assert hub.tools.execute_sync("ask", {}) == "one"


def test_the_first_place_wins_a_name_and_the_next_takes_over_when_it_goes(
    hub, operator, save, shop_source, scan, install
):
    places = {"project": "plugins/z.py", "home": ".toolhub/plugins/y.py", "added": "elsewhere/x.py"}
    files = {name: save(path, shop_source(name, name, "file_read")) for name, path in places.items()}
    install(shop_source("installed", "installed", "file_read"))
    controls.load_path(hub, operator, "elsewhere")
    for name, file in files.items():
        assert scan()["installed"]["shadowed"] == [{"tool": "file_read", "by": str(file)}]
        assert hub.tools.execute_sync("file_read", {}) == name
        file.unlink()
    assert scan()["builtin"]["shadowed"][0]["by"] == "entry point acme = acme_tools:plugin"
    assert hub.tools.execute_sync("file_read", {}) == "installed"


def test_a_new_earlier_plugin_takes_a_name_from_a_loaded_one(hub, save, shop_source, scan):
    save("plugins/b.py", shop_source("b", "b"))
    scan()
    save("plugins/a.py", shop_source("a", "a"))
    found = scan()
    assert (found["a"]["tools"], found["b"]["tools"]) == (["ask"], [])
    assert hub.tools.execute_sync("ask", {}) == "a"


@pytest.mark.parametrize("target", ["acme_tools", "acme_tools:plugin", "acme_tools:make"])
def test_an_entry_point_names_a_module_a_plugin_or_a_factory(hub, shop_source, scan, install, target):
    install(shop_source() + "def make(): return plugin", target)
    assert scan()["shop"]["tools"] == ["ask"]


def test_a_broken_entry_point_is_shown_by_its_name(hub, shop_source, scan, install):
    install(shop_source(), "acme_tools:gone")
    assert "AttributeError" in scan()["acme"]["error"]


def test_a_file_named_after_a_library_does_not_shadow_it(hub, save, scan):
    save(
        "plugins/json.py",
        """
        import json
        from toolhub import Plugin, tool
        plugin = Plugin("json", tools=[tool(lambda: json.dumps([1]), name="dump")])
        """,
    )
    scan()
    assert hub.tools.execute_sync("dump", {}) == "[1]"
    assert sys.modules["json"] is json


def test_a_package_imports_its_own_modules_and_reads_its_own_files(hub, save, scan):
    save("plugins/big-shop/__init__.py", "from .tools import plugin")
    save("plugins/big-shop/parts/prices.py", "PRICE = 3")
    save("plugins/big-shop/currency.txt", "EUR")
    save(
        "plugins/big-shop/tools.py",
        """
        from __future__ import annotations
        from dataclasses import dataclass
        from pathlib import Path
        from toolhub import Plugin
        from .parts.prices import PRICE

        plugin = Plugin("shop")

        @dataclass
        class Order:
            count: int

        @plugin.tool
        def price(order: Order) -> str:
            return f"{PRICE * order.count} {Path(__file__).with_name('currency.txt').read_text()}"
        """,
    )
    assert scan()["shop"]["error"] is None
    assert hub.tools.execute_sync("price", {"order": {"count": 2}}) == "6 EUR"


def test_private_hidden_and_backup_files_are_left_alone(hub, save, scan):
    for name in ("_helpers.py", ".#shop.py", "shop.py~", "shop.py.swp", "README.md", "data/x.py"):
        save(f"plugins/{name}", "raise SystemExit")
    assert list(scan()) == ["builtin"]


def test_files_load_as_editors_save_them(hub, save, shop_source, scan):
    save("plugins/a.py", shop_source("é", "a", "marked").replace("\n", "\r\n").encode("utf-8-sig"))
    save("plugins/b.py", ("# coding: latin-1" + shop_source("é", "b", "declared")).encode("latin-1"))
    scan()
    assert [hub.tools.execute_sync(name, {}) for name in ("marked", "declared")] == ["é", "é"]


@pytest.mark.parametrize(
    ("last_line", "cause"),
    [
        ("import no_such_library", "ModuleNotFoundError: No module named 'no_such_library'"),
        ("def broken(:", "SyntaxError"),
        ("import sys; sys.exit(3)", "SystemExit: 3"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("plugin.on_init(lambda: 1 / 0)", "on_init raised ZeroDivisionError"),
        ("plugin.on_init(lambda: __import__('sys').exit())", "on_init raised SystemExit"),
        ("plugin.add(answer)", "Plugin 'b' already has a tool named 'b'"),
        ("plugin.tool(name='c', timeout='soon')(note)", "timeout"),
    ],
)
def test_a_broken_plugin_shows_its_file_line_and_cause_and_harms_no_other(
    hub, save, shop_source, scan, last_line, cause
):
    for name in "ac":
        save(f"plugins/{name}.py", shop_source(name, name, name))
    source = shop_source("b", "b", "b") + last_line
    file = save("plugins/b.py", source)
    broken = scan()["b"]
    assert (broken["status"], broken["tools"]) == ("broken", [])
    assert broken["error"].startswith(f"{file}, line {len(source.splitlines())}: ")
    assert cause in broken["error"]
    assert [hub.tools.execute_sync(name, {}) for name in "ac"] == ["a", "c"]
    assert not hub.tools.has("b")


def test_files_that_hold_no_plugin_say_so(hub, save, shop_source, scan):
    save("plugins/empty.py", "")
    save("plugins/two.py", "from toolhub import Plugin\na, b = Plugin('a'), Plugin('b')")
    save("plugins/wide.py", shop_source().encode("utf-16"))
    found = scan()
    assert "It defines no plugins" in found["empty"]["error"]
    assert "It defines 2 plugins" in found["two"]["error"]
    assert "Save it as UTF-8" in found["wide"]["error"]


@pytest.mark.parametrize(
    ("last_line", "limit"),
    [
        ("import time; time.sleep(2)", "IMPORT_SECONDS"),
        ("import time; plugin.on_init(lambda: time.sleep(2))", "HOOK_SECONDS"),
    ],
)
def test_a_plugin_that_hangs_is_given_up(hub, save, shop_source, scan, monkeypatch, last_line, limit):
    scan()
    monkeypatch.setattr(guarded, limit, 0.1)
    save("plugins/shop.py", shop_source() + last_line)
    assert "did not finish within 0.1 s" in scan()["shop"]["error"]
    assert not hub.tools.has("ask")


def test_the_second_plugin_of_a_name_waits_until_the_name_is_free(hub, save, shop_source, scan):
    first = save("plugins/a.py", shop_source("a"))
    save("plugins/b.py", shop_source("b"))
    assert f"the name 'shop' is taken by {first}" in scan()["b"]["error"]
    first.unlink()
    assert list(scan()) == ["builtin", "shop"]
    assert hub.tools.execute_sync("ask", {}) == "b"


def test_a_plugin_cannot_put_the_built_ins_out_of_use_by_taking_their_name(hub, save, shop_source, scan):
    save("plugins/mine.py", shop_source(name="builtin"))
    found = scan()
    assert found["builtin"]["tools"] == BUILT_INS
    assert "the name 'builtin' is taken" in found["mine"]["error"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("nowhere", "no file or folder"),
        ("notes/a.txt", "neither"),
        ("notes", "holds no plugin"),
        ("", "not a path"),
    ],
)
def test_a_path_without_plugins_is_not_remembered(hub, operator, save, path, cause):
    save("notes/a.txt", "")
    with pytest.raises(toolhub.InvalidInputError, match=cause):
        controls.load_path(hub, operator, path)
    with pytest.raises(toolhub.ToolhubError):
        controls.forget_path(hub, operator, path)


def test_no_code_is_loaded_from_the_folder_that_agents_write_to(hub, operator, shop_source, scan, tmp_path):
    file = toolhub.workspace_path("shop.py")
    file.write_text(shop_source())
    with pytest.raises(toolhub.InvalidInputError, match="where agents write files"):
        controls.load_path(hub, operator, str(file))
    (tmp_path / "plugins").symlink_to(file.parent)
    assert "where agents write files" in scan()["shop"]["error"]


@pytest.mark.parametrize("copy", ["shop copy.py", "shop (1).py", "shop-old.py"])
def test_a_copy_does_not_take_over(hub, save, shop_source, scan, copy):
    save("plugins/shop.py", shop_source())
    scan()
    save(f"plugins/{copy}", shop_source("copied"))
    assert scan()["shop"]["file"].endswith("/shop.py")
    assert hub.tools.execute_sync("ask", {}) == "one"


def test_a_tool_that_was_not_added_gets_a_hint(save, scan):
    save(
        "plugins/shop.py", "from toolhub import Plugin, tool\nplugin = Plugin('shop')\n@tool\ndef ask(): ..."
    )
    assert "@plugin.tool" in scan()["shop"]["error"]
