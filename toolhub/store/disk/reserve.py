"""A file beside a SQLite database that only holds room, for when something else has taken the rest."""

import errno
import os
from contextlib import suppress

from django.db import DatabaseError, connection

from toolhub.core import limits
from toolhub.store.disk.space import Space, database_file

_SUFFIX = "-reserve"


def refill(space: Space) -> bool:
    """False if the disk refuses, although `space` says that it could: there is a quota."""
    path, size = f"{database_file()}{_SUFFIX}", min(space.floor // 2, limits.DISK_RESERVE_BYTES)
    if not hasattr(os, "posix_fallocate") or space.free < 2 * size + space.floor // 2:
        return True
    try:
        with open(path, "ab") as file:
            if (held := file.tell()) < size:
                try:
                    # Twice as much, so that it never takes back the very room that it gave up.
                    os.posix_fallocate(file.fileno(), 0, 2 * size)
                    held = size
                finally:
                    file.truncate(held)
    except OSError as error:
        return error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return True


def make_room() -> None:
    """Give up half of the reserve. Not all, since whatever filled the disk may take this too."""
    if file := database_file():
        with suppress(OSError):
            os.truncate(file + _SUFFIX, os.path.getsize(file + _SUFFIX) // 2)
    rewind_log()


def rewind_log() -> bool:
    """Let the next writes reuse the room of the write-ahead log, which nothing else can take."""
    try:
        if database_file():
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
    except DatabaseError:
        return False
    return True
