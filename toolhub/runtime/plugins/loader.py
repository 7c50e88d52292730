"""One process's plugins. `sync` makes them match the files, and the operators' wishes."""

import asyncio
import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from toolhub.builtin.plugin import BUILTIN
from toolhub.core.policy.callers import Caller
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.plugins import discovery, guarded
from toolhub.runtime.plugins.lifecycle import Lifecycle
from toolhub.runtime.plugins.offers import offer_tools
from toolhub.runtime.plugins.slots import Slot
from toolhub.runtime.plugins.sources import (
    BuiltinSource,
    Code,
    FileSource,
    ObjectSource,
    Source,
    installed_sources,
)
from toolhub.store.queries.plugins import Wishes, wishes
from toolhub.store.writes.plugins import report

if TYPE_CHECKING:
    from toolhub.runtime.hub import Hub

logger = logging.getLogger(__name__)
_loaders: dict["Hub", "Loader"] = {}
_loaders_lock = threading.Lock()


def loader_of(hub: "Hub") -> "Loader":
    with _loaders_lock:
        if hub not in _loaders:
            _loaders[hub] = Loader(hub)
            hub.on_close(lambda: _loaders.pop(hub).close())
        return _loaders[hub]


class Loader:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self.folders: list[Path] | None = None  # None until the default places are asked for
        self.own_paths: list[Path] = []
        self.registered: dict[str, ObjectSource] = {}
        self.left_out: set[str] = set()
        self.paths: list[Path] = []
        self.slots: dict[str, Slot] = {}
        self._lifecycle = Lifecycle(hub)
        self._started: dict[Code, str] = {}
        self._gone: set[str] = set()
        self._lock = threading.RLock()
        self._closed = False

    def use_defaults(self) -> None:
        self.folders = self.folders or discovery.default_folders()

    def sync(self) -> None:
        """Blocks until done, except on a thread that the work itself needs: there it only starts it."""
        if guarded.stage.get() or self._on_hub_loop():
            threading.Thread(target=self.sync, name="toolhub-plugins", daemon=True).start()
            return
        with self._lock:
            if self._closed:
                return
            asked = self._hub.read(wishes)
            self._load_all(asked)
            offer_tools(self._hub, self.slots.values(), self._started)
            self._stop_replaced()
            self._report(asked.revision)
        self._lifecycle.wait_for_idle()

    def close(self) -> None:
        with self._lock:
            self._closed, self.slots = True, {}
            self._stop_replaced()
        self._lifecycle.close()

    def _on_hub_loop(self) -> bool:
        with suppress(RuntimeError):
            return asyncio.get_running_loop() is self._hub.loop
        return False

    def _sources(self, asked: Wishes) -> list[Source]:
        defaults = [*self.folders, *map(Path, asked.paths)] if self.folders else []
        self.paths = defaults + self.own_paths
        files = map(FileSource, discovery.plugins_in(self.paths))
        return [*files, *self.registered.copy().values(), *(installed_sources() if self.folders else ())]

    def _load_all(self, asked: Wishes) -> None:
        slots: dict[str, Slot] = {}
        owners = {BUILTIN: BuiltinSource.file}
        for source in self._sources(asked):
            if source.file in slots or source.file in self.left_out:
                continue
            if source.file in asked.unloaded.values():
                slots[source.file] = Slot(source.file)
                continue
            slot = slots[source.file] = self.slots.get(source.file) or Slot(source.file)
            version, reloads = slot.tried or (object(), 0)
            slot.tried = (source.version, asked.reloads.get(source.file, 0))
            name_is_free = slot.wanted_name and slot.wanted_name not in owners
            if version != source.version or reloads < slot.tried[1] or name_is_free:
                self._load(source, slot, owners, asked)
            if slot.code and owners.setdefault(name := slot.code.plugin.name, slot.file) != slot.file:
                slot.code, slot.wanted_name, slot.error = None, name, _name_taken(slot.file, name, owners)
        self._gone |= self.slots.keys() - slots.keys()
        self.slots = slots

    def _load(self, source: Source, slot: Slot, owners: dict[str, str], asked: Wishes) -> None:
        code, slot.error, slot.wanted_name = None, "", ""
        try:
            code = guarded.import_code(source)
            name = code.plugin.name
            if owners.get(name, slot.file) != slot.file:
                slot.wanted_name = name
                raise guarded.PluginFault(_name_taken(slot.file, name, owners))
            if name in asked.unloaded:  # its file was moved or renamed since
                slot.code = slot.tried = None
                raise guarded.PluginFault(
                    f"{slot.file}: the plugin {name!r} is unloaded. Reload it by that name."
                )
            if slot.code and slot.code.plugin is code.plugin:
                self._hub.withdraw(f"plugin:{name}")
                self._lifecycle.stop(slot.code, self._started.pop(slot.code))
                slot.code = None
            self._lifecycle.start(code, slot.file)
        except guarded.PluginFault as fault:
            slot.error = str(fault)
            logger.warning(
                "A plugin did not load%s. %s", "; its last good version stays" if slot.code else "", fault
            )
            if code:
                code.forget()
        else:
            slot.code, self._started[code] = code, slot.file

    def _stop_replaced(self) -> None:
        for code in self._started.keys() - {slot.code for slot in self.slots.values()}:
            self._lifecycle.stop(code, self._started.pop(code))

    def _report(self, revision: int) -> None:
        hub, findings = self._hub, [slot.finding() for slot in self.slots.values()]
        served, process = revision if hub.serves else None, hub.membership.process
        hub.commit(
            Caller(f"process:{process.id}", process.name),
            lambda tx: report(tx, findings, self._gone, complete=bool(self.folders), served=served),
        )
        self._gone = set()


def _name_taken(file: str, name: str, owners: dict[str, str]) -> str:
    return storable(f"{file}: the name {name!r} is taken by {owners[name]}. Give this plugin another.")
