"""This process among its peers: its lease, and the tools that it has declared."""

import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from toolhub.core import limits
from toolhub.core.errors import ToolhubError, UnavailableError
from toolhub.core.policy.callers import SYSTEM, Caller, local_caller
from toolhub.runtime.bursts import Burst
from toolhub.runtime.database import Database
from toolhub.store.models import Process
from toolhub.store.writer import Job, Write
from toolhub.store.writes import declarations, processes
from toolhub.store.writes.declarations import Declared

logger = logging.getLogger(__name__)


def script_name() -> str:
    path = Path(sys.argv[0] if sys.argv else "")
    name = path.parent.name if path.name == "__main__.py" else path.name
    return name if name.isprintable() and name not in ("", "-", "-c") else "python"


def _life_sign(process_id: str) -> FileLock:
    return FileLock(Path(settings.TOOLHUB_HOME) / "locks" / f"process-{process_id}", thread_local=False)


def _remove(life_sign: FileLock) -> None:
    life_sign.release()
    Path(life_sign.lock_file).unlink(missing_ok=True)


class Membership:
    """A process joins when it first holds a tool. Commands that only read or switch never do."""

    def __init__(self, database: Database, on_join: Callable[[], None]) -> None:
        self._database = database
        self._on_join = on_join
        self.process = Process(
            id=database.process_id,
            name=script_name(),
            host=socket.gethostname(),
            pid=os.getpid(),
            serves=False,
            secret_digest=database.vault.keyed_hash(b"peers"),
            started_at=timezone.now(),
        )
        self.joined = False
        self._burst = Burst(database, lambda tx, tools: declarations.declare(tx, self.process, tools))
        self.actor = local_caller(f"process:{self.process.id}", self.process.name)
        self._declared: dict[str, Declared] = {}
        self._lock = threading.RLock()
        self._life_sign = _life_sign(self.process.id)
        self._leaving = threading.Event()
        self._renewed = self._steady_since = 0.0

    @property
    def serves(self) -> bool:
        return self.process.serves

    def join(self) -> None:
        with self._lock:
            if self.joined:
                return
            self._life_sign.acquire()
            self._database.writer.commit(Job(lambda tx: processes.renew(tx, self.process))).result()
            self.joined = True
            self._renewed = time.monotonic()
            threading.Thread(target=self._keep_lease, name="toolhub-lease", daemon=True).start()
            self._on_join()

    def start_serving(self) -> None:
        self.process.serves = True
        self.join()
        self._renew()

    def declare(self, tools: Mapping[str, Declared]) -> None:
        with self._lock:
            if changed := {name: each for name, each in tools.items() if self._declared.get(name) != each}:
                self.join()
                if self._burst.takes(changed, len(self._database.catalog.tools)):
                    self._burst.send(self.actor, changed)
                else:
                    self._declare(changed)
                self._declared.update(changed)
                self._burst.note_end()

    def withdraw(self, names: Collection[str]) -> None:
        with self._lock:
            if gone := [name for name in names if self._declared.pop(name, None)]:
                self._commit(SYSTEM, lambda tx: declarations.withdraw(tx, self.process, gone))

    def leave(self) -> None:
        self._leaving.set()
        if self.joined:
            with suppress(UnavailableError):
                self._database.writer.commit(Job(lambda tx: processes.remove(tx, [self.process.id]))).result()
        _remove(self._life_sign)

    def is_dead(self, peer: Process) -> bool:
        """A peer on this machine holds a file lock, so its death shows without waiting out its lease."""
        life_sign = _life_sign(peer.id)
        if peer.host != self.process.host or not Path(life_sign.lock_file).exists():
            return False
        try:
            life_sign.acquire(timeout=0)
        except Timeout:
            return False
        life_sign.release()
        return True

    def bury(self, process_id: str) -> None:
        _remove(_life_sign(process_id))

    @property
    def is_steady(self) -> bool:
        """After an outage every lease has lapsed, so peers get a moment to renew before they are judged."""
        now = time.monotonic()
        return now - self._renewed < limits.LEASE_SECONDS / 3 and now >= self._steady_since

    def _declare(self, tools: Mapping[str, Declared]) -> None:
        self._commit(self.actor, lambda tx: declarations.declare(tx, self.process, tools))

    def _commit(self, actor: Caller, write: Write[None]) -> None:
        # Not announced to listeners here: the manager that registered the tools tells its own.
        self._database.commit(actor, write, announce=False)

    def _renew(self) -> None:
        job = Job(lambda tx: not self._leaving.is_set() and processes.renew(tx, self.process))
        rejoined = self._database.writer.commit(job).result()
        now = time.monotonic()
        if now - self._renewed >= limits.LEASE_SECONDS / 3:
            self._steady_since = now + limits.LEASE_SECONDS / 6
        self._renewed = now
        if rejoined:
            logger.warning("This process's lease had lapsed; calls that it was running are interrupted.")
        if rejoined or self._burst.failed:
            with self._lock:
                self._declare(self._declared)
                self._burst.failed = False

    def _keep_lease(self) -> None:
        pause = limits.LEASE_SECONDS / 6
        while not self._leaving.wait(pause):
            try:
                self._renew()
                pause = limits.LEASE_SECONDS / 6
            except ToolhubError as error:
                logger.warning("The lease could not be renewed. %s", error)
                pause = limits.LEASE_SECONDS / 30
