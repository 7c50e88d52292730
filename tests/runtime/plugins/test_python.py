import asyncio

import pytest

import toolhub
from tests.support.waiting import eventually
from toolhub import Plugin, create_plugin_template, global_plugin_registry, load_plugins, tool
from toolhub.store.models import Call


def plugin_answering(answer, **options):
    return Plugin("shop", tools=[tool(lambda: answer, name="ask", **options)])


async def test_load_plugins_gives_the_tools_of_those_paths_and_loads_each_once(hub, save, shop_source, notes):
    file = save("mine/shop.py", shop_source())
    save("mine/broken.py", "raise SystemExit")
    save("plugins/other.py", shop_source(name="other", tool="other"))
    assert (
        list(await load_plugins([file.parent]))
        == list(await load_plugins(file))
        == hub.tools.list()
        == ["ask"]
    )
    assert notes() == ["init one"]


async def test_load_plugins_without_paths_loads_what_a_server_would(hub, save, shop_source):
    save("plugins/shop.py", shop_source())
    assert {"ask", "file_read"} < set(await load_plugins())


async def test_a_missing_path_loads_nothing(hub, save, shop_source):
    with pytest.raises(toolhub.InvalidInputError, match="no file or folder"):
        await load_plugins([save("shop.py", shop_source()), "nowhere"])
    assert hub.tools.list() == []


async def test_a_scripts_own_tool_keeps_its_name(hub, save, shop_source):
    hub.tools.register(tool(lambda: "mine", name="ask"))
    assert await load_plugins(save("shop.py", shop_source())) == {}
    assert await hub.tools.execute("ask", {}) == "mine"


@pytest.mark.parametrize(
    ("name", "hello"), [("my-tools", "my_tools_hello"), ("3d", "hello_3d"), ("class", "class_hello")]
)
async def test_the_template_loads_and_runs_as_written(hub, save, name, hello):
    assert list(await load_plugins(save(f"{name}.py", create_plugin_template(name)))) == [hello]
    assert (await hub.tools.execute(hello, {}))["greeting"] == "Hello, world!"


@pytest.mark.parametrize("name", ["", "../up", 'a"b', "_private", "a b", "a\n", "x" * 51, None])
def test_the_template_refuses_a_name_that_would_not_load(name):
    with pytest.raises(toolhub.InvalidInputError, match="1 to 50 letters"):
        create_plugin_template(name)


async def test_a_registered_plugins_hooks_and_tools_share_the_hubs_loop(hub):
    plugin, loops = Plugin("shop"), []

    async def note_loop():
        loops.append(asyncio.get_running_loop())

    plugin.tool(plugin.on_init(plugin.on_cleanup(note_loop)))
    global_plugin_registry.register(plugin)
    assert global_plugin_registry.list() == [plugin]
    await hub.tools.execute("note_loop", {})
    global_plugin_registry.unregister("shop")
    assert loops == [hub.loop] * 3
    assert hub.tools.list() == []
    with pytest.raises(toolhub.NotFoundError):
        global_plugin_registry.unregister("shop")


def test_a_replacement_that_fails_to_start_leaves_the_earlier_plugin_as_it_was(hub):
    earlier, broken, steps = plugin_answering("one"), plugin_answering("two"), []
    earlier.on_init(lambda: steps.append("init"))
    earlier.on_cleanup(lambda: steps.append("cleanup"))
    broken.on_init(lambda: 1 / 0)
    global_plugin_registry.register(earlier)
    with pytest.raises(toolhub.InvalidInputError, match="ZeroDivisionError"):
        global_plugin_registry.register(broken)
    assert hub.tools.execute_sync("ask", {}) == "one"
    assert steps == ["init"]


async def test_an_approval_does_not_pass_to_a_replacement_of_the_same_version(hub, operator):
    global_plugin_registry.register(plugin_answering("one", requires_approval=True))
    waiting = asyncio.create_task(hub.tools.execute("ask", {}))
    card = await eventually(Call.objects.filter(status="pending").first)
    global_plugin_registry.register(plugin_answering("two", requires_approval=True))
    hub.approvals.approve(operator, card.id)
    with pytest.raises(toolhub.DefinitionChangedError):
        await waiting


async def test_a_file_that_registers_itself_loads_once(hub, save, shop_source, notes):
    file = save("shop.py", shop_source() + "import toolhub; toolhub.global_plugin_registry.register(plugin)")
    await load_plugins(file)
    global_plugin_registry.unregister("shop")
    assert notes() == ["init one", "cleanup one"]
    assert list(await load_plugins(file)) == ["ask"]


def test_a_script_cleans_its_plugins_up_when_it_ends(project, shop_source):
    project.write("plugins/shop.py", shop_source())
    project.script("import asyncio, toolhub; asyncio.run(toolhub.load_plugins('plugins'))")
    assert (project.folder / "notes.txt").read_text() == "init one\ncleanup one\n"
