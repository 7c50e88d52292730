"""`toolhub plugin`, with no server running."""

import json

import pytest

import toolhub


@pytest.fixture
def run(cli):
    return lambda *words: cli("plugin", *words, catch_exceptions=True)


def test_create_writes_a_working_file_and_never_overwrites_one(run, tmp_path):
    assert run("create", "--name", "my-tools").stdout.startswith("Created plugins/my-tools.py.")
    assert "my_tools_hello" in run("list").stdout
    file = tmp_path / "plugins/my-tools.py"
    file.write_text("# mine")
    assert "File exists" in run("create", "--name", "my-tools").exception.message
    assert file.read_text() == "# mine"


@pytest.mark.parametrize("name", ["shop", "package", "builtin", "../up"])
def test_create_refuses_a_name_that_is_taken_or_unusable(run, save, shop_source, scan, tmp_path, name):
    save("plugins/store.py", shop_source())
    scan()
    save("plugins/package/__init__.py", "")
    assert isinstance(run("create", "--name", name).exception, toolhub.InvalidInputError)
    assert not (tmp_path / "plugins" / f"{name}.py").exists()


def test_list_explains_errors_shadows_and_missing_settings(run, save, shop_source):
    save("plugins/a.py", shop_source(tool="file_read"))
    save("plugins/b b.py", "1 / 0")
    printed = run("list").stdout
    assert "b b.py, line 1: ZeroDivisionError" in printed
    assert "builtin: file_read is shadowed by plugins/a.py" in printed
    assert "web_search needs set-up" in printed


def test_what_a_plugin_prints_does_not_spoil_the_json(run, save, shop_source):
    save("plugins/shop.py", shop_source() + "print('hello'); plugin.on_cleanup(lambda: print('goodbye'))")
    done = run("list", "--json")
    assert [each["name"] for each in json.loads(done.stdout)["items"]] == ["builtin", "shop"]
    assert done.stderr == "hello\ngoodbye\n"


def test_a_loaded_path_is_remembered_until_it_is_forgotten(run, save, shop_source):
    save("elsewhere/shop.py", shop_source())
    assert run("load", "--path", "elsewhere/shop.py").exit_code == 0
    assert run("disable", "shop").stdout == "shop is loaded, switched off.\n"
    assert run("enable", "shop").stdout == "shop is loaded.\n"
    assert run("unload", "shop").stdout == "shop is unloaded.\n"
    assert run("reload", "shop").stdout == "shop is loaded.\n"
    assert run("forget", "--path", "elsewhere/shop.py").exit_code == 0
    assert "ask" not in run("list").stdout


def test_loading_a_broken_plugin_fails_with_its_cause(run, save):
    save("broken.py", "1 / 0")
    assert "ZeroDivisionError" in (done := run("load", "--path", "broken.py")).stdout
    assert done.exit_code == 1
    assert "ZeroDivisionError" in run("reload", "broken").exception.message


def test_a_deleted_plugin_that_was_off_is_listed_until_it_is_removed(run, save, shop_source):
    file = save("plugins/shop.py", shop_source())
    run("disable", "shop")
    assert "still there" in run("remove", "shop").exception.message
    file.unlink()
    assert "missing, switched off" in run("list").stdout
    assert run("remove", "shop").stdout.startswith("Removed shop.")
    assert "shop" not in [each["name"] for each in json.loads(run("list", "--json").stdout)["items"]]
