"""The kinds of place that a plugin's code comes from."""

import hashlib
import logging
import secrets
import sys
from collections.abc import Callable, Set
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Protocol

from toolhub.builtin.plugin import builtin_plugin
from toolhub.core.errors import InvalidInputError
from toolhub.core.tools.plugin import Plugin
from toolhub.core.tools.tool import Tool
from toolhub.runtime.plugins.discovery import refuse_workspace, source_files
from toolhub.runtime.plugins.marks import source_marks
from toolhub.runtime.plugins.snapshots import Snapshot

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Code:
    """One imported version of a plugin."""

    plugin: Plugin
    digest: str
    forget: Callable[[], None] = lambda: None


class Source(Protocol):
    file: str
    version: object  # differs when there is something new to import
    marks: Set[str]

    def load(self) -> Code: ...


class FileSource:
    def __init__(self, path: Path) -> None:
        self.file = str(path)
        self._path = path
        self._unreadable: OSError | None = None
        try:
            self._files = {file: file.read_bytes() for file in source_files(path)}
        except OSError as error:
            self._files = {}
            self._unreadable = error
        self._digest = _digest(
            *(bytes(file.relative_to(path)) + b"\0" + text for file, text in self._files.items())
        )
        self.version: object = self._digest
        self.marks: Set[str] = source_marks(self._digest, self._files.values()) if self._files else set()

    def load(self) -> Code:
        refuse_workspace(self._path)
        if self._unreadable:
            raise self._unreadable
        snapshot = Snapshot(self._path, self._files)
        try:
            return Code(_plugin_of(snapshot.load()), self._digest, snapshot.forget)
        except BaseException:
            snapshot.forget()
            raise


class EntryPointSource:
    """Names a Plugin, a module that holds one, or a function that makes one."""

    marks: Set[str] = frozenset()

    def __init__(self, point: EntryPoint) -> None:
        self.file = f"entry point {point.name} = {point.value}"
        self._point = point
        self.version: object = point.dist.version if point.dist else ""

    def load(self) -> Code:
        found = self._point.load()
        plugin = _plugin_of(found) if isinstance(found, ModuleType) else found() if callable(found) else found
        if not isinstance(plugin, Plugin):
            raise InvalidInputError(f"It gives a {type(plugin).__name__}, not a Plugin.")
        file = getattr(sys.modules[self._point.module], "__file__", None)
        text = Path(file).read_bytes() if file and Path(file).is_file() else b""
        return Code(plugin, _digest(str(self.version).encode(), text))


class ObjectSource:
    marks: Set[str] = frozenset()

    def __init__(self, plugin: Plugin) -> None:
        self.file = f"registered in Python as {plugin.name}"
        self.plugin = plugin
        self.version: object = plugin

    def load(self) -> Code:
        # There is no source to compare, so an approval never passes from one load to the next.
        return Code(self.plugin, secrets.token_hex(8))


class BuiltinSource:
    file = "built in"
    version: object = None
    marks: Set[str] = frozenset()

    def load(self) -> Code:
        plugin = builtin_plugin()
        return Code(plugin, _digest(plugin.version.encode()))


def installed_sources() -> list[Source]:
    points = sorted(entry_points(group="toolhub.plugins"), key=lambda point: (point.name, point.value))
    return [*map(EntryPointSource, points), BuiltinSource()]


def _plugin_of(module: ModuleType) -> Plugin:
    plugin = _only_plugin(module)
    added = {id(tool.execute) for tool in plugin.tools}
    tools = (value for value in vars(module).values() if isinstance(value, Tool))
    if stray := next((tool.name for tool in tools if id(tool.execute) not in added), None):
        hint = f"The tool {stray!r} is not in the plugin {plugin.name!r}. Use @plugin.tool or plugin.add()."
        if not (plugin.tools or plugin.init_hooks):
            raise InvalidInputError(hint)
        logger.warning(hint)  # it may be a helper, or be added by a hook
    return plugin


def _only_plugin(module: ModuleType) -> Plugin:
    if isinstance(named := vars(module).get("plugin"), Plugin):
        return named
    found = {value for value in vars(module).values() if isinstance(value, Plugin)}
    if len(found) != 1:
        raise InvalidInputError(
            f'It defines {len(found) or "no"} plugins. It needs one, as in: plugin = Plugin("name")'
        )
    return found.pop()


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:16]
