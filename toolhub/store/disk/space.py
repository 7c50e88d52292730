"""How much room a SQLite database has left. PostgreSQL's disk cannot be seen from here."""

import os
import shutil
import sys
from typing import NamedTuple

from django.db import connection

from toolhub.core import limits

_PAGES = """
    SELECT page_count * page_size, freelist_count * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Space(NamedTuple):
    total: int
    free: int  # less what has yet to move from the write-ahead log into the database's file
    reusable: int = 0  # freed inside that file, which never shrinks
    is_file_limit: bool = False  # the process's limit on a file's size, and not the disk, is what runs out

    @property
    def floor(self) -> int:
        """What calls must leave, for logins, decisions and switches."""
        return min(self.total // 8, limits.DISK_FLOOR_BYTES)

    @property
    def room(self) -> int:
        """Every write goes through the log, so freed pages are of no use while the log cannot grow."""
        return max(0, self.free + (self.reusable if self.free > self.floor // 2 else 0))

    @property
    def is_low(self) -> bool:
        # On a small disk, also once the largest result would no longer fit.
        needed = min(self.floor + 2 * limits.RESULT_BYTES, self.total // 2)
        return self.room < max(min(self.total // 4, limits.DISK_WARNING_BYTES), needed)

    @property
    def largest_write(self) -> int:
        return self._largest_above(self.floor)

    @property
    def largest_result(self) -> int:
        """A result cannot be had again, so the calls that were under way share a quarter of the floor."""
        return self._largest_above(self.floor * 3 // 4)

    def _largest_above(self, mark: int) -> int:
        """A write takes its size twice: in the log, and then in the file."""
        return min((self.room - mark) // 2, self.free - self.floor // 2)


def database_file() -> str | None:
    return str(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def measure() -> Space | None:
    """Of the disk and the limit on a file's size, whichever is tighter. This reads on the calling thread."""
    if not (file := database_file()):
        return None
    with connection.cursor() as cursor:
        size, reusable = cursor.execute(_PAGES).fetchone()
    try:
        disk, unmoved = shutil.disk_usage(file), max(0, size - os.path.getsize(file))
    except OSError:
        return None
    # Some file systems give no figures.
    spaces = [Space(disk.total, disk.free - unmoved, reusable)] if disk.total else []
    if limit := _file_size_limit():
        spaces.append(Space(limit, limit - size + reusable, is_file_limit=True))
    return min(spaces, key=lambda space: space.largest_write, default=None)


def _file_size_limit() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    return None if limit == resource.RLIM_INFINITY else limit
