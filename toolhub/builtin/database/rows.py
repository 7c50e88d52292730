"""What both kinds of database share: the limits, and the shape of an answer."""

from collections.abc import Iterable, Sequence
from typing import Any

from toolhub.core.limits import MIB

ROWS = 1000
ANSWER_BYTES = 4 * MIB
SECONDS = 10.0
Params = list[Any] | dict[str, Any]

# The hub's database is known by what it holds, since a file or a server has many names.
HUB_TABLE = "toolhub_revision"
IS_THE_HUB = "This is Toolhub's own database, which db_query never uses. Set TOOLHUB_DB_QUERY_URL to another."


def too_slow() -> dict[str, Any]:
    return {"error": f"The query was stopped after {SECONDS:g} s, and changed nothing."}


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> dict[str, Any]:
    kept: list[list[Any]] = []
    size, truncated = 0, False
    for row in rows:
        size += sum(len(str(value)) for value in row)
        if truncated := len(kept) == ROWS or size > ANSWER_BYTES:
            break
        kept.append(list(row))
    return {"columns": list(columns), "rows": kept, "truncated": truncated}
