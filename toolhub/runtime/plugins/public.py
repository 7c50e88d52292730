"""Loading plugins from Python. Importing this needs no Django; using it opens the process's hub."""

import asyncio
import builtins
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from toolhub.core.errors import InvalidInputError, NotFoundError, suggestion
from toolhub.core.tools.plugin import Plugin
from toolhub.core.tools.tool import Tool
from toolhub.runtime import opening
from toolhub.runtime.plugins import discovery, guarded
from toolhub.runtime.plugins.sources import ObjectSource

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub
    from toolhub.runtime.plugins.loader import Loader

PathLike = str | os.PathLike[str]


def load_default_plugins(hub: "Hub") -> dict[str, Tool]:
    """Load what a server would, the built-ins included, and give every plugin's tools by name."""
    loader = _loader(hub)
    loader.use_defaults()
    loader.sync()
    return _tools(loader, loader.slots)


async def load_plugins(paths: PathLike | Iterable[PathLike] | None = None) -> dict[str, Tool]:
    """Load plugin files, packages or folders of them into this process's hub, and give their tools by name.

    With no paths, load what a server would. A broken plugin is logged and left out.
    """
    if paths is None:
        return await asyncio.to_thread(lambda: load_default_plugins(opening.open()))
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    checked = [discovery.checked_path(path) for path in given]

    def load() -> dict[str, Tool]:
        loader = _loader(opening.open())
        loader.own_paths = list(dict.fromkeys(loader.own_paths + checked))
        wanted = {os.path.realpath(path) for path in discovery.plugins_in(checked)}
        loader.left_out = {file for file in loader.left_out if os.path.realpath(file) not in wanted}
        loader.sync()
        return _tools(loader, [file for file in loader.slots if os.path.realpath(file) in wanted])

    return await asyncio.to_thread(load)


class PluginRegistry:
    """Adds Plugin objects to this process's hub, and takes plugins out of it. Nothing is remembered."""

    def register(self, plugin: Plugin) -> None:
        """Run its `on_init` and offer its tools. It replaces a registered plugin of the same name."""
        if not isinstance(plugin, Plugin):
            raise InvalidInputError(f"Only a Plugin can be registered, not {plugin!r}.")
        if guarded.stage.get() == "import":
            return  # a plugin's file is being loaded, which registers it anyway
        loader, source = _loader(opening.open()), ObjectSource(plugin)
        earlier = loader.registered.get(plugin.name)
        loader.registered[plugin.name] = source
        loader.sync()
        slot = loader.slots.get(source.file)
        if slot and (fault := slot.error or (slot.tried is None and "An operator has unloaded it.")):
            if earlier:
                # It is still running as the last good version, so there is nothing to load again.
                loader.registered[plugin.name] = earlier
                slot.tried = slot.tried and (earlier.version, slot.tried[1])
                slot.error = ""
            else:
                del loader.registered[plugin.name]
            loader.sync()
            raise InvalidInputError(f"Plugin {plugin.name!r} did not load. {fault}")

    def unregister(self, name: str) -> None:
        """Withdraw its tools, and run its `on_cleanup` once its running calls have ended."""
        loader = _loader(opening.open())
        files = {slot.code.plugin.name: slot.file for slot in loader.slots.values() if slot.code}
        if loader.registered.pop(name, None) is None:
            if name not in files:
                raise NotFoundError(f"No plugin named {name!r} is loaded here.{suggestion(name, files)}")
            loader.left_out.add(files[name])
        loader.sync()

    def list(self) -> builtins.list[Plugin]:
        """The plugins that are loaded in this process."""
        return [slot.code.plugin for slot in _loader(opening.open()).slots.values() if slot.code]


global_plugin_registry = PluginRegistry()


def _loader(hub: "Hub") -> "Loader":
    from toolhub.runtime.plugins.service import loader_of  # it imports models, so Django comes first

    return loader_of(hub)


def _tools(loader: "Loader", files: Iterable[str]) -> dict[str, Tool]:
    slots = [slot for file in files if (slot := loader.slots.get(file)) and slot.code]
    return {tool.name: tool for slot in slots for tool in slot.tools}
