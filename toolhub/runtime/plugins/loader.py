"""One process's plugins. `sync` makes them match the files, and the operators' requests."""

import asyncio
import logging
import threading
from contextlib import suppress
from pathlib import Path

from toolhub.builtin.plugin import BUILTIN
from toolhub.core.values.jsonvalues import storable
from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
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
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop
from toolhub.store.queries.plugins import PluginRequests, plugin_requests
from toolhub.store.writes.plugins import report

logger = logging.getLogger(__name__)


class Loader:
    def __init__(
        self,
        database: Database,
        membership: Membership,
        shared: SharedScope,
        home: HomeLoop,
        active: ActiveCalls,
    ) -> None:
        self._database = database
        self._membership = membership
        self._shared = shared
        self._home = home
        self.folders: list[Path] | None = None  # None until the default places are asked for
        self.own_paths: list[Path] = []
        self.registered: dict[str, ObjectSource] = {}
        self.left_out: set[str] = set()
        self.paths: list[Path] = []
        self.slots: dict[str, Slot] = {}
        self._lifecycle = Lifecycle(home, active)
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
            asked = self._database.read(plugin_requests)
            self._load_all(asked)
            offer_tools(self._shared, self.slots.values(), self._started)
            self._stop_replaced()
            self._report(asked.revision)
        self._lifecycle.wait_for_idle()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.slots = {}
            self._stop_replaced()
        self._lifecycle.close()

    def _on_hub_loop(self) -> bool:
        with suppress(RuntimeError):
            return asyncio.get_running_loop() is self._home.loop
        return False

    def _sources(self, asked: PluginRequests) -> list[Source]:
        defaults = [*self.folders, *map(Path, asked.paths)] if self.folders else []
        self.paths = defaults + self.own_paths
        files = map(FileSource, discovery.plugins_in(self.paths))
        return [*files, *self.registered.copy().values(), *(installed_sources() if self.folders else ())]

    def _load_all(self, asked: PluginRequests) -> None:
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
                slot.code = None
                slot.wanted_name = name
                slot.error = _name_taken(slot.file, name, owners)
        self._gone |= self.slots.keys() - slots.keys()
        self.slots = slots

    def _load(self, source: Source, slot: Slot, owners: dict[str, str], asked: PluginRequests) -> None:
        code = None
        slot.error = ""
        slot.wanted_name = ""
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
                self._shared.withdraw(f"plugin:{name}")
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
            slot.code = code
            self._started[code] = slot.file

    def _stop_replaced(self) -> None:
        for code in self._started.keys() - {slot.code for slot in self.slots.values()}:
            self._lifecycle.stop(code, self._started.pop(code))

    def _report(self, revision: int) -> None:
        findings = [slot.finding() for slot in self.slots.values()]
        served = revision if self._membership.serves else None
        self._database.commit(
            self._membership.actor,
            lambda tx: report(tx, findings, self._gone, complete=bool(self.folders), served=served),
        )
        self._gone = set()


def _name_taken(file: str, name: str, owners: dict[str, str]) -> str:
    return storable(f"{file}: the name {name!r} is taken by {owners[name]}. Give this plugin another.")
