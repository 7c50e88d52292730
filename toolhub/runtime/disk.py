"""Housekeeping for the disk: looking at it, keeping the reserve, and finding out when writes work again."""

import time

from toolhub.runtime.database import Database
from toolhub.store.disk import reserve
from toolhub.store.disk.trial import write_and_delete
from toolhub.store.writer import Job

TRIAL_SECONDS = 2.0
_TRIAL_BYTES = 256 * 1024


class DiskKeeper:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_trial = 0.0

    def tend(self, *, keeps_reserve: bool) -> None:
        """This reads the database on the calling thread."""
        disk = self._database.disk
        state = disk.look()
        # Logins do not go through the writer, so nothing would make room for one and try it again.
        if state.is_full and not reserve.rewind_log():
            reserve.make_room()
        if time.monotonic() < self._next_trial or (state.space and state.space.largest_write <= 0):
            return
        self._next_trial = time.monotonic() + TRIAL_SECONDS
        # A reserve that has shrunk is also how a worker hears that another's write failed.
        if keeps_reserve and state.space and not reserve.refill(state.space):
            disk.note_failure()
        elif state.writes_fail:
            self._try_writing()

    def _try_writing(self) -> None:
        disk, writer = self._database.disk, self._database.writer
        failures = disk.failures
        trial = writer.commit(Job(lambda tx: write_and_delete(tx, _TRIAL_BYTES)))
        if not trial.error and reserve.rewind_log():
            disk.note_recovery(failures)
