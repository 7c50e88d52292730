"""Telling a write that failed for lack of room from other outages."""

# SQLite reports a quota or a limit on a file's size as a failed write, and not as a full disk.
_SQLITE = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE")
_POSTGRESQL = "53100"


def is_out_of_room(error: BaseException | None) -> bool:
    """The driver's error lies under Django's, and perhaps under that of a rollback that failed in turn."""
    while error:
        if (
            getattr(error, "sqlite_errorname", None) in _SQLITE
            or getattr(error, "sqlstate", None) == _POSTGRESQL
            or (hasattr(error, "sqlstate") and "could not extend file" in str(error))  # a quota
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
