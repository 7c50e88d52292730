"""`toolhub plugin`, with no server running."""

import json

import pytest

import toolhub


def test_create_writes_a_working_file_and_never_overwrites_one(cli, tmp_path):
    assert cli("plugin", "create", "--name", "my-tools").stdout.startswith("Created plugins/my-tools.py.")
    assert "my_tools_hello" in cli("plugin", "list").stdout
    file = tmp_path / "plugins/my-tools.py"
    file.write_text("# mine")
    assert "File exists" in cli("plugin", "create", "--name", "my-tools").exception.message
    assert file.read_text() == "# mine"


@pytest.mark.parametrize("name", ["shop", "package", "builtin", "../up"])
def test_create_refuses_a_name_that_is_taken_or_unusable(cli, save, shop_source, scan, tmp_path, name):
    save("plugins/store.py", shop_source())
    scan()
    save("plugins/package/__init__.py", "")
    assert isinstance(cli("plugin", "create", "--name", name).exception, toolhub.InvalidInputError)
    assert not (tmp_path / "plugins" / f"{name}.py").exists()


def test_list_explains_errors_shadows_and_missing_settings(cli, save, shop_source):
    save("plugins/a.py", shop_source(tool="file_read"))
    save("plugins/b b.py", "1 / 0")
    printed = cli("plugin", "list").stdout
    assert "b b.py, line 1: ZeroDivisionError" in printed
    assert "builtin: file_read is shadowed by plugins/a.py" in printed
    assert "web_search needs set-up" in printed


def test_what_a_plugin_prints_does_not_spoil_the_json(cli, save, shop_source):
    save("plugins/shop.py", shop_source() + "print('hello'); plugin.on_cleanup(lambda: print('goodbye'))")
    done = cli("plugin", "list", "--json")
    assert [each["name"] for each in json.loads(done.stdout)["items"]] == ["builtin", "shop"]
    assert done.stderr == "hello\ngoodbye\n"


def test_a_loaded_path_is_remembered_until_it_is_forgotten(cli, save, shop_source):
    save("elsewhere/shop.py", shop_source())
    assert cli("plugin", "load", "--path", "elsewhere/shop.py").exit_code == 0
    assert cli("plugin", "disable", "shop").stdout == "shop is loaded, switched off.\n"
    assert cli("plugin", "enable", "shop").stdout == "shop is loaded.\n"
    assert cli("plugin", "unload", "shop").stdout == "shop is unloaded.\n"
    assert cli("plugin", "reload", "shop").stdout == "shop is loaded.\n"
    assert cli("plugin", "forget", "--path", "elsewhere/shop.py").exit_code == 0
    assert "ask" not in cli("plugin", "list").stdout


def test_loading_a_broken_plugin_fails_with_its_cause(cli, save):
    save("broken.py", "1 / 0")
    assert "ZeroDivisionError" in (done := cli("plugin", "load", "--path", "broken.py")).stdout
    assert done.exit_code == 1
    assert "ZeroDivisionError" in cli("plugin", "reload", "broken").exception.message
