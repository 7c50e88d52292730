"""One process's plugins. `sync` makes them match the files, and the operators' requests."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import suppress
from pathlib import Path

from toolhub.runtime.calls.active import ActiveCalls
from toolhub.runtime.database import Database
from toolhub.runtime.membership import Membership
from toolhub.runtime.plugins import discovery, guarded
from toolhub.runtime.plugins.lifecycle import Lifecycle
from toolhub.runtime.plugins.loading import Loading
from toolhub.runtime.plugins.names import Names
from toolhub.runtime.plugins.offers import offer_tools
from toolhub.runtime.plugins.slots import Slot
from toolhub.runtime.plugins.sources import Code, FileSource, ObjectSource, Source, installed_sources
from toolhub.runtime.scopes.shared import SharedScope
from toolhub.runtime.threads import HomeLoop
from toolhub.store.queries.plugins import PluginRequests, earlier_row, plugin_requests
from toolhub.store.writes.plugin_findings import Finding, follow_renames, report

logger = logging.getLogger(__name__)
IDLE_START_SECONDS = 3.0


def _none(loading: Loading) -> bool:
    return False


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
        self._earlier: PluginRequests | None = None  # as the last pass read them
        self._waits_for: Callable[[Loading], bool] = _none  # in this pass
        self._served = 0
        self._lock = threading.RLock()
        self._closed = False

    def use_defaults(self) -> None:
        self.folders = self.folders or discovery.default_folders()

    def sync(self) -> None:
        """Blocks until done, except on a thread that the work itself needs: there it only starts it."""
        if guarded.stage.get() or self._on_hub_loop():
            threading.Thread(target=self.sync, name="toolhub-plugins", daemon=True).start()
            return
        self.sync_once(waits_for=lambda loading: True)

    def sync_at_start(self) -> None:
        """As `sync`, but a server does not sit idle for a plugin that nobody can be counting on yet."""
        self.sync_once(waits_for=lambda loading: loading.has_run_before)
        while slow := self._slow():
            worked = time.process_time()
            if wait([each.step for each in slow], IDLE_START_SECONDS, FIRST_COMPLETED).done:
                self.sync_once()
            elif time.process_time() - worked < IDLE_START_SECONDS / 10:
                return

    @property
    def can_go_on(self) -> bool:
        """A slow plugin has got through a step, and needs another pass."""
        return any(each.step.done() for each in self._slow())

    def sync_once(self, waits_for: Callable[[Loading], bool] = _none) -> None:
        """One pass. It leaves the other slow plugins loading, and later ones have their names meanwhile."""
        with self._lock:
            if self._closed:
                return
            self._waits_for = waits_for
            asked = self._database.read(plugin_requests)
            sources = self._sources(asked)
            vacated = _vacated(asked, sources)
            self._load_all(sources, asked, vacated)
            self._follow_renames(vacated)
            offer_tools(self._shared, self.slots.values(), self._started)
            self._stop_replaced()
            self._report(asked.revision, vacated)
            self._earlier = asked
        self._lifecycle.wait_for_idle()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            wait([each.starting for each in self._slow() if each.starting])
            for slot in self.slots.values():
                self._abandon(slot)
            self.slots = {}
            self._stop_replaced()
        self._lifecycle.close()

    def _slow(self) -> list[Loading]:
        return [loading for slot in self.slots.values() if (loading := slot.loading)]

    def _abandon(self, slot: Slot) -> None:
        if slot.loading:
            slot.loading.abandon(lambda code: self._lifecycle.stop(code, slot.file))
            slot.loading = None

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
        for file, slot in self.slots.items():
            if slots.get(file) is not slot:
                self._abandon(slot)
        self._gone |= self.slots.keys() - slots.keys()
        self.slots = {source.file: slots[source.file] for source in sources}  # the first tool of a name wins

    def _update(self, source: Source, slot: Slot, names: Names, asked: PluginRequests) -> None:
        slot.marks = source.marks
        if slot.is_starting:  # it is seen through first, so that one plugin's hooks never overlap
            self._advance(slot, names, asked)
        if not slot.is_starting:
            self._begin_if_changed(source, slot, names, asked)
            self._advance(slot, names, asked)
        if slot.code is None:
            names.keep_for(slot.file)
        elif names.is_free(name := slot.code.plugin.name, slot.file):
            names.take(name, slot.file)
        else:
            slot.code = None
            slot.wanted_name = name
            slot.error = names.refusal(name, slot.file)

    def _begin_if_changed(self, source: Source, slot: Slot, names: Names, asked: PluginRequests) -> None:
        version, reloads = slot.tried or (object(), 0)
        slot.tried = (source.version, asked.reloads.get(source.file, 0))
        name_is_free = slot.wanted_name and names.is_free(slot.wanted_name, slot.file)
        if version != source.version or reloads < slot.tried[1] or name_is_free:
            self._abandon(slot)
            slot.wanted_name = ""
            slot.loading = Loading(
                source,
                is_requested=reloads < slot.tried[1] or asked.paths != (self._earlier or asked).paths,
                has_run_before=any(row.file == source.file and row.digest for row in asked.rows),
            )

    def _is_through_step(self, loading: Loading) -> bool:
        return bool(wait([loading.step], None if self._waits_for(loading) else 0).done)

    def _advance(self, slot: Slot, names: Names, asked: PluginRequests) -> None:
        if not ((loading := slot.loading) and self._is_through_step(loading)):
            return
        try:
            code = loading.importing.result()
            name = code.plugin.name
            if not names.is_free(name, slot.file):
                slot.wanted_name = name
                raise guarded.PluginFault(names.refusal(name, slot.file))
            if name in asked.unloaded:  # its file was moved or renamed since
                slot.code = slot.tried = None
                raise guarded.PluginFault(
                    f"{slot.file}: the plugin {name!r} is unloaded. Reload it by that name."
                )
            if not loading.starting:
                if slot.code and slot.code.plugin is code.plugin:
                    self._shared.withdraw(f"plugin:{name}")
                    self._lifecycle.stop(slot.code, self._started.pop(slot.code))
                    slot.code = None
                loading.start(lambda: self._lifecycle.start(code, slot.file))
            if not self._is_through_step(loading):
                return
            loading.step.result()
        except guarded.PluginFault as fault:
            slot.error = str(fault)
            logger.warning(
                "A plugin did not load%s. %s", "; its last good version stays" if slot.code else "", fault
            )
            self._abandon(slot)
        else:
            slot.loading = None
            slot.error = ""
            slot.code = code
            self._started[code] = slot.file

    def _stop_replaced(self) -> None:
        for code in self._started.keys() - {slot.code for slot in self.slots.values()}:
            self._lifecycle.stop(code, self._started.pop(code))

    def _findings(self) -> list[Finding]:
        """There is nothing to say yet of a file whose first version is still loading."""
        return [slot.finding() for slot in self.slots.values() if slot.code or slot.error or not slot.loading]

    def _follow_renames(self, vacated: set[str]) -> None:
        """Before the tools are offered, so that none of a plugin that is off is ever on."""
        findings = self._findings()
        serves = self._membership.serves
        self._database.commit(
            self._membership.actor, lambda tx: follow_renames(tx, findings, vacated, serves=serves)
        )

    def _report(self, revision: int, vacated: set[str]) -> None:
        findings, slow = self._findings(), self._slow()
        if not any(each.is_requested for each in slow):
            self._served = revision
        served = self._served if self._membership.serves else None
        complete = bool(self.folders) and not slow
        self._database.commit(
            self._membership.actor,
            lambda tx: report(tx, findings, self._gone, vacated, complete=complete, served=served),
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
