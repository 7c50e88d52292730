"""`db_query`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import Field

from toolhub.builtin.workspace import workspace_path
from toolhub.core.tools.tool import Tool, tool

Value = str | int | float | bool | None
_SQLITE = "sqlite:///"
_POSTGRES = ("postgresql://", "postgres://")


def _url() -> str:
    return os.environ.get("TOOLHUB_DB_QUERY_URL", "").strip()


def db_query(
    query: Annotated[str, Field(max_length=100_000, pattern=r"\S")],
    params: list[Value] | dict[str, Value] | None = None,
) -> dict[str, Any]:
    url = _url()
    if "\0" in query:  # a driver would run only what comes before it, which is not what was approved
        return {"error": "The query holds a NUL character."}
    if url.startswith(_POSTGRES):
        from toolhub.builtin.database import postgres

        return postgres.run(url, query, params or [])
    from toolhub.builtin.database import sqlite

    file = Path(unquote(url.removeprefix(_SQLITE))) if url else workspace_path("data.sqlite3")
    if url and not file.exists():  # SQLite would create it, and hide the typo
        raise ConnectionError(f"There is no database at {file.absolute()}. Check TOOLHUB_DB_QUERY_URL.")
    return sqlite.run(file, query, params or [])


def db_query_tool() -> Tool:
    url, missing = _url(), None
    is_postgres = url.startswith(_POSTGRES)
    if is_postgres and not find_spec("psycopg"):
        missing = "install Toolhub with the `postgres` extra"
    elif url and not is_postgres and not url.removesuffix("/").startswith(_SQLITE):
        missing = "TOOLHUB_DB_QUERY_URL must look like postgresql://user:password@host/name or sqlite:///file"
    kind, marks = ("PostgreSQL", "$1, $2") if is_postgres else ("SQLite", "? or :name")
    description = (
        f"Run one SQL statement on a {kind} database, and commit it. Put values in params, and mark their "
        f"places with {marks}. Gives the columns, up to 1,000 rows, and how many rows changed."
    )
    return tool(
        db_query,
        description=description,
        category="data",
        access="write",
        requires_approval=True,
        needs_setup=missing,
    )
