"""One process's plugins. `sync` makes them match the files, and the operators' requests."""

import asyncio
import logging
import os
import threading
from contextlib import suppress
from pathlib import Path

from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.plugins import discovery, guarded
from toolhub.runtime.plugins.lifecycle import Lifecycle
from toolhub.runtime.plugins.names import Names
from toolhub.runtime.plugins.offers import offer_tools
from toolhub.runtime.plugins.slots import Slot
from toolhub.runtime.plugins.sources import Code, FileSource, ObjectSource, Source, installed_sources
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop
from toolhub.store.queries.plugins import PluginRequests, earlier_row, plugin_requests
from toolhub.store.writes.plugin_findings import follow_renames, report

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
            sources = self._sources(asked)
            vacated = _vacated(asked, sources)
            self._load_all(sources, asked, vacated)
            self._follow_renames(vacated)
            offer_tools(self._shared, self.slots.values(), self._started)
            self._stop_replaced()
            self._report(asked.revision, vacated)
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
        installed = installed_sources() if self.folders else []
        sources: list[Source] = [*files, *self.registered.copy().values(), *installed]
        once = {source.file: source for source in sources}
        return [source for file, source in once.items() if file not in self.left_out]

    def _load_all(self, sources: list[Source], asked: PluginRequests, vacated: set[str]) -> None:
        slots: dict[str, Slot] = {}
        names = Names(asked.last_names)
        for source in names.in_turn(sources):
            if _is_unloaded(source, asked, vacated):
                slots[source.file] = Slot(source.file, source.marks)
            else:
                slots[source.file] = self.slots.get(source.file) or Slot(source.file)
                self._update(source, slots[source.file], names, asked)
        self._gone |= self.slots.keys() - slots.keys()
        self.slots = {source.file: slots[source.file] for source in sources}  # the first tool of a name wins

    def _update(self, source: Source, slot: Slot, names: Names, asked: PluginRequests) -> None:
        version, reloads = slot.tried or (object(), 0)
        slot.tried = (source.version, asked.reloads.get(source.file, 0))
        slot.marks = source.marks
        name_is_free = slot.wanted_name and names.is_free(slot.wanted_name, slot.file)
        if version != source.version or reloads < slot.tried[1] or name_is_free:
            self._load(source, slot, names, asked)
        if slot.code is None:
            names.keep_for(slot.file)
        elif names.is_free(name := slot.code.plugin.name, slot.file):
            names.take(name, slot.file)
        else:
            slot.code = None
            slot.wanted_name = name
            slot.error = names.refusal(name, slot.file)

    def _load(self, source: Source, slot: Slot, names: Names, asked: PluginRequests) -> None:
        code = None
        slot.error = ""
        slot.wanted_name = ""
        try:
            code = guarded.import_code(source)
            name = code.plugin.name
            if not names.is_free(name, slot.file):
                slot.wanted_name = name
                raise guarded.PluginFault(names.refusal(name, slot.file))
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

    def _follow_renames(self, vacated: set[str]) -> None:
        """Before the tools are offered, so that none of a plugin that is off is ever on."""
        findings = [slot.finding() for slot in self.slots.values()]
        serves = self._membership.serves
        self._database.commit(
            self._membership.actor, lambda tx: follow_renames(tx, findings, vacated, serves=serves)
        )

    def _report(self, revision: int, vacated: set[str]) -> None:
        findings = [slot.finding() for slot in self.slots.values()]
        served = revision if self._membership.serves else None
        self._database.commit(
            self._membership.actor,
            lambda tx: report(tx, findings, self._gone, vacated, complete=bool(self.folders), served=served),
        )
        self._gone = set()


def _vacated(asked: PluginRequests, sources: list[Source]) -> set[str]:
    """The files that plugins have left. A script loads only some, so not being among them is not enough."""
    left = {
        row.file
        for row in asked.rows
        if not row.present or (os.path.isabs(row.file) and not os.path.exists(row.file))
    }
    return left - {source.file for source in sources}


def _is_unloaded(source: Source, asked: PluginRequests, vacated: set[str]) -> bool:
    row = earlier_row(asked.rows, source.file, source.marks, vacated)
    return source.file in asked.unloaded.values() or bool(row and row.unloaded)
