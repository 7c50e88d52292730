"""One statement on a SQLite file."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from toolhub.builtin.database import rows

_DESCRIBING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
}
_READ_BY_VIRTUAL_TABLES = {"data_version", "page_size"}


def _authorize(action: int, subject: str | None, value: str | None, *_: object) -> int:
    name = (subject or "").lower()
    only_reads = name in _DESCRIBING_PRAGMAS or (name in _READ_BY_VIRTUAL_TABLES and value is None)
    other_pragma = action == sqlite3.SQLITE_PRAGMA and not only_reads
    # VACUUM INTO attaches its target, so this stops it too. A transaction could never be committed.
    barred = action in (sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT)
    return sqlite3.SQLITE_DENY if barred or other_pragma else sqlite3.SQLITE_OK


def run(file: Path, query: str, params: rows.Params) -> dict[str, Any]:
    try:
        database = sqlite3.connect(file, timeout=rows.SECONDS / 2, isolation_level=None)
    except sqlite3.Error:
        raise ConnectionError(f"The database {file} cannot be opened.") from None
    with closing(database):
        try:
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [rows.HUB_TABLE]).fetchall():
                return {"error": rows.IS_THE_HUB}
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("BEGIN")
            answer = _execute(database, query, params)
            database.commit()
        except (sqlite3.Error, OverflowError) as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_INTERRUPT:
                return rows.too_slow()
            if code == sqlite3.SQLITE_AUTH:
                return {
                    "error": "ATTACH, transactions, and PRAGMAs that do not describe tables are not allowed."
                }
            return {"error": f"The query failed: {error}"}
    return answer


def _execute(database: sqlite3.Connection, query: str, params: rows.Params) -> dict[str, Any]:
    deadline = time.monotonic() + rows.SECONDS
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, rows.ANSWER_BYTES)
    database.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    database.set_authorizer(_authorize)
    with closing(database.execute(query, params)) as cursor:
        answer = rows.table([column[0] for column in cursor.description or ()], cursor)
    database.set_authorizer(None)
    database.set_progress_handler(None, 0)
    return answer | {"changed": database.execute("SELECT changes()").fetchone()[0]}
