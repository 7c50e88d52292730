import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from typing import Annotated

import typer

from toolhub.cli.common import AsJson, Duration, session, show, show_list
from toolhub.core.errors import InvalidInputError
from toolhub.core.policy.callers import Caller
from toolhub.core.tools.template import template_tool_name
from toolhub.runtime.controls import groups
from toolhub.runtime.hub import Hub
from toolhub.runtime.plugins import controls as plugins
from toolhub.runtime.plugins.controls import Described
from toolhub.runtime.plugins.discovery import from_here
from toolhub.store.queries.plugins import find_plugin

app = typer.Typer()
PluginPath = Annotated[str, typer.Option(help="A plugin's file or package, or a folder of them.")]


@app.command()
def create(
    name: Annotated[str, typer.Option(help="Letters, digits, - and _.")], as_json: AsJson = False
) -> None:
    """Write a working plugin in ./plugins. A running server loads it at once."""
    file, tool = plugins.create_plugin(*session(), name), template_tool_name(name)
    words = f"Created {from_here(str(file))}. Try it: toolhub tool call {tool}"
    show({"name": name, "file": str(file), "tools": [tool]}, as_json, words)


@app.command("list")
def list_plugins(as_json: AsJson = False) -> None:
    """List the plugins that the server holds or, with none running, that one would."""
    with _loading() as (hub, _):
        found = plugins.current_plugins(hub)
    _show_all(found, as_json)


@app.command()
def load(path: PluginPath, as_json: AsJson = False) -> None:
    """Load plugins from another place, now and at every start."""
    with _loading() as (hub, actor):
        found = plugins.load_path(hub, actor, path)
    _show_all(found, as_json)
    if not found:
        raise InvalidInputError("The path is remembered, but the running server finds no plugin there.")
    if any(each["error"] for each in found):
        raise InvalidInputError("A plugin did not load. The path is remembered, so saving a fix loads it.")


@app.command()
def forget(path: PluginPath, as_json: AsJson = False) -> None:
    """Undo `load`: unload a path's plugins, and stop looking there."""
    plugins.forget_path(*session(), path)
    show({"path": path}, as_json, f"Plugins are no longer loaded from {path}.")


@app.command()
def unload(name: str, as_json: AsJson = False) -> None:
    """Withdraw a plugin's tools and run its clean-up. It stays out until `reload` or `load`."""
    with _loading() as (hub, actor):
        plugin = plugins.unload_plugin(hub, actor, name)
    _show(plugin, as_json)


@app.command()
def reload(name: str, as_json: AsJson = False) -> None:
    """Import a plugin again, even if it is unchanged or was unloaded."""
    with _loading() as (hub, actor):
        plugin = plugins.reload_plugin(hub, actor, name)
    _show(plugin, as_json)
    if plugin["status"] != "loaded":
        raise InvalidInputError(plugin["error"] or f"There is no plugin at {plugin['file']} now.")


@app.command()
def remove(name: str, as_json: AsJson = False) -> None:
    """Take a plugin whose file is gone off the list, with its switch."""
    with _loading() as (hub, actor):
        plugins.remove_plugin(hub, actor, name)
    show({"removed": name}, as_json, f"Removed {name}. If its file comes back, it starts switched on.")


@app.command()
def enable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch a plugin on. Tools that are off by themselves stay off."""
    _show(_switch(name, True, seconds), as_json)


@app.command()
def disable(name: str, seconds: Duration = None, as_json: AsJson = False) -> None:
    """Switch all of a plugin's tools off. It stays loaded."""
    _show(_switch(name, False, seconds), as_json)


@contextmanager
def _loading() -> Iterator[tuple[Hub, Caller]]:
    """With no server, plugins load and clean up in this process, and what they print is not its output."""
    hub, actor = session()
    with redirect_stdout(sys.stderr), closing(hub):
        yield hub, actor


def _switch(name: str, enabled: bool, seconds: float | None) -> Described:
    with _loading() as (hub, actor):
        plugins.current_plugins(hub)
        find_plugin(name, hub.catalog)
        groups.switch_provider(hub.database, actor, f"plugin:{name}", enabled, seconds)
        return find_plugin(name, hub.catalog)


def _show(plugin: Described, as_json: bool) -> None:
    show(plugin, as_json, f"{plugin['name']} is {_state(plugin)}.")


def _show_all(found: list[Described], as_json: bool) -> None:
    show_list(
        found,
        as_json,
        {
            "PLUGIN": lambda plugin: plugin["name"],
            "VERSION": lambda plugin: plugin["version"],
            "STATE": _state,
            "FILE": lambda plugin: from_here(plugin["file"]),
            "TOOLS": lambda plugin: ", ".join(plugin["tools"]),
        },
        "No plugins were found.",
    )
    if not as_json and (notes := [f"{each['name']}: {note}" for each in found for note in _notes(each)]):
        show(None, as_json, "\n".join(["", *notes]))


def _state(plugin: Described) -> str:
    return f"{plugin['status']}{'' if plugin['enabled'] else ', switched off'}"


def _notes(plugin: Described) -> Iterator[str]:
    if error := plugin["error"]:
        yield from_here(error) + (
            " (the last good version still runs)" if plugin["status"] == "stale" else ""
        )
    yield from (f"{each['tool']} is shadowed by {from_here(each['by'])}" for each in plugin["shadowed"])
    yield from (f"{tool} needs set-up: {hint}" for tool, hint in plugin["needs_setup"].items())
